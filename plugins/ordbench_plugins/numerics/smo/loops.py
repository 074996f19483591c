"""The compiled loops of SMO, in the terms of `dual.py`."""

from typing import NamedTuple

import numpy as np

from ordbench_plugins.numerics.compiled import compiled

MOST_WORKING = 2**13  # variables
_INDEX_BITS = MOST_WORKING - 1
_OVERSHOOT = 1.75
_ROUNDING = 2e-7  # bounds float32's error in a gradient, next to the norm of the terms added to it
_BARRIER = np.float32(0), np.float32(np.inf)
_LEAST_CURVATURE = np.float32(1e-20)


class Variables(NamedTuple):
    """Dual variables. Those of threshold k are `starts[k]:starts[k + 1]`."""

    row: np.ndarray
    target: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    starts: np.ndarray

    def among(self, members: np.ndarray) -> "Variables":
        """Those at the given indices, which ascend."""
        row, target, lower, upper = (values[members] for values in self[:4])
        return Variables(row, target, lower, upper, np.searchsorted(members, self.starts))

    def is_free(self, s: np.ndarray) -> np.ndarray:
        return (s > self.lower) & (s < self.upper)

    def gradient(self, f: np.ndarray, levels: np.ndarray) -> np.ndarray:
        """Less the level of each variable's threshold."""
        return f[self.row] - self.target - levels.repeat(self.starts[1:] - self.starts[:-1])

    def pressure(self, s: np.ndarray, gradient: np.ndarray) -> np.ndarray:
        """How hard each variable is pushed. It is negative for one held against its bound."""
        rising = np.where(s < self.upper, -gradient, -np.inf)
        return np.maximum(rising, np.where(s > self.lower, gradient, -np.inf))


class Block(NamedTuple):
    """A working set's distances. Row a is `ready`, or will be made from table[slots[a], columns].

    The table is `single` or `double`, and the other is empty, so that SMO is compiled only once.
    """

    values: np.ndarray
    ready: np.ndarray
    single: np.ndarray
    double: np.ndarray
    slots: np.ndarray
    columns: np.ndarray
    diagonal: np.ndarray
    unit: float


@compiled
def _fill_row(block: Block, a: int) -> None:
    values, ready, single, double, slots, columns, diagonal, unit = block
    ready[a], own, slot = True, diagonal[a], slots[a]
    for b in range(len(columns)):
        column = np.uint64(columns[b])
        value = single[slot, column] if len(single) else double[slot, column]
        values[a, b] = (own + diagonal[b] - 2.0 * value) / unit


@compiled
def fill_rows(block: Block, table: np.ndarray, places: np.ndarray) -> None:
    """As `_fill_row` for each place, four at a time, which keeps the memory busy."""
    values, ready, _, _, slots, columns, diagonal, unit = block
    last = len(places) - 1
    for at in range(0, len(places), 4):
        a, b = places[at], places[min(at + 1, last)]
        c, d = places[min(at + 2, last)], places[min(at + 3, last)]
        from_a, from_b = table[slots[a]], table[slots[b]]
        from_c, from_d = table[slots[c]], table[slots[d]]
        to_a, to_b, to_c, to_d = values[a], values[b], values[c], values[d]
        own_a, own_b, own_c, own_d = diagonal[a], diagonal[b], diagonal[c], diagonal[d]
        for p in range(len(columns)):
            column, other = np.uint64(columns[p]), diagonal[p]
            to_a[p] = (own_a + other - 2.0 * from_a[column]) / unit
            to_b[p] = (own_b + other - 2.0 * from_b[column]) / unit
            to_c[p] = (own_c + other - 2.0 * from_c[column]) / unit
            to_d[p] = (own_d + other - 2.0 * from_d[column]) / unit
        ready[a] = ready[b] = ready[c] = ready[d] = True


@compiled
def _offer(values: np.ndarray, indices: np.ndarray, value: float, index: np.int64) -> None:
    """Put a value in place of the largest one in a max-heap."""
    at, size = 0, len(values)
    while 2 * at + 1 < size:
        child = 2 * at + 1
        if child + 1 < size and values[child + 1] > values[child]:
            child += 1
        if values[child] <= value:
            break
        values[at], indices[at] = values[child], indices[child]
        at = child
    values[at], indices[at] = value, index


def survey(
    f: np.ndarray,
    variables: Variables,
    s: np.ndarray,
    places: int,
    keep_free: bool,
    comb: tuple[int, int] = (1, 0),
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each threshold's bounds (low, up), and a mask of the variables worth working on.

    Those are all free ones, if asked, and about `places` that press hardest on the bounds. These
    come from every `comb[0]`th variable, counting from `comb[1]`.
    """
    n_thresholds = len(variables.starts) - 1
    shape = (n_thresholds, 2, max(places // (2 * n_thresholds), 2))
    heaps, indices = np.full(shape, np.inf), np.full(shape, len(s))
    bounds, chosen = np.empty((2, n_thresholds)), np.zeros(len(s) + 1, dtype=bool)
    _scan(f, variables, s, keep_free, comb, heaps, indices, bounds, chosen)
    chosen[indices] = True
    return bounds[0], bounds[1], chosen[:-1]


@compiled
def _scan(
    f: np.ndarray,
    variables: Variables,
    s: np.ndarray,
    keep_free: bool,
    comb: tuple[int, int],
    heaps: np.ndarray,
    indices: np.ndarray,
    bounds: np.ndarray,
    chosen: np.ndarray,
) -> None:
    row, target, lower, upper, starts = variables
    for k in range(len(heaps)):
        rise_value, fall_value = heaps[k, 0], heaps[k, 1]
        rise_index, fall_index = indices[k, 0], indices[k, 1]
        least_rising, least_falling, tooth = np.inf, np.inf, comb[1]
        for p in range(np.uint64(starts[k]), np.uint64(starts[k + 1])):
            tooth = tooth - 1 if tooth else comb[0] - 1
            v = f[np.uint64(row[p])] - target[p]
            rising = v if s[p] < upper[p] else np.inf
            falling = -v if s[p] > lower[p] else np.inf
            least_rising, least_falling = min(least_rising, rising), min(least_falling, falling)
            if keep_free and rising == -falling:
                chosen[p] = True
            elif tooth == 0:
                if rising < rise_value[0]:
                    _offer(rise_value, rise_index, rising, np.int64(p))
                if falling < fall_value[0]:
                    _offer(fall_value, fall_index, falling, np.int64(p))
        bounds[0, k], bounds[1, k] = -least_falling, least_rising


@compiled
def partner(k: int, low: np.ndarray, mu: np.ndarray, explicit: bool) -> int:
    """The threshold whose lower bound binds threshold k.

    With explicit constraints that may be any earlier one, or a later one tied to it by mu > 0.
    """
    best = k
    if explicit:
        for other in range(len(low)):
            if other > k and mu[other] <= 0.0:
                break
            if low[other] > low[best]:
                best = other
    return best


@compiled
def violation(low: np.ndarray, up: np.ndarray, mu: np.ndarray, explicit: bool) -> float:
    worst = 0.0
    for k in range(len(low)):
        worst = max(worst, low[partner(k, low, mu, explicit)] - up[k])
    return worst


@compiled
def _key(value: np.float32, index: np.int32) -> np.int32:
    """An integer that sorts like the value and ends in the index, so that a search vectorises."""
    bits = np.float32(value).view(np.int32)
    ordered = np.int32(bits ^ (2**31 - 1)) if bits < 0 else bits
    return np.int32(np.int32(ordered & ~_INDEX_BITS) | index)


@compiled
def _steepest(v: np.ndarray, barrier: np.ndarray, centre: np.float32, sign: np.float32) -> int:
    """The index of the largest sign * v - barrier, to three digits of v - centre."""
    best = np.int32(-(2**31))
    for p in range(len(v)):
        key = _key(sign * (v[p] - centre) - barrier[p], np.int32(p))
        best = key if key > best else best
    return int(best & _INDEX_BITS)


@compiled
def _best_gain(v: np.ndarray, barrier: np.ndarray, curvature: np.ndarray, v_i: np.float32) -> int:
    """The second variable of a step: the one that lowers the objective most."""
    best = np.int32(-(2**31))
    for p in range(len(v)):
        slope = v[p] - barrier[p] - v_i
        bend = curvature[p] if curvature[p] > _LEAST_CURVATURE else _LEAST_CURVATURE
        key = _key(slope * abs(slope) / bend, np.int32(p))
        best = key if key > best else best
    return int(best & _INDEX_BITS)


@compiled
def _refresh(
    v: np.ndarray, initial: np.ndarray, change: np.ndarray, places: np.ndarray, first: int
) -> None:
    for at in range(len(places)):
        p = np.uint64(first + at)
        v[p] = initial[p] + change[np.uint64(places[at])]


class Slopes(NamedTuple):
    """What SMO knows of the gradient: `v` in float32, plus the level of the variable's threshold.

    Steps add to `change`, which is in the block's order. If that is the variables' own, it is `v`
    itself. Otherwise `v` is made from it and from `initial`, one threshold at a time.

    Each threshold has a `centre`, the v of its last step, and a lower bound `low`, which the
    variable `highest` set. `no_rise` and `no_fall` are infinite where a variable cannot move that
    way, and else zero.
    """

    v: np.ndarray
    initial: np.ndarray
    change: np.ndarray
    levels: np.ndarray
    centre: np.ndarray
    low: np.ndarray
    highest: np.ndarray
    no_rise: np.ndarray
    no_fall: np.ndarray


def descend(
    block: Block,
    places: np.ndarray,
    variables: Variables,
    state: tuple[np.ndarray, np.ndarray, np.ndarray],
    thresholds: tuple[np.ndarray, np.ndarray],
    explicit: bool,
    goal: tuple[float, float],
    most_steps: int,
) -> int:
    """Second-order SMO on a working set, to take its violation from `goal[0]` to `goal[1]`.

    It updates s and mu of the `state` (s, mu, f), and returns the number of steps. Those are
    chosen in float32, in units of the violation, and around the `thresholds`, given as their lower
    bounds and middles. The steps' exact effect on f is left to the caller.
    """
    (s, mu, f), (low, levels), (unit, tol) = state, thresholds, goal
    v = (variables.gradient(f, levels) / unit).astype(np.float32)
    slopes = Slopes(
        v,
        v.copy(),
        np.zeros(len(block.values), np.float32) if len(places) else v,
        levels / unit,
        np.zeros(len(levels), np.float32),
        np.where(variables.starts[:-1] < variables.starts[1:], low / unit, -np.inf),
        variables.starts[:-1].copy(),
        np.where(s < variables.upper, *_BARRIER),
        np.where(s > variables.lower, *_BARRIER),
    )
    gathered = np.empty_like(v)
    return _step(
        block, places, gathered, variables, slopes, s, mu, explicit, unit, tol / unit, most_steps
    )


@compiled
def _step(
    block: Block,
    places: np.ndarray,
    gathered: np.ndarray,
    variables: Variables,
    slopes: Slopes,
    s: np.ndarray,
    mu: np.ndarray,
    explicit: bool,
    unit: float,
    tol: float,
    most_steps: int,
) -> int:
    v, initial, change, levels, centre, low, highest, no_rise, no_fall = slopes
    lower, upper, starts = variables.lower, variables.upper, variables.starts
    distances, ready, reach = block.values, block.ready, unit / block.unit
    steps, steps_before, swing = 0, -1, 0.0
    while steps_before < steps < most_steps:
        steps_before = steps
        for k in range(len(levels)):
            first, end = starts[k], starts[k + 1]
            if first == end:
                continue
            _refresh(v, initial, change, places[first:end], first)
            own, top = v[first:end], highest[k]
            i = first + _steepest(own, no_rise[first:end], centre[k], np.float32(-1))
            # Any one violation is reason to go on, so the search for the worst can mostly wait.
            if explicit or not v[top] - no_fall[top] - v[i] > tol:
                top = first + _steepest(own, no_fall[first:end], centre[k], np.float32(1))
            highest[k], low[k] = top, levels[k] + v[top] - no_fall[top]
            other = partner(k, low, mu, explicit)
            if not low[other] - levels[k] - v[i] - no_rise[i] > tol:
                continue
            a = places[i] if len(places) else i
            if not ready[a]:
                _fill_row(block, a)
            first, end, v_i = starts[other], starts[other + 1], levels[k] - levels[other] + v[i]
            if other != k:
                _refresh(v, initial, change, places[first:end], first)
            curvature = gathered[first:end] if len(places) else distances[a, first:end]
            for p in range(end - first if len(places) else 0):
                curvature[p] = distances[a, np.uint64(places[np.uint64(first + p)])]
            # Between rows that nearly coincide, mere rounding would set off huge steps.
            noise = _ROUNDING * swing**0.5
            j = first + _best_gain(
                v[first:end], no_fall[first:end], curvature, np.float32(v_i + noise)
            )
            slope = v[j] - no_fall[j] - v_i
            if not slope > noise:
                continue
            b = places[j] if len(places) else j
            if not ready[b]:
                _fill_row(block, b)
            step = reach * slope / max(distances[a, b], _LEAST_CURVATURE)
            if 2 * steps > len(s):  # steps are undoing each other, which going too far forestalls
                step *= _OVERSHOOT
            room_i, room_j = upper[i] - s[i], s[j] - lower[j]
            step = min(step, min(room_i, room_j))
            for between in range(k + 1, other + 1):
                step = min(step, mu[between])
            for between in range(k + 1, other + 1):
                mu[between] -= step
            for between in range(other + 1, k + 1):
                mu[between] += step
            s[i] = upper[i] if step == room_i else min(s[i] + step, upper[i])
            s[j] = lower[j] if step == room_j else -min(step - s[j], -lower[j])
            for p in (i, j):
                no_rise[p] = 0.0 if s[p] < upper[p] else np.inf
                no_fall[p] = 0.0 if s[p] > lower[p] else np.inf
            # Up to a shift of all gradients alike, which no choice of a pair can notice.
            half = np.float32(step / reach / 2)
            for p in range(len(change)):
                change[p] += half * (distances[b, p] - distances[a, p])
            term = half * distances[a, steps % len(change)]
            swing += term * term
            centre[k], centre[other] = v[i], v[j]
            steps += 1
    return steps
