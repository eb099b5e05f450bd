"""Everything that the network's layers see, put together from a window."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import pad

from smogcast.core.calendar import CALENDAR
from smogcast.core.hours import DAY, PAST_HOURS, REACH_HOURS
from smogcast.core.quantities import POLLUTANTS
from smogcast.inputs.surroundings import DENSITY_KM, HARMONICS
from smogcast.inputs.windows import AROUND, POSITION, Window
from smogcast_trainer.network.features.air import air_features
from smogcast_trainer.network.features.masked import pick, split_gaps
from smogcast_trainer.network.features.weather import BLOCK, HOURS, interpolated, weather_features

SUMMARY_FEATURES, HOUR_FEATURES, LAST_DAY_FEATURES, DRIVERS, ANCHORS = 715, 132, 48, 18, 6

_LEADS = torch.arange(1.0 - DAY, REACH_HOURS + 1)
_AHEAD = _LEADS > 0
_LEAD_CODE = torch.stack(
    [*(_LEADS.remainder(BLOCK).eq(n).float() for n in range(1, BLOCK))]
    + [_AHEAD * torch.exp(-_LEADS.abs() / hours) for hours in (2, 6, 20, 60, 1000)]
)
_BLOCK_MEANS = torch.eye(HOURS // BLOCK).repeat_interleave(BLOCK, dim=0) / BLOCK
_SEASON = [name for name in CALENDAR if name.startswith("season")]
_NOT_SEASON = [name for name in CALENDAR if name not in _SEASON]
_RHYTHMS = [name for name in CALENDAR if name.startswith(("clock", "season", "saturday", "rest_day", "rush_hour"))]
_WEATHER_BLUR, _SEASON_BLUR, _YEARS_BLUR, _PLACE_BLUR = 0.25, 0.2, 0.6, 0.15


class Inputs(NamedTuple):
    """A case is one target at one issue hour."""

    position: Tensor  # case, km
    # These six are (case, feature), with SUMMARY_FEATURES in all.
    air_summary: Tensor
    weather_summary: Tensor
    occasion: Tensor
    place: Tensor
    season: Tensor
    years_ago: Tensor  # before the end of the training data, which lets it learn the drift; 0 in service
    by_block: Tensor  # case, block, HOUR_FEATURES
    last_day: Tensor  # case, block of the last day, LAST_DAY_FEATURES
    block_drivers: Tensor  # case, block, DRIVERS: what each site answers to in a way of its own
    blocks: Tensor  # lead: the block that it lies in
    by_lead: Tensor  # case, lead, HOUR_FEATURES
    lead_drivers: Tensor  # case, lead, DRIVERS
    level: Tensor  # case, pollutant
    own_share: Tensor  # case, pollutant
    anchors: Tensor  # case, lead, ANCHORS, pollutant


def network_inputs(window: Window[Tensor], leads: Tensor, precision: torch.dtype = torch.float32) -> Inputs:
    """`leads` are some of the window's."""
    # A station without coordinates is put in the middle of the country.
    here, surroundings = split_gaps(window.points[..., POSITION])[0], split_gaps(window.points[..., AROUND])[0]
    weather = weather_features(window, here)
    air = air_features(window, here, weather.origins)
    issues, targets = window.targets.shape

    def for_each_target(values: Tensor) -> Tensor:
        return values[:, None].expand(issues, targets, *values.shape[1:])

    calendar, error = window.calendar[:, -HOURS:].transpose(1, 2), window.weather_error[:, None]
    lead_code = _LEAD_CODE.expand(issues, -1, -1)
    national = [weather.national, pick(calendar, CALENDAR, *_NOT_SEASON, dim=1), lead_code]
    national_hourly = torch.cat([*national, error[..., None] * lead_code[:, -2:]], dim=1)
    # How much more crowded the side is that the wind comes from. Odd harmonics change sign with the direction.
    sides = torch.unflatten(surroundings[..., len(DENSITY_KM) :], -1, (-1, len(HARMONICS))) * torch.tensor(
        [-1, -1, 1, 1]
    )
    heading = weather.direction[:, :, : len(HARMONICS)]
    first_day = torch.cat([air.upwind, torch.tanh(weather.origins / 250)], dim=-1).transpose(2, 3)
    first_day = pad(first_day.repeat_interleave(BLOCK, dim=-1), (DAY, REACH_HOURS - DAY))
    by_clock = air.by_clock.transpose(2, 3).repeat(1, 1, 1, HOURS // DAY)
    local = torch.cat([first_day, heading, sides @ heading, by_clock], dim=2)
    stirring = torch.cat([weather.direction, weather.stagnation], dim=2)
    rhythms, hours = pick(calendar, CALENDAR, *_RHYTHMS, dim=1), leads + DAY

    def arranged(choice: Tensor) -> tuple[Tensor, Tensor]:
        """The features and the drivers, each (case, step, feature), under (HOURS, step) weights."""
        parts = [local @ choice, interpolated(weather.nearness, weather.at_sites @ choice)]
        features = torch.cat([*parts, for_each_target(national_hourly @ choice)], dim=2).to(precision)
        drivers = torch.cat([stirring @ choice, for_each_target(rhythms @ choice)], dim=2)
        return features.flatten(0, 1).transpose(1, 2).contiguous(), drivers.flatten(0, 1).transpose(1, 2).contiguous()

    by_block, block_drivers = arranged(_BLOCK_MEANS[:, : (DAY + window.leads.shape[0] + BLOCK - 1) // BLOCK])
    by_lead, lead_drivers = arranged(torch.eye(HOURS)[:, hours])
    now = window.calendar[:, PAST_HOURS - 1]
    anchors = [
        air.latest[:, :, None].expand(-1, -1, leads.shape[0], -1, -1),
        air.profile.index_select(2, leads % DAY)[:, :, :, None],
        first_day[:, :, : len(POLLUTANTS)].index_select(-1, hours).transpose(2, 3)[:, :, :, None],
    ]
    return Inputs(
        position=here.flatten(0, 1),
        air_summary=air.summary.flatten(0, 1),
        weather_summary=weather.summary.flatten(0, 1),
        occasion=for_each_target(torch.cat([pick(now, CALENDAR, *_NOT_SEASON), error], dim=-1)).flatten(0, 1),
        place=torch.cat([here / 80, surroundings[..., : len(DENSITY_KM)]], dim=-1).flatten(0, 1),
        season=for_each_target(pick(now, CALENDAR, *_SEASON)).flatten(0, 1),
        years_ago=torch.zeros_like(here[..., :1]).flatten(0, 1),
        by_block=by_block,
        last_day=torch.unflatten(air.last_day, 2, (-1, BLOCK)).flatten(3).flatten(0, 1),
        block_drivers=block_drivers,
        blocks=hours // BLOCK,
        by_lead=by_lead,
        lead_drivers=lead_drivers,
        level=air.level.flatten(0, 1),
        own_share=air.own_share.flatten(0, 1),
        anchors=torch.cat(anchors, dim=3).flatten(0, 1),
    )


def blurred(inputs: Inputs, years_ago: Tensor, hour_blur: float) -> Inputs:
    """For training: noise on what would let the layers recognise a date or a site, and recall what happened there."""

    def noisy(values: Tensor, size: float) -> Tensor:
        return values + size * torch.randn_like(values)

    lasting = noisy(torch.zeros_like(inputs.by_lead[:, :1]), hour_blur)  # noise by the hour would average out
    return inputs._replace(
        by_block=inputs.by_block + lasting,
        by_lead=inputs.by_lead + lasting,
        weather_summary=noisy(inputs.weather_summary, _WEATHER_BLUR),
        place=noisy(inputs.place, _PLACE_BLUR),
        season=noisy(inputs.season, _SEASON_BLUR),
        years_ago=noisy(years_ago, _YEARS_BLUR),
    )


def mixed(inputs: Inputs, others: Tensor, share: Tensor) -> Inputs:
    """Made-up cases: each with this `share` of the air, weather and time of the case at its position in `others`."""

    def blend(values: Tensor) -> Tensor:
        return torch.lerp(values, values[others], share.view(-1, *[1] * (values.ndim - 1)).to(values.dtype))

    own = ("position", "place", "own_share", "blocks")
    return inputs._replace(**{name: blend(values) for name, values in inputs._asdict().items() if name not in own})
