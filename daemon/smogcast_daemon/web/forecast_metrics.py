"""The metrics of a forecast and of its summary, which are there only while it is current."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from prometheus_client.core import Metric

from smogcast.core.hours import DAY, SECONDS_PER_HOUR
from smogcast.core.quantities import POLLUTANTS, Floats
from smogcast.forecast.forecast import Forecast
from smogcast.forecast.rounding import hundredths
from smogcast.forecast.summary import Summary
from smogcast_daemon.web.metric_families import gauge, rendered, rounded

_DAYS = ("today", "tomorrow", "day_after")
_ESCAPES = str.maketrans({"\\": r"\\", '"': r"\"", "\n": r"\n"})


def forecast_text(forecast: Forecast) -> Iterator[bytes]:
    """Leads 1 to 24. The days after are in `summary_text`, at a small part of the series."""
    forecast = forecast.until(DAY)
    published = forecast.published
    series = [(forecast.points[point].code, POLLUTANTS[layer]) for point, layer in np.argwhere(published)]
    ends = {f'percentile="{level}",': forecast.quantile(level / 100)[published] for level in (10, 90)}
    yield from _by_lead("ugm3", "The forecast mean, in µg/m³.", series, {"": forecast.mean[published]})
    yield from _by_lead("percentile_ugm3", "The ends of the forecast's 80% interval, in µg/m³.", series, ends)
    yield rendered(_by_series(forecast, series))


def summary_text(summary: Summary) -> bytes:
    return rendered(_summary(summary))


def _by_lead(
    name: str, meaning: str, series: Sequence[tuple[str, str]], values: Mapping[str, Floats]
) -> Iterator[bytes]:
    """Written out here: prometheus_client needs a second and 50 MiB for the samples of a few hundred places."""
    name = f"smogcast_forecast_{name}"
    yield f"# HELP {name} {meaning}\n# TYPE {name} gauge\n".encode()
    for label, by_series in values.items():
        starts = [f'{name}{{lead="{lead}",{label}' for lead in range(1, by_series.shape[-1] + 1)]
        for (code, pollutant), leads in zip(series, hundredths(by_series).tolist(), strict=True):
            end = f'pollutant="{pollutant}",station="{code.translate(_ESCAPES)}"}} '
            yield "".join([f"{start}{end}{value}\n" for start, value in zip(starts, leads, strict=True)]).encode()


def _by_series(forecast: Forecast, series: Sequence[tuple[str, str]]) -> Iterator[Metric]:
    published = forecast.published
    yield gauge(
        "forecast_peak_ugm3",
        "The highest forecast mean of the 24 leads, in µg/m³.",
        "station pollutant",
        zip(series, rounded(forecast.mean[published].max(axis=-1)), strict=True),
    )
    tiers = zip(series, forecast.tier[published].tolist(), strict=True)
    yield gauge(
        "forecast_info",
        "How each series was forecast.",
        "station pollutant tier weather",
        (((*one, tier, forecast.weather), 1) for one, tier in tiers),
    )
    yield gauge(
        "forecast_input_age_seconds",
        "How old the newest usable measurement was at the issue hour.",
        "station pollutant",
        zip(series, (forecast.input_age[published] * SECONDS_PER_HOUR).tolist(), strict=True),
    )


def _summary(summary: Summary) -> Iterator[Metric]:
    points = summary.points.items()
    days = [(code, _DAYS[day.offset], day) for code, point in points for day in point.days]
    air = [((code, pollutant, name), air) for code, name, day in days for pollutant, air in day.pollutants.items()]
    yield gauge(
        "index",
        "The Dutch air quality index now, measured or estimated, from 1 to 11.",
        "station",
        (([code], point.now.step) for code, point in points if point.now),
    )
    yield gauge(
        "day_index",
        "The highest index of a day's hours to come.",
        "station day",
        (((code, name), day.index.step) for code, name, day in days if day.index and day.pollutants),
    )
    yield gauge(
        "day_peak_ugm3",
        "The median of a day's highest hour, in µg/m³.",
        "station pollutant day",
        ((labels, figures.peak.p50) for labels, figures in air),
    )
    yield gauge(
        "day_level_ugm3",
        "The median of a day's mean or, for ozone, of its highest 8-hour mean, in µg/m³.",
        "station pollutant day",
        ((labels, figures.daily.p50) for labels, figures in air),
    )
    yield gauge(
        "day_limit_probability",
        "The chance that a day's statistic reaches its limit.",
        "station pollutant day statistic",
        (
            ((*labels, one.statistic), one.probability)
            for labels, figures in air
            for one in (figures.daily, figures.peak)
        ),
    )
