"""The forecast of last resort: the latest anomaly fading into the station's usual day."""

import numpy as np

from smogcast.core.history import newest_of
from smogcast.core.hours import DAY, REACH_HOURS
from smogcast.core.quantiles import NORMAL_SCORES, gaussian_copula
from smogcast.core.quantities import POLLUTANTS, Floats
from smogcast.inputs.windows import LEVELS, Window

_LEADS = np.arange(1, REACH_HOURS + 1)
_MEMORY_HOURS = np.array([10, 12, 16, 24])[:, None]
# The spread at long leads is this many µg/m³ plus this share of the forecast.
_FIXED_SPREAD = np.array([1.5, 12, 4, 1.5])[:, None]
_RELATIVE_SPREAD = np.array([0.4, 0.1, 0.3, 0.4])[:, None]

BASELINE_COPULA = gaussian_copula(np.kron(np.eye(len(POLLUTANTS)), 0.3 + 0.7 * 0.8 ** np.abs(_LEADS[:, None] - _LEADS)))


def baseline(window: Window[np.ndarray], reach: int) -> tuple[Floats, Floats]:
    """The mean and quantiles of a one-issue window's stations, each (target, pollutant, lead, …); NaN without data."""
    targets, leads = window.targets[0], _LEADS[:reach]
    latest, age = newest_of(window.air[0][:, targets])
    levels = window.levels[0, ..., LEVELS.index("month")]
    # A new instrument has no level of its own yet.
    borrowed = np.array([np.nanmedian(layer) if np.isfinite(layer).any() else np.nan for layer in levels.T])
    young = np.where(np.isnan(borrowed + latest), latest, borrowed)
    level = np.where(np.isnan(levels[targets]), young, levels[targets])
    profile = window.profile[0].swapaxes(1, 2)
    usual = np.where(np.isnan(profile), level[..., None], profile)
    usual_then = np.take_along_axis(usual, (-1 - age[..., None]) % DAY, axis=-1)
    memory = np.exp(-(leads + age[..., None]) / _MEMORY_HOURS)
    mean = np.maximum(usual[..., (leads - 1) % DAY] + memory * np.nan_to_num(latest[..., None] - usual_then), 0)
    spread = (_FIXED_SPREAD + _RELATIVE_SPREAD * mean) * np.sqrt(1.1 - memory**2)
    quantiles = np.maximum(mean[..., None] + spread[..., None] * NORMAL_SCORES, 0)
    return mean.astype(np.float32), quantiles.astype(np.float32)
