"""`network`: one model for every station, which reads the whole network and the weather."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from pydantic import BaseModel, ConfigDict, Field
from torch import Tensor, nn
from torch.nn.functional import silu

from smogcast.forecast import NORMAL_SCORES
from smogcast.history import History
from smogcast.hours import HORIZON
from smogcast.quantities import MEDIAN, POLLUTANTS
from smogcast.windows import PAST_HOURS, Window
from smogcast_trainer.features.air import AirFeatures, air_features, unsquash
from smogcast_trainer.features.weather import weather_features
from smogcast_trainer.loop import Part, Stage
from smogcast_trainer.models.base import Architecture, Plan
from smogcast_trainer.soap import Soap

_SUMMARY_FEATURES = 660
_LEAD_FEATURES = 105
_ANCHORS = 4
_SITE_FEATURES = 12
_SITE_DRIVERS = 16
_SAME_SITE_KM = 0.1
_LEADS = torch.arange(1.0, HORIZON + 1)
_LEAD_CODE = torch.stack([_LEADS / 12 - 1, torch.exp(-_LEADS / 2), torch.exp(-_LEADS / 6)], dim=-1)


def _ladder() -> Tensor:
    """(gap, quantile): turns positive gaps into ordered offsets from the median; gaps of one give a normal."""
    gap, quantile = np.arange(len(NORMAL_SCORES) - 1)[:, None], np.arange(len(NORMAL_SCORES))
    sign = (gap < quantile).astype(np.float32) - (gap < MEDIAN)
    return torch.from_numpy(0.5 * sign * np.diff(NORMAL_SCORES)[:, None])


_LADDER = _ladder()


class NetworkSettings(BaseModel):
    """docs/training.md describes each."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    width: int = Field(default=192, ge=4, le=1024)
    lead_width: int = Field(default=96, ge=4, le=512)
    memory: int = Field(default=80, ge=4, le=512)
    dropout: float = Field(default=0.1, ge=0, lt=1)
    site_dropout: float = Field(default=0.15, ge=0, le=1)
    learning_rate: float = Field(default=3e-3, gt=0, le=1)
    weight_decay: float = Field(default=0.1, ge=0, le=10)
    epochs: int = Field(default=40, ge=1)
    steps_per_epoch: int = Field(default=400, ge=1)
    batch_size: int = Field(default=48, ge=1, le=1024)
    targets_per_issue: int = Field(default=6, ge=1, le=128)


class Network(Architecture):
    """An encoder sums up the past; a GRU walks the 24 leads with their weather; a head gives the distribution."""

    defaults = NetworkSettings()

    @classmethod
    def configure(cls, training: History, codes: Sequence[str] | None, options: dict[str, Any]) -> dict[str, Any]:
        stations = training.select(codes).stations if codes else training.stations
        return options | {"sites": [list(s.position_km) for s in stations if s.latitude is not None]}

    def __init__(self, options: dict[str, Any]) -> None:
        super().__init__(options)
        sizes = (options[name] for name in ("epochs", "steps_per_epoch", "batch_size", "targets_per_issue"))
        self.plan = Plan(*sizes, averaging=0.997, rough=True)
        width, lead_width, memory = options["width"], options["lead_width"], options["memory"]
        # What is learnt about a site is found by its position, so a station needs no known code.
        self._sites = torch.tensor(options["sites"] or [[1e4, 1e4]])
        self.site_table = nn.Parameter(torch.zeros(len(self._sites), _SITE_FEATURES + _SITE_DRIVERS * len(POLLUTANTS)))
        self.read = nn.Linear(_SUMMARY_FEATURES, width)
        self.think = nn.Sequential(
            nn.LayerNorm(width),
            nn.Linear(width, width),
            nn.SiLU(),
            nn.Dropout(options["dropout"]),
            nn.Linear(width, width),
        )
        self.brief = nn.Sequential(
            nn.LayerNorm(width), nn.SiLU(), nn.Dropout(options["dropout"]), nn.Linear(width, 3 * lead_width + memory)
        )
        self.read_lead = nn.Linear(_LEAD_FEATURES, lead_width)
        self.walk = nn.GRU(lead_width, memory)
        self.blend = nn.Linear(memory + lead_width, lead_width)
        self.head = nn.Linear(lead_width, len(POLLUTANTS) * (2 + _ANCHORS + len(_LADDER)))
        nn.init.zeros_(self.head.weight)
        nn.init.zeros_(self.head.bias)

    def forward(self, window: Window[Tensor]) -> tuple[Tensor, Tensor]:
        # A station without coordinates is put in the middle of the country.
        positions = window.sites[:, :2].masked_fill(window.sites[:, :2].isnan(), 0)
        here = positions[window.targets]
        weather = weather_features(window, here)
        air = air_features(window, positions, weather.origins)
        issues, targets = window.targets.shape
        calendar = window.calendar[:, None, PAST_HOURS - 1 :].expand(-1, targets, -1, -1)
        error = window.weather_error[:, None, None].expand(-1, targets, 1)

        site, is_known = self._site(here)
        drivers = torch.cat([weather.direction, calendar[:, :, 1:, :8], calendar[:, :, 1:, 13:15]], dim=-1)
        response = drivers @ site[..., _SITE_FEATURES:].unflatten(-1, (_SITE_DRIVERS, len(POLLUTANTS)))
        place = [here / 80, window.sites[:, 2:][window.targets], site[..., :_SITE_FEATURES], is_known]
        state = self.read(torch.cat([air.summary, weather.summary, calendar[:, :, 0], error, *place], dim=-1))
        state = self.brief(state + self.think(state)).flatten(0, 1)
        shift, gain, late_shift, start = state.split(self.options["lead_width"], dim=-1)[:3] + (
            state[:, -self.options["memory"] :],
        )

        constant = torch.cat(
            [_LEAD_CODE.expand(issues, targets, -1, -1), error[:, :, None].expand(-1, -1, HORIZON, -1)], -1
        )
        leads = torch.cat([air.by_lead, weather.by_lead, calendar[:, :, 1:], response, constant], dim=-1)
        hour = silu(torch.addcmul(shift, self.read_lead(leads.flatten(0, 1).transpose(0, 1).contiguous()), 1 + gain))
        walked, _ = self.walk(hour, torch.tanh(start)[None])
        output = self.head(silu(self.blend(torch.cat([walked, hour], dim=-1)) + late_shift))
        output = output.transpose(0, 1).reshape(issues, targets, HORIZON, len(POLLUTANTS), -1)
        return _distribution(output, air, response)

    def _site(self, here: Tensor) -> tuple[Tensor, Tensor]:
        match = ((here[:, :, None] - self._sites).square().sum(-1) < _SAME_SITE_KM**2).float()
        if self.training:  # so that it also learns stations it has never seen
            match = match * (torch.rand_like(match[..., :1]) > self.options["site_dropout"])
        matches = match.sum(-1, keepdim=True)
        return match @ self.site_table / matches.clamp(min=1), matches.clamp(max=1)

    def stages(self) -> list[Stage]:
        matrices = [weight for weight in self.parameters() if weight.ndim == 2 and weight is not self.site_table]
        groups: list[dict[str, Any]] = [
            {"params": matrices},
            {"params": [self.site_table], "rotate": False},
            {"params": [weight for weight in self.parameters() if weight.ndim == 1], "weight_decay": 0.0},
        ]
        return [Stage([Part(Soap(groups, self.options["learning_rate"], self.options["weight_decay"]))], self.loss)]


def _distribution(output: Tensor, air: AirFeatures, response: Tensor) -> tuple[Tensor, Tensor]:
    correction, skew, gates, gaps = output.split([1, 1, _ANCHORS, len(_LADDER)], dim=-1)
    carried = (gates * air.anchors.transpose(-1, -2)).sum(-1, keepdim=True)
    median = (air.level[:, :, None] + 0.3 * response)[..., None] + carried + correction
    return unsquash(median + 0.3 * skew)[..., 0], unsquash(median + torch.exp(gaps.clamp(-8, 4)) @ _LADDER)
