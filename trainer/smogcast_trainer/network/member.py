"""One member of the `network` ensemble, and the distribution that its outputs stand for."""

from collections.abc import Iterable
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import dropout, pad, silu

from smogcast.core.quantiles import NORMAL_SCORES
from smogcast.core.quantities import MEDIAN, POLLUTANTS
from smogcast_trainer.network.features.inputs import (
    ANCHORS,
    DRIVERS,
    HOUR_FEATURES,
    LAST_DAY_FEATURES,
    SUMMARY_FEATURES,
    Inputs,
)
from smogcast_trainer.network.features.scale import squash, unsquash

SAME_SITE_KM = 0.1
_SITE_FEATURES = 24
# The log of the gaps between quantiles is a polynomial of this many terms.
_SHAPE_TERMS = 4
# Forecasts of high ozone were a third of a deviation too high in each of 2018, 2020 and 2022, when unseen.
_TEMPERED_SHARE = 0.33 * torch.tensor([float(name == "O3") for name in POLLUTANTS])
_TEMPERED_BETWEEN = squash(torch.tensor([[70.0], [130.0]]))


def _ladder() -> Tensor:
    """(gap, quantile): turns positive gaps into ordered offsets from the median; gaps of one give a normal."""
    gap, quantile = np.arange(len(NORMAL_SCORES) - 1)[:, None], np.arange(len(NORMAL_SCORES))
    sign = (gap < quantile).astype(np.float32) - (gap < MEDIAN)
    return torch.from_numpy(0.5 * sign * np.diff(NORMAL_SCORES)[:, None])


def _for_each_pollutant(matrix: Tensor) -> Tensor:
    """Pollutants and quantiles share one axis, since arithmetic on short rows is several times slower."""
    return torch.kron(torch.eye(len(POLLUTANTS)), matrix.contiguous())


_MIDDLES = torch.from_numpy((NORMAL_SCORES[1:] + NORMAL_SCORES[:-1]) / 2)
_LADDER = _for_each_pollutant(_ladder())
_SHAPES = _for_each_pollutant((_MIDDLES / 2) ** torch.arange(_SHAPE_TERMS)[:, None])
_TO_EACH_QUANTILE = _for_each_pollutant(torch.ones(1, len(NORMAL_SCORES)))


class Belief(NamedTuple):
    """On the squashed scale, each (case, lead, pollutant); `shape` has _SHAPE_TERMS for each pollutant."""

    median: Tensor
    mean: Tensor
    shape: Tensor

    @classmethod
    def pooled(cls, beliefs: Iterable[Self]) -> Self:
        return cls(*(torch.stack(parts).mean(0) for parts in zip(*beliefs, strict=True)))

    def tempered(self) -> Self:
        """With high ozone lowered by a share of its spread."""
        low, high = _TEMPERED_BETWEEN
        spread = (self.shape[..., ::_SHAPE_TERMS].clamp(-8, 4).exp() / 2) * _TEMPERED_SHARE
        shift = spread * ((self.median - low) / (high - low)).clamp(0, 1)
        return self._replace(median=self.median - shift, mean=self.mean - shift)

    def in_micrograms(self) -> tuple[Tensor, Tensor]:
        """The mean and the quantiles."""
        offsets = (self.shape @ _SHAPES).clamp(-8, 4).exp() @ _LADDER
        quantiles = unsquash(offsets + self.median @ _TO_EACH_QUANTILE)
        return unsquash(self.mean), torch.unflatten(quantiles, -1, (len(POLLUTANTS), -1))


class Member(nn.Module):
    """An encoder sums up the past, and conditions the other layers on it. An LSTM follows the weather in blocks of a
    few hours, from a day before the issue hour. A head joins its memory to each lead's own hour."""

    def __init__(self, options: dict[str, Any]) -> None:
        super().__init__()
        width, lead_width, memory = options["width"], options["lead_width"], options["memory"]
        pollutants, self._site_dropout = len(POLLUTANTS), options["site_dropout"]
        self._memory_dropout = options["memory_dropout"]
        # What is learnt about a site is found by its position, so a station needs no known code.
        self._sites = torch.tensor(options["sites"] or [[1e4, 1e4]])
        self.site_table = nn.Parameter(torch.zeros(len(self._sites), pollutants * (_SITE_FEATURES + DRIVERS)))
        self.read_summary = nn.Linear(SUMMARY_FEATURES + _SITE_FEATURES + 1, width)
        self.encoder = nn.Sequential(
            nn.LayerNorm(width),
            nn.Linear(width, width),
            nn.SiLU(),
            nn.Dropout(options["dropout"]),
            nn.Linear(width, width),
        )
        self.conditions = nn.Sequential(
            nn.LayerNorm(width), nn.SiLU(), nn.Dropout(options["dropout"]), nn.Linear(width, 5 * lead_width)
        )
        self.read_block = nn.Linear(HOUR_FEATURES + pollutants, lead_width, bias=False)
        self.read_last_day = nn.Linear(LAST_DAY_FEATURES, lead_width, bias=False)
        self.lstm = nn.LSTM(lead_width, memory, batch_first=True)
        self.recall = nn.Linear(memory, lead_width, bias=False)
        self.read_lead = nn.Linear(HOUR_FEATURES + pollutants, lead_width, bias=False)
        self.blend = nn.Linear(lead_width, lead_width, bias=False)
        self.refine = nn.Linear(lead_width, lead_width)
        self._outputs = [pollutants * count for count in (1, 1, 1, ANCHORS, _SHAPE_TERMS)]
        self.head = nn.Linear(lead_width, sum(self._outputs))
        for weight in self.head.parameters():
            nn.init.zeros_(weight)

    def forward(self, inputs: Inputs) -> Belief:
        site, sensitivity, is_known = self._site(inputs)
        block_response, response = inputs.block_drivers @ sensitivity, inputs.lead_drivers @ sensitivity
        precision = inputs.by_lead.dtype
        with torch.autocast("cpu", enabled=precision != torch.float32):
            facts = [inputs.air_summary, inputs.weather_summary, inputs.occasion, inputs.place, inputs.season]
            state = self.read_summary(torch.cat([*facts, inputs.years_ago / 2.5, site, is_known], dim=-1))
            conditions = self.conditions(state + self.encoder(state))[:, None]
            block_shift, block_gain, shift, gain, late_shift = conditions.chunk(5, dim=-1)

            block = self.read_block(torch.cat([inputs.by_block, block_response.to(precision)], dim=-1))
            last_day = self.read_last_day(inputs.last_day)
            block = block + pad(last_day, (0, 0, 0, block.shape[1] - last_day.shape[1]))
            memory, _ = self.lstm(silu(torch.addcmul(block_shift, block, 1 + block_gain)))
            if self.training:  # the same units at every step, or their neighbours in time would stand in
                memory = memory * dropout(torch.ones_like(memory[:, :1]), self._memory_dropout)
            recalled = (self.recall(memory) + late_shift).index_select(1, inputs.blocks)

            hour = silu(
                torch.addcmul(
                    shift, self.read_lead(torch.cat([inputs.by_lead, response.to(precision)], dim=-1)), 1 + gain
                )
            )
            hour = silu(self.blend(hour) + recalled)
            outputs = self.head(hour + silu(self.refine(hour)))

        offset, skew, responsiveness, carried, shape = outputs.float().split(self._outputs, dim=-1)
        carried = (carried.unflatten(-1, (ANCHORS, -1)) * inputs.anchors).sum(2)
        median = inputs.level[:, None] + offset + (0.3 + responsiveness) * response + carried
        return Belief(median, median + 0.3 * skew, shape.contiguous())

    def _site(self, inputs: Inputs) -> tuple[Tensor, Tensor, Tensor]:
        """Its features, its (case, DRIVERS, pollutant) sensitivities, and whether it is known.

        Each instrument has its own part, so that nothing is recalled of a series that the point does not measure.
        """
        match = ((inputs.position[:, None] - self._sites).square().sum(-1) < SAME_SITE_KM**2).float()
        if self.training:  # so that it also learns stations it has never seen
            match = match * (torch.rand_like(match[:, :1]) > self._site_dropout)
        matches = match.sum(-1, keepdim=True)
        learnt = torch.unflatten(match @ self.site_table / matches.clamp(min=1), -1, (-1, len(POLLUTANTS)))
        features, sensitivity = torch.split(learnt * inputs.own_share[:, None], [_SITE_FEATURES, DRIVERS], dim=1)
        return features.sum(-1), sensitivity, matches.clamp(max=1) * inputs.own_share.amax(-1, keepdim=True)
