"""The simplex method on a dense tableau, with steepest edges and long steps.

Rows and columns of the LP are alike here. Each is an item whose value costs `cost` a unit below its
lower bend and above its upper one; a column bends twice at 0. The held items fix the point, and
tableau[q, i] is how far the i-th moving item goes when the q-th held one goes up by 1. No value is
infeasible, so the method can start anywhere.

A table of items has a row for each of the fields below, and a column for each item.
"""

import numpy as np
from scipy.linalg.blas import dgemm

from ordbench_plugins.numerics.compiled import compiled

# SIDE is -1, 0 or 1 for below, between and above the bends. WEIGHT measures an edge's length.
# A slope below FLAT is not worth a step. SCORE says how steep a held item's edge is, if at all.
LOW, HIGH, COST, VALUE, SIDE, WEIGHT, FLAT, SCORE, NAME = range(9)

_ENTRIES_IN_CACHE = 40_000
_EDGES_AT_A_TIME, _STEPS_AT_A_TIME = 40, 40


def descend(tableau: np.ndarray, items: np.ndarray, limit: int) -> int:
    """Descend in place, by about `limit` steps at most, and return their number.

    `items` lists the moving ones, a spare column, and the held ones. A step rewrites the tableau,
    so in a large one only the steepest edges are followed, and the others catch up by one product.
    """
    work, spare, taken = np.zeros((4, 2 * items.shape[1])), tableau.shape[1], 0
    if tableau.size <= _ENTRIES_IN_CACHE or len(tableau) <= 2 * _EDGES_AT_A_TIME:
        return _pivot(tableau, items, work, limit)
    while taken < limit:
        _pivot(tableau, items, work, 0)
        if not (scores := items[SCORE, spare + 1 :]).any():
            break
        chosen = np.argsort(-scores)[:_EDGES_AT_A_TIME]
        places = np.concatenate([np.arange(spare + 1), spare + 1 + chosen])
        edges, few = tableau[chosen], items.take(places, 1)
        names, few[NAME] = few[NAME].copy(), np.arange(len(places))
        taken += max(_pivot(edges, few, work, _STEPS_AT_A_TIME), 1)
        origin = few[NAME].astype(np.intp)
        few[NAME] = names[origin]
        items[:, places] = few

        stopped = np.flatnonzero(origin[spare + 1 :] < spare)
        factors = tableau[:, origin[spare + 1 + stopped]]
        moved = np.flatnonzero(origin[:spare] != np.arange(spare))
        tableau[:, moved] = tableau.take(origin[moved], 1, mode="clip") * (origin[moved] < spare)
        if len(stopped):
            dgemm(-1.0, edges[stopped].T, factors.T, 1.0, tableau.T, overwrite_c=True)
        tableau[chosen] = edges
    return taken


@compiled
def _pivot(tableau: np.ndarray, items: np.ndarray, work: np.ndarray, limit: int) -> int:
    """Take the steepest edge again and again. With a `limit` of 0, only score the edges."""
    n_held, spare = tableau.shape
    edge, slopes, weights, place = work[0], work[1], items[WEIGHT], -1
    for taken in range(limit + 1):
        # One pass over the tableau both ends the last exchange and finds the next edge.
        for i in range(spare):
            slopes[i] = items[SIDE, i] * items[COST, i]
        chosen, steepest, fall, sense = -1, 0.0, 0.0, 0.0
        for q in range(n_held):
            item, factor = spare + 1 + q, 0.0
            if place >= 0:
                factor, tableau[q, place] = tableau[q, place], 0.0
            slope, length = 0.0, items[WEIGHT, item]
            row = tableau[q]
            for i in range(spare):
                row[i] = entry = row[i] - factor * edge[i]
                slope += entry * slopes[i]
                length += entry * entry * weights[i]
            way = 1.0 if slope + items[COST, item] * _side_ahead(items, item, 1.0) < 0 else -1.0
            gain = -way * (slope + items[COST, item] * _side_ahead(items, item, way))
            items[SCORE, item] = gain * gain / length if gain > items[FLAT, item] else 0.0
            if items[SCORE, item] > steepest:
                chosen, steepest, fall, sense = q, items[SCORE, item], gain, way
        if chosen < 0 or taken == limit:
            return taken

        freed = spare + 1 + chosen
        items[SIDE, freed] = _side_ahead(items, freed, sense)
        for field in range(len(items)):
            items[field, spare] = items[field, freed]
        for i in range(spare):
            edge[i] = sense * tableau[chosen, i]
        edge[spare] = sense
        place = _advance(items, spare + 1, work, fall - items[FLAT, freed] / 2)
        if place < 0:  # nothing in this tableau ends the edge
            items[FLAT, freed] = np.inf
            continue
        for field in range(len(items)):
            items[field, freed], items[field, place] = items[field, place], items[field, spare]
        if place == spare:  # it only went to its own next bend
            place = -1
            continue
        inverse = 1 / tableau[chosen, place]
        for i in range(spare):
            edge[i], tableau[chosen, i] = tableau[chosen, i] * inverse, 0.0
        edge[place], tableau[chosen, place] = inverse, -1.0
    return limit


@compiled
def _side_ahead(items: np.ndarray, item: int, sense: float) -> float:
    """The side that an item is on once it has moved a little, up or down."""
    value, low, high = items[VALUE, item], items[LOW, item], items[HIGH, item]
    if value > high or (value == high and sense > 0):
        return 1.0
    return -1.0 if value < low or (value == low and sense < 0) else 0.0


@compiled
def _advance(items: np.ndarray, count: int, work: np.ndarray, fall: float) -> int:
    """Move the first `count` items at the speeds in work[0], until the cost stops falling.

    It falls by `fall` at first. Return the item whose bend ends the move, or -1 if none does.
    """
    speeds, values, sides, costs = work[0], items[VALUE], items[SIDE], items[COST]
    times, rises, left = work[2], work[3], 0
    for bend in range(2):
        levels, arrivals = items[bend], work[1, bend * count :]
        for i in range(count):
            time = (levels[i] - values[i]) / speeds[i]
            ahead = (sides[i] + 0.5 - bend) * speeds[i] * costs[i] < 0
            arrivals[i] = (time if time > 0 else 0.0) if ahead else np.inf
        for i in range(count):
            times[left], rises[left] = arrivals[i], costs[i] * abs(speeds[i])
            left += arrivals[i] < np.inf

    # Each bend that is passed raises the slope, so the move ends at a weighted quantile of times.
    step = np.inf
    while left:
        # Few bends are passed as a rule, so the trial is the least of several.
        trial, reached = np.inf, 0.0
        for i in range(0, left, left // 8 + 1 if step == np.inf and left > 64 else left):
            trial = times[i] if times[i] < trial else trial
        for i in range(left):
            reached += rises[i] if times[i] <= trial else 0.0
        if reached >= fall:
            step, direction = trial, -1.0
        else:
            fall, direction = fall - reached, 1.0
        kept = 0
        for i in range(left):
            times[kept], rises[kept] = times[i], rises[i]
            kept += (times[i] - trial) * direction > 0
        left = kept
    if step == np.inf:
        return -1

    stop, level, firmest = -1, 0.0, -1.0
    for bend in range(2):
        arrivals = work[1, bend * count :]
        for i in range(count):
            if arrivals[i] <= step:
                if arrivals[i] < step:
                    sides[i] += 1.0 if speeds[i] > 0 else -1.0
                elif abs(speeds[i]) > firmest:
                    stop, level, firmest = i, items[bend, i], abs(speeds[i])
    for i in range(count):
        values[i] += step * speeds[i]
    values[stop] = level
    return stop
