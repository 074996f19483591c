"""Splits, preprocessing, tuning, fitting and scoring: data in, results out, no I/O."""
