"""Processes, their limits and signals. This package knows nothing of studies."""
