"""Sampling, pooling, extrapolation, base rates and compositions, for any outcome."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__, ["base_rate", "calibration", "extrapolation", "overlap", "pooling", "transport"]
)
