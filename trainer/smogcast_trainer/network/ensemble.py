"""`network`: one model for any point, which reads the whole network and the weather."""

import math
from collections.abc import Sequence
from typing import Any, Self

import torch
from pydantic import BaseModel, ConfigDict, Field
from torch import Tensor, nn

from smogcast.core.history import History
from smogcast.core.hours import DAY, PAST_HOURS
from smogcast.core.points import Station
from smogcast.inputs.layout import FULL_LAYOUT
from smogcast.inputs.windows import Window
from smogcast_trainer.data.sampling import Batch
from smogcast_trainer.network.architecture import Architecture, Plan
from smogcast_trainer.network.features.inputs import Inputs, blurred, mixed, network_inputs
from smogcast_trainer.network.features.weather import BLOCK
from smogcast_trainer.network.losses import imitation_loss, member_loss
from smogcast_trainer.network.member import SAME_SITE_KM, Belief, Member
from smogcast_trainer.network.precision import FITTING_PRECISION
from smogcast_trainer.network.soap import Soap
from smogcast_trainer.network.stages import Part, Stage


class NetworkSettings(BaseModel):
    """docs/training.md describes each."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    members: int = Field(default=2, ge=1, le=16)
    width: int = Field(default=128, ge=4, le=1024)
    lead_width: int = Field(default=128, ge=4, le=512)
    memory: int = Field(default=96, ge=4, le=512)
    dropout: float = Field(default=0.15, ge=0, lt=1)
    site_dropout: float = Field(default=0.15, ge=0, le=1)
    memory_dropout: float = Field(default=0.2, ge=0, lt=1)
    hour_blur: float = Field(default=0.05, ge=0, le=1)
    forgiven: float = Field(default=0.5, ge=0, lt=1)
    learning_rate: float = Field(default=4e-3, gt=0, le=1)
    weight_decay: float = Field(default=0.1, ge=0, le=10)
    epochs: int = Field(default=14, ge=1)
    steps_per_epoch: int = Field(default=1000, ge=1)
    batch_size: int = Field(default=28, ge=1, le=1024)
    targets_per_issue: int = Field(default=6, ge=1, le=128)


class Network(Architecture):
    """The mean of a few members, which share their inputs and are each fitted on a loss of their own."""

    defaults = NetworkSettings()
    window_layout = FULL_LAYOUT
    estimates = True

    @classmethod
    def configure(cls, training: History, codes: Sequence[str] | None, options: dict[str, Any]) -> dict[str, Any]:
        return options | {"sites": _sites([], training.select(codes).stations if codes else training.stations)}

    def __init__(self, options: dict[str, Any]) -> None:
        super().__init__(options := self.defaults.model_dump() | options)
        self._teachers: list[Member] = []
        self.plan = Plan(
            epochs=options["epochs"],
            steps_per_epoch=options["steps_per_epoch"],
            issues_per_batch=options["batch_size"],
            targets_per_issue=options["targets_per_issue"],
            averaging=0.999,
            patience=None,  # a falling learning rate pays at its very end
            augmented=True,
            max_gradient_norm=options["members"] ** -0.5,  # about 1 for each member
        )
        self.members = nn.ModuleList(Member(options) for _ in range(options["members"]))

    def with_stations(self, stations: Sequence[Station]) -> Self:
        wider = type(self)(self.options | {"sites": _sites(self.options["sites"], stations)})
        for new, old in zip(wider.parameters(), self.parameters(), strict=True):
            new.data[: len(old)] = old.data  # only the site tables have grown
        return wider

    def learn_from(self, teachers: Sequence["Network"]) -> None:
        """From now on it is fitted to the mean of all their members, instead of to the measurements."""
        self._teachers = [member for one in teachers for member in one.eval().modules() if isinstance(member, Member)]

    def forward(self, window: Window[Tensor]) -> tuple[Tensor, Tensor]:
        inputs = network_inputs(window, window.leads)
        mean, quantiles = Belief.pooled(member(inputs) for member in self.members).tempered().in_micrograms()
        return torch.unflatten(mean, 0, window.targets.shape), torch.unflatten(quantiles, 0, window.targets.shape)

    def stages(self) -> list[Stage]:
        weights = dict(self.named_parameters())
        tables = [weights.pop(name) for name in list(weights) if name.endswith("site_table")]
        groups: list[dict[str, Any]] = [
            {"params": [weight for weight in weights.values() if weight.ndim == 2]},
            {"params": tables, "rotate": False},
            {"params": [weight for weight in weights.values() if weight.ndim == 1], "weight_decay": 0.0},
        ]
        optimiser = Soap(groups, self.options["learning_rate"], self.options["weight_decay"])
        return [Stage([Part(optimiser)], self._pupil_loss if self._teachers else self._members_loss)]

    def _members_loss(self, batch: Batch) -> Tensor:
        leads, inputs, blind = _lesson(batch)
        targets, options = batch.truth.shape[1], self.options
        years_ago = batch.years_ago.repeat_interleave(targets)[:, None]
        beliefs = (member(blurred(inputs, years_ago, options["hour_blur"])) for member in self.members)
        # The errors without weather or an instrument are mostly chance, which would drown what the others teach.
        by_lead = torch.where(leads < DAY, 1 - 0.25 * blind, 1 - 0.6 * blind).repeat_interleave(targets, dim=0)
        weight, truth = by_lead[..., None] * (0.6 + 0.4 * inputs.own_share[:, None]), batch.truth[:, :, leads]
        return torch.stack([member_loss(one, truth, leads, weight, options["forgiven"]) for one in beliefs]).mean()

    def _pupil_loss(self, batch: Batch) -> Tensor:
        """On mixed cases, since the teachers know the real ones by heart."""
        leads, inputs, blind = _lesson(batch)
        issues, targets = batch.truth.shape[:2]
        cases = torch.arange(issues * targets).view(issues, targets)
        for alike in (blind.all(1), ~blind.all(1)):
            cases[alike] = cases[alike].roll(1, 0)
        inputs = mixed(inputs, cases.flatten(), torch.rand(issues).repeat_interleave(targets) / 2)
        unseen = torch.rand_like(inputs.position[:, :1]) < self.options["site_dropout"] / 2
        inputs = inputs._replace(position=inputs.position + 2 * SAME_SITE_KM * unseen)
        with torch.no_grad():
            taught = Belief.pooled(teacher(inputs) for teacher in self._teachers)
        weight = torch.where(leads < DAY, 1, 0.8)[:, None]
        # Without dropout: what it is taught holds no chance.
        return torch.stack([imitation_loss(member.eval()(inputs), taught, weight) for member in self.members]).mean()


def _lesson(batch: Batch) -> tuple[Tensor, Inputs, Tensor]:
    """The leads that are scored, the inputs for them, and by (issue, lead) whether there is no weather."""
    # Neighbouring hours teach much the same, so the later days are scored on one hour in six.
    leads = batch.window.leads
    leads = torch.cat([leads[:DAY], leads[DAY + int(torch.randint(2 * BLOCK, ())) :: 2 * BLOCK]])
    blind = batch.window.weather[:, PAST_HOURS + leads].isnan().flatten(2).all(-1)
    return leads, network_inputs(batch.window, leads, FITTING_PRECISION), blind


def _sites(known: list[list[float]], stations: Sequence[Station]) -> list[list[float]]:
    sites = list(known)
    for place in (station.position_km for station in stations if station.latitude is not None):
        if all(math.dist(place, site) >= SAME_SITE_KM for site in sites):
            sites.append(list(place))
    return sites
