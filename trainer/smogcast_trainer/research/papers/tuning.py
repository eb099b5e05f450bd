"""Chooses our own recipes for the papers' tasks. It is given validation errors, and never sees a test window."""

from collections.abc import Callable, Mapping, Sequence
from itertools import product
from typing import Any

import pandas as pd


def ranked(grid: Mapping[str, Sequence[Any]], validation_error: Callable[[dict[str, Any]], float]) -> pd.DataFrame:
    """Every combination of the options, best first."""
    candidates = [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
    errors = {", ".join(f"{name}={value}" for name, value in one.items()): validation_error(one) for one in candidates}
    return pd.Series(errors, name="validation").sort_values().to_frame()
