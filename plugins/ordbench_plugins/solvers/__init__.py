"""scikit-learn estimators for kernel ordinal regression and sparse kernel regression."""

from importlib import import_module
from typing import Any

# Imported on first use, so that listing the plugins loads neither numba nor cvxpy.
_MODULES = {
    "AdaptiveSVOR": "adaptive_svor",
    "AutoOrdinal": "auto_ordinal",
    "LPSVR": "lp_svr",
    "MSLPSVC": "mslp_svc",
    "MSLPSVR": "mslp_svr",
    "MultiKernelLPSVR": "mk_lp_svr",
    "OCVM": "ocvm",
    "OrdinalBoost": "ordinal_boost",
    "SVOR": "svor",
    "SphereSVOR": "sphere_svor",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
