"""Models of format 1 name this module as their loader."""

from ordbench.store.models import _load_pyfunc

__all__ = ["_load_pyfunc"]
