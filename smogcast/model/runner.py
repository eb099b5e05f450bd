"""Runs a model file on one CPU thread."""

import hashlib
from pathlib import Path

import numpy as np
import onnxruntime

from smogcast.core.history import History
from smogcast.core.hours import DAY, PAST_HOURS, Hour
from smogcast.core.points import WEATHER_SITES, Station
from smogcast.core.quantiles import PATH_COUNT, stretched
from smogcast.core.quantities import POLLUTANTS, QUANTILE_LEVELS, Bools, Floats, missing
from smogcast.core.weather_forecast import WeatherForecast
from smogcast.inputs.windows import BY_TARGET, Window, WindowBuilder
from smogcast.model.contract import REGIMES, Contract, Regime
from smogcast.support.errors import ModelError

SHIPPED_MODEL = Path(__file__).parents[1] / "shipped.onnx"
MAX_MODEL_BYTES = 200 * 2**20
OUTPUTS = ("forecast_mean", "forecast_quantiles")
# More would leave the processor's cache, and memory would grow with the number of places.
_TARGET_HOURS_AT_ONCE = 4800


class Graph:
    """An ONNX graph from a window of one issue to (mean, quantiles), each (issue, target, lead, pollutant, …)."""

    def __init__(self, file: Path | bytes) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        options.enable_cpu_mem_arena = False  # an arena would hold its peak between cycles
        options.enable_mem_pattern = False  # its one large block would be mapped and faulted in at every run
        options.log_severity_level = 4
        self._session = onnxruntime.InferenceSession(file, options, providers=["CPUExecutionProvider"])
        self._inputs = [entry.name for entry in self._session.get_inputs()]

    @property
    def metadata(self) -> dict[str, str]:
        return dict(self._session.get_modelmeta().custom_metadata_map)

    def run(self, window: Window[np.ndarray]) -> tuple[Floats, Floats]:
        mean, quantiles = self._session.run(OUTPUTS, {name: getattr(window, name) for name in self._inputs})
        return mean, quantiles


class Model:
    """A checked model file. Raises ModelError, with the reason, for one that cannot serve."""

    def __init__(self, path: Path = SHIPPED_MODEL) -> None:
        self.path = path
        try:
            if path.stat().st_size > MAX_MODEL_BYTES:
                raise ModelError(f"it is larger than {MAX_MODEL_BYTES >> 20} MiB")
            digest = hashlib.sha256(path.read_bytes()).hexdigest()
            self._graph = Graph(path)  # a session holds on to bytes that it is given
            self.contract = Contract.from_metadata(self._graph.metadata)
            fitted = self.contract.calibration.items()
            self._stretch = {name: np.array([fit.stretch, fit.stretch_estimated], np.float32) for name, fit in fitted}
            self.copulas = {name: np.array(fit.copula, np.float32) for name, fit in fitted}
            # Only the arrays are used from here on, and the lists are many times their size.
            self.contract = self.contract.model_copy(update={"calibration": {}})
            self._try_out()
        except Exception as error:  # onnxruntime's errors share no narrower base
            raise ModelError(
                f"Cannot use the model {path}: {_reason(error)}. Give a file written by `smogcast train`."
            ) from error
        self.name = f"{self.contract.architecture}-{digest[:8]}"

    @property
    def reach(self) -> int:
        return self.contract.layout.reach

    def predict(self, window: Window[np.ndarray], regime: Regime, estimated: Bools) -> tuple[Floats, Floats]:
        """The calibrated mean and quantiles of a one-issue window, each (target, pollutant, lead, …).

        `estimated` is (target, pollutant): the series that have no measured level to go by.
        """
        reach = len(window.leads)
        mean, quantiles = missing(*estimated.shape, reach), missing(*estimated.shape, reach, len(QUANTILE_LEVELS))
        at_once = _TARGET_HOURS_AT_ONCE // (DAY + reach)
        for start in range(0, len(estimated), at_once):
            part = slice(start, start + at_once)
            few = window._replace(**{name: getattr(window, name)[:, part] for name in BY_TARGET})
            raw_mean, raw_quantiles = (output[0, :, :reach].swapaxes(1, 2) for output in self._graph.run(few))
            stretch = self._stretch[regime][estimated[part].astype(np.int64), np.arange(len(POLLUTANTS)), :reach]
            mean[part], quantiles[part] = np.maximum(raw_mean, 0), stretched(raw_quantiles, stretch)
        return mean, quantiles

    def _try_out(self) -> None:
        station = Station("trial", "", *WEATHER_SITES[260])
        air = np.linspace(10, 30, PAST_HOURS * len(POLLUTANTS), dtype=np.float32).reshape(PAST_HOURS, 1, -1)
        no_weather = WeatherForecast.none().values
        history = History((station,), 0, air, missing(PAST_HOURS, *no_weather.shape[1:]))
        builder = WindowBuilder(history, history.last, history.last, self.contract.layout)
        window = builder.for_points(history.last, [station], no_weather, noisy=False)
        mean, quantiles = self._graph.run(window)
        if not (np.isfinite(mean).all() and np.isfinite(quantiles).all()):
            raise ModelError("it gives no numbers on a trial forecast")
        pollutants, levels = len(POLLUTANTS), len(QUANTILE_LEVELS)
        if quantiles.shape != (1, 1, self.reach, pollutants, levels) or mean.shape != quantiles.shape[:-1]:
            raise ModelError("its outputs have the wrong shape")
        expected = (2, pollutants, self.reach, levels), (pollutants, PATH_COUNT, self.reach)
        for regime in REGIMES:
            if regime not in self.copulas or (self._stretch[regime].shape, self.copulas[regime].shape) != expected:
                raise ModelError("its calibration does not fit its outputs")


def was_fitted_on(model: Model | None, first: Hour, last: Hour) -> bool:
    """Whether any of these hours is one that the model has learnt from, so that its scores flatter it."""
    return model is not None and model.contract.trained_from <= last and first <= model.contract.trained_to


def _reason(error: Exception) -> str:
    if isinstance(error, ModelError):
        return str(error)
    return str(error.strerror).lower() if isinstance(error, OSError) else "it is damaged, or no ONNX file"
