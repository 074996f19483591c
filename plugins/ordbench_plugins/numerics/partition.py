"""A tree that cuts rows into overlapping parts of a bounded size."""

import numpy as np

_MOST_UNCUT_ROWS = 4500
_PART_ROWS = (1500, 3300)
_OVERLAP = 0.2
_JUDGED_ROWS = 4000
_LEAST_SHARE = 0.1  # of a node's rows on either side, which bounds the depth

Tree = list[tuple[int, float, int, int]]
"""For each node its feature, its cut and its two children. A child ~p is the part p."""


def grow(points: np.ndarray, target: np.ndarray | None) -> tuple[Tree, list[np.ndarray]]:
    """The tree, and for each part its own rows and the nearest from beyond its borders.

    Each cut lowers the variance of `target` the most, or with None that of the points themselves.
    The rows must come shuffled.
    """
    tree: Tree = []
    parts: list[np.ndarray] = []

    def divide(own: np.ndarray, guests: np.ndarray, distance: np.ndarray) -> int:
        nearest = np.argsort(distance, kind="stable")[: int(_OVERLAP * len(own))]
        guests, distance = guests[nearest], distance[nearest]
        most = _PART_ROWS[1] if tree else _MOST_UNCUT_ROWS
        best = _best_cut(points, target, own) if len(own) > most else None
        if best is None:
            parts.append(np.sort(np.concatenate([own, guests])))
            return ~(len(parts) - 1)
        node, (feature, cut) = len(tree), best
        tree.append((feature, cut, 0, 0))
        past, guests_past = (points[rows, feature] - cut for rows in (own, guests))
        children = []
        for side, inside in ((1, past <= 0), (-1, past > 0)):
            beyond = [np.abs(past[~inside]), np.hypot(distance, (side * guests_past).clip(0))]
            others = np.concatenate([own[~inside], guests])
            children.append(divide(own[inside], others, np.concatenate(beyond)))
        tree[node] = (feature, cut, children[0], children[1])
        return node

    divide(np.arange(len(points)), np.empty(0, dtype=int), np.empty(0))
    return tree, parts


def route(tree: Tree, points: np.ndarray) -> dict[int, np.ndarray]:
    """The rows that fall into each part that any falls into."""
    found, pending = {}, [(0 if tree else ~0, np.arange(len(points)))]
    while pending:
        node, rows = pending.pop()
        if node >= 0:
            feature, cut, low, high = tree[node]
            above = points[rows, feature] > cut
            pending += [side for side in ((low, rows[~above]), (high, rows[above])) if len(side[1])]
        else:
            found[~node] = rows
    return found


def _best_cut(
    points: np.ndarray, target: np.ndarray | None, rows: np.ndarray
) -> tuple[int, float] | None:
    least = max(_PART_ROWS[0] / len(rows), _LEAST_SHARE)
    rows = rows[:_JUDGED_ROWS]
    order = np.argsort(points[rows], axis=0)
    values = np.take_along_axis(points[rows], order, axis=0)
    wanted = values if target is None else target[rows][order]
    share = np.arange(1, len(rows))[:, None] / len(rows)
    gain = (wanted - wanted.mean(axis=0)).cumsum(axis=0)[:-1] ** 2 / (share * (1 - share))
    # Values that differ by rounding alone must not be parted.
    distinct = np.diff(values, axis=0) > 1e-9 * (values[-1] - values[0])
    allowed = distinct & (np.minimum(share, 1 - share) >= least)
    if not allowed.any():
        return None
    index, feature = np.unravel_index(np.where(allowed, gain, -1).argmax(), gain.shape)
    return int(feature), float(values[index : index + 2, feature].mean())
