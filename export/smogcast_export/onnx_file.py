"""Writes a torch module as one self-contained ONNX file, and only if onnxruntime agrees with torch."""

import logging
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from smogcast.inputs.windows import BY_TARGET, STATION_AXES, Window, with_stations
from smogcast.model.contract import Contract
from smogcast.model.runner import OUTPUTS, Graph, Model
from smogcast.support.errors import ModelError
from smogcast.support.files import replacing

OPSET, IR_VERSION = 20, 10
# In µg/m³ and relative to the value: far below the 0.1 µg/m³ that is published.
_TOLERANCE = {"atol": 0.02, "rtol": 1e-3}
_WEIGHT_PREFIX = "forecaster."


class _Flat(nn.Module):
    """Takes a window's fields as separate inputs, as ONNX needs."""

    def __init__(self, forecaster: nn.Module) -> None:
        super().__init__()
        self.forecaster = forecaster

    def forward(self, *fields: Tensor) -> tuple[Tensor, Tensor]:
        mean, quantiles = self.forecaster(Window(*fields))
        return mean, quantiles


def export(module: nn.Module, contract: Contract, windows: Sequence[Window[np.ndarray]], path: Path) -> float:
    """`windows` are real, of one issue each and of several sizes. Returns the largest difference found, in µg/m³."""
    proto = _traced(module.eval(), windows[0])
    onnx.helper.set_model_props(proto, contract.to_metadata())
    content = proto.SerializeToString()
    difference = check_parity(module, Graph(content), windows)
    with replacing(path) as draft:
        draft.write_bytes(content)
        Model(draft)
    return difference


def check_parity(module: nn.Module, graph: Graph, windows: Sequence[Window[np.ndarray]]) -> float:
    largest = 0.0
    for window in windows:
        with torch.no_grad():
            expected = module(Window(*map(torch.from_numpy, window)))
        size = f"{window.targets.shape[1]} of {len(window.sites)} stations"
        try:
            actual = graph.run(window)
        except Exception as error:  # onnxruntime's errors share no narrower base
            raise _refusal(f"onnxruntime cannot run it for {size}") from error
        for name, ours, theirs in zip(OUTPUTS, expected, actual, strict=True):
            if ours.shape != theirs.shape or not np.allclose(theirs, ours.numpy(), **_TOLERANCE):  # type: ignore[arg-type]
                raise _refusal(f"onnxruntime and torch disagree on the {name} for {size}")
            largest = max(largest, float(np.abs(theirs - ours.numpy()).max()))
    return largest


def load_weights(module: nn.Module, path: Path) -> None:
    """Puts an exported file's weights back into a module of the same architecture, to train it further."""
    stored = {tensor.name: tensor for tensor in onnx.load_model_from_string(path.read_bytes()).graph.initializer}
    try:
        arrays = {name: onnx.numpy_helper.to_array(stored[_WEIGHT_PREFIX + name]) for name in module.state_dict()}
        module.load_state_dict({name: torch.tensor(array) for name, array in arrays.items()})
    except (KeyError, RuntimeError) as error:
        raise ModelError(
            f"The weights in {path} do not fit this release's architecture. Fit a new model with `smogcast train`."
        ) from error


def _traced(module: nn.Module, window: Window[np.ndarray]) -> onnx.ModelProto:
    stations, targets = torch.export.Dim("stations"), torch.export.Dim("targets")
    free = {name: {axis: stations} for name, axis in STATION_AXES.items()} | {name: {1: targets} for name in BY_TARGET}
    free["leads"] = {0: torch.export.Dim.AUTO}
    axes = [free.get(name) for name in Window._fields]
    # Torch freezes an axis of size one, and ties together axes that happen to be equal.
    many, few = np.arange(7) % len(window.sites), np.zeros(5, np.int64)
    example = with_stations(window, many)._replace(**{name: getattr(window, name)[:, few] for name in BY_TARGET})
    example.targets[:] = 0
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):  # about torch's own internals
        program = torch.onnx.export(
            _Flat(module).eval(),
            tuple(torch.from_numpy(np.ascontiguousarray(field)) for field in example),
            input_names=Window._fields,
            output_names=OUTPUTS,
            dynamic_shapes=(tuple(axes),),
            opset_version=OPSET,
            optimize=False,  # keeps each weight under its name; onnxruntime optimises when it loads the file
            verbose=False,
        )
    assert program is not None
    proto: onnx.ModelProto = program.model_proto
    proto.ir_version = IR_VERSION
    graph = proto.graph
    # The exporter's notes hold source paths of the machine that trained.
    for entry in (graph, *graph.node, *graph.input, *graph.output, *graph.initializer):
        del entry.metadata_props[:]
    del graph.value_info[:]
    # A weight that the graph never reads must be there too, for `load_weights`.
    present = {tensor.name for tensor in graph.initializer}
    for name, weight in module.state_dict().items():
        if _WEIGHT_PREFIX + name not in present:
            graph.initializer.append(onnx.numpy_helper.from_array(weight.numpy(), _WEIGHT_PREFIX + name))
    return proto


def _refusal(reason: str) -> ModelError:
    return ModelError(f"No model file was written: {reason}. Install the versions that the 'train' extra names.")
