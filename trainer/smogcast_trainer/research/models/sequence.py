"""What the papers' architectures have in common: series in, one number per step and output out."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, NamedTuple, Self

import torch
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from torch import Tensor, nn

from smogcast.core.hours import PAST_HOURS
from smogcast.support.errors import InputError
from smogcast_trainer.research.point_losses import LossName
from smogcast_trainer.research.preparation.scaling import ScalingName

_MEMORY_HOURS = 16


class SequenceSettings(BaseModel):
    """The defaults are the first paper's; docs/papers.md describes each."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    width: int = Field(default=64, ge=1, le=1024)
    depth: int = Field(default=1, ge=1, le=16)
    hours: int = Field(default=PAST_HOURS, ge=2, le=PAST_HOURS)
    neighbours: int = Field(default=4, ge=0, le=16)
    matching: bool = True
    fusion: bool = True
    shortcut: Literal["none", "level", "linear"] = "none"
    derived_inputs: bool = False
    scaling: ScalingName = "min-max"

    loss: LossName = "mse"
    learning_rate: float = Field(default=1e-3, gt=0, le=1)
    branch_factor: float | None = Field(default=None, gt=0)
    weight_decay: float = Field(default=0, ge=0, le=1)
    batch_size: int = Field(default=16, ge=1, le=4096)
    schedule: Literal["plateau", "cycle"] = "plateau"
    windows_per_epoch: int | None = Field(default=None, ge=1)
    epochs: int = Field(default=1000, ge=1)
    patience: int = Field(default=15, ge=1)
    averaging: float = Field(default=0, ge=0, lt=1)
    bfloat16: bool = False

    def changed(self, **changes: Any) -> Self:
        try:
            return self.model_validate(self.model_dump() | changes)
        except ValidationError as error:
            problem = error.errors()[0]
            name, reason = problem["loc"][0], problem["msg"].removeprefix("Input")
            if problem["type"] == "extra_forbidden":
                raise InputError(f"There is no option '{name}'. Choose from: {', '.join(self.model_dump())}.") from None
            raise InputError(f"The option '{name}'{reason}, not {problem['input']!r}.") from None


# The second paper's models start from these, which a CPU can fit. docs/papers.md sets them beside the paper's.
COMPACT = SequenceSettings(
    width=16,
    hours=28,
    shortcut="linear",
    derived_inputs=True,
    scaling="standard",
    learning_rate=6e-3,
    batch_size=64,
    schedule="cycle",
    epochs=20,
    averaging=0.9,
)


@dataclass(frozen=True)
class Shape:
    """The first `outputs` features are the series that are forecast."""

    features: int
    outputs: int
    steps: int
    stepwise: bool = False  # each of the last `steps` input hours gives one step; else the last hour gives all
    first_lead: int = 1


class Series(NamedTuple):
    values: Tensor  # sample, hour, site, feature; scaled, without gaps. The sites are a collection, then its matches
    likeness: Tensor  # sample, site of the collection


class Component(NamedTuple):
    """Parameters with an optimiser of their own, and the outputs whose loss they are judged by."""

    name: str
    parameters: Iterable[nn.Parameter]
    learning_rate: float
    outputs: slice = slice(None)


class Shortcut(nn.Module):
    """A linear path from a site's newest hour to the forecast, which neither paper has.

    It is a persistence that fades with lead. If it `learns`, that is its start, and it takes in the other features.
    """

    def __init__(self, shape: Shape, learns: bool) -> None:
        super().__init__()
        self.hours = shape.steps if shape.stepwise else 1
        leads = shape.first_lead + torch.arange(1 if shape.stepwise else shape.steps)
        fading = torch.exp(-leads / _MEMORY_HOURS)[:, None, None]
        weight = fading * torch.eye(shape.outputs, shape.features)
        self.weight = nn.Parameter(weight) if learns else nn.Buffer(weight)

    def forward(self, values: Tensor) -> Tensor:
        steps = values[:, -self.hours :] @ self.weight.flatten(0, 1).T
        return steps.reshape(values.shape[0], -1, self.weight.shape[1])


class SequenceModel(nn.Module):
    """From `Series` to scaled (sample, step, output) values."""

    reads: ClassVar[Literal["one site", "a collection", "a collection and its matches"]] = "one site"
    defaults: ClassVar[SequenceSettings]

    def __init__(self, shape: Shape, settings: SequenceSettings) -> None:
        super().__init__()
        self.shape, self.settings = shape, settings
        self.shortcut = None if settings.shortcut == "none" else Shortcut(shape, learns=settings.shortcut == "linear")

    @classmethod
    def site_count(cls, settings: SequenceSettings) -> int:
        collection = settings.neighbours + 1
        return {"one site": 1, "a collection": collection, "a collection and its matches": 2 * collection}[cls.reads]

    def forward(self, series: Series) -> Tensor:
        if self.training and self.settings.bfloat16:
            with torch.autocast(series.values.device.type, torch.bfloat16):
                forecast = self.predict(series).float()
        else:
            forecast = self.predict(series)
        return forecast if self.shortcut is None else forecast + self.shortcut(series.values[:, :, 0])

    def predict(self, series: Series) -> Tensor:
        raise NotImplementedError

    def turns(self) -> list[list[Component]]:
        """An epoch makes one pass over the batches per turn, with all other turns' components frozen."""
        return [[Component("all", self.parameters(), self.settings.learning_rate)]]
