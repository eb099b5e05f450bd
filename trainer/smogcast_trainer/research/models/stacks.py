"""Stacks of dense, LSTM or GRU layers over (sample, hour, feature), and the readouts that follow them."""

from collections.abc import Sequence
from typing import Literal, TypeAlias

import torch
from torch import Tensor, nn

from smogcast_trainer.research.models.sequence import SequenceSettings, Shape

Cell: TypeAlias = Literal["dense", "lstm", "gru"]

# Inside the range of min-max scaled targets, where a rectified readout starts.
_FIRST_GUESS = 0.25


class Stack(nn.Module):
    def __init__(self, cell: Cell, inputs: int, width: int, depth: int, gain: float = 1) -> None:
        """`gain` multiplies the first weights on each layer's input."""
        super().__init__()
        self.layers: nn.Module
        if cell == "dense":
            sizes = [inputs, *[width] * (depth - 1)]
            self.layers = nn.Sequential(*(layer for size in sizes for layer in (nn.Linear(size, width), nn.ReLU())))
        else:
            self.layers = (nn.LSTM if cell == "lstm" else nn.GRU)(inputs, width, depth, batch_first=True)
        for name, weights in self.layers.named_parameters():
            if "weight" in name and "_hh_" not in name:
                weights.data *= gain

    def forward(self, values: Tensor, newest: int) -> Tensor:
        """The top layer's states at the `newest` hours."""
        recurrent = isinstance(self.layers, nn.RNNBase)
        states: Tensor = self.layers(values)[0][:, -newest:] if recurrent else self.layers(values[:, -newest:])
        return states


def side_by_side(stacks: Sequence[Stack], values: Tensor, newest: int) -> Sequence[Tensor]:
    """What each of several like stacks makes of the same values.

    Torch steps a GRU through the hours one small operation at a time. While fitting, the stacks therefore run as
    one wide GRU whose weights are zero between them, which takes half the time and gives the same numbers.
    """
    first = stacks[0].layers
    if not (isinstance(first, nn.GRU) and first.training):
        return [stack(values, newest) for stack in stacks]
    joined = {}
    for name, _ in first.named_parameters():
        weights = [getattr(stack.layers, name) for stack in stacks]
        shares_input = name.startswith("bias") or name == "weight_ih_l0"
        weight = torch.cat(weights) if shares_input else torch.block_diag(*weights)  # type: ignore[no-untyped-call]
        joined[name] = weight.unflatten(0, (len(stacks), 3, -1)).transpose(0, 1).flatten(0, 2)  # gate by gate
    wide = nn.GRU(first.input_size, len(stacks) * first.hidden_size, first.num_layers, batch_first=True, device="meta")
    states: Tensor = torch.func.functional_call(wide, joined, values)[0]
    return states[:, -newest:].chunk(len(stacks), dim=-1)


class Readout(nn.Module):
    """From (sample, hour, width) states to (sample, step, outputs), with weights for each step unless `tied`."""

    def __init__(self, width: int, outputs: int, shape: Shape, settings: SequenceSettings, tied: bool = False) -> None:
        super().__init__()
        self.outputs = outputs
        self.hours = shape.steps if shape.stepwise else 1
        self.linear = nn.Linear(width, outputs if tied and shape.stepwise else shape.steps * outputs)
        # Only a min-max scaled level has a floor at zero.
        self.rectified = settings.scaling == "min-max" and settings.shortcut == "none"
        if self.rectified:
            nn.init.constant_(self.linear.bias, _FIRST_GUESS)

    def forward(self, states: Tensor) -> Tensor:
        steps: Tensor = self.linear(states[:, -self.hours :]).unflatten(-1, (-1, self.outputs))
        one_each = self.hours > 1 and steps.shape[2] > 1
        steps = steps.diagonal(dim1=1, dim2=2).transpose(1, 2) if one_each else steps.flatten(1, 2)
        # Not while fitting: an output that once fell below zero everywhere would get no gradient again.
        return steps.relu() if self.rectified and not self.training else steps
