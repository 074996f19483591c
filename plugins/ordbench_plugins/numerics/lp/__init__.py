"""Sparse kernel models as linear programs.

    min  sum_j penalty_j |beta_j| + loss(A beta + U theta)

`statement` states that LP in cvxpy. `simplex`, or `screening` where many columns are in use, finds
the few rows and columns worth handing to it (`vertex`). `problem` certifies an answer on them all.
"""
