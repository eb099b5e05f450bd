"""Scores of what was really issued, over any period in the record, in the words and tables of a backtest."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from smogcast.core.history import History
from smogcast.core.hours import DAY, REACH_HOURS, Hour, end_of, iso
from smogcast.core.quantities import POLLUTANTS
from smogcast.evaluation import fairmode, summary
from smogcast.evaluation.alert_tally import AlertTally
from smogcast.evaluation.day_forecast import DayForecast
from smogcast.evaluation.hourly_scores import HourlyScores, peak_levels, rival_table
from smogcast.evaluation.scores import ratio
from smogcast.evaluation.sums import RIVAL_TERMS, TERMS
from smogcast.inputs.windows import HISTORY_HOURS
from smogcast.quality.screen import screen
from smogcast.store import Store
from smogcast.support.errors import NoDataError
from smogcast_daemon.scorecard import alert_record
from smogcast_daemon.scorecard.forecast_record import DAYS_AHEAD, OWN, SUM_UNIT, Issue, chosen_stations
from smogcast_daemon.scorecard.record import Kind, Names, Record
from smogcast_daemon.scorecard.schema import SCHEMA
from smogcast_daemon.settings.scorecard import PEER_LABELS


@dataclass(frozen=True)
class Evaluation:
    findings: summary.Findings
    measured: History
    days: list[DayForecast]
    first: Hour  # the first and last hour that were scored
    last: Hour


def evaluate(store: Store, first: Hour, last: Hour, stations: Sequence[str] | Literal["all"] | None) -> Evaluation:
    """Of every forecast for the hours from `first` to `last`. By default at the user's stations, or else at all."""
    store.declare("scorecard", SCHEMA)
    with store.transaction() as connection:
        record = Record(connection)
        start, (first, last) = first, _scored_span(record, first, last)
        asked = () if stations == "all" else tuple(stations or chosen_stations(record))
        network = screen(store.history(first - HISTORY_HOURS, last + 1, asked)).believed
        measured = network.select(asked or network.codes)
        codes = tuple(measured.codes)
        hourly, everywhere, peers = _sums(record, network, measured, first, last)
        days = [
            DayForecast(entry.time, entry.sheet.on_series(codes))
            for entry in record.entries(Kind.DAY_FORECAST, first - 1, last - 1)
        ]
        issues = Issue.counted(record, first - 1, last - 1)
        tallies = alert_record.tallies(record, max(start, first - 1), last, codes)

    breakdowns = [
        summary.errors("By season", "Over all days ahead.", hourly.table("season")),
        summary.errors("By station", "Over all days ahead.", hourly.table("station")),
        summary.objective(fairmode.objective(measured, days)),
    ]
    others = [_peer_table(label, peers[peer]) for peer, label in PEER_LABELS.items() if peer in peers]
    if everywhere is not hourly:
        note = "The daemon forecasts every station, though its files have only yours. --stations all has the details."
        others.append(summary.errors(f"At all {len(network.stations)} stations", note, everywhere.table("day")))
    models = ", ".join(dict.fromkeys(issue.model for issue, _ in issues.most_common()))
    findings = summary.Findings(
        "evaluation",
        f"What was issued for {summary.counted(len(codes), 'station')} and the hours from "
        f"{end_of(first):%Y-%m-%d %H:%M} to {end_of(last):%Y-%m-%d %H:%M} UTC{f', by {models}' if models else ''}.",
        [
            summary.WEATHER_NOTES[kind]
            for kind in ("perfect", "noisy")
            if any(issue.weather == kind for issue in issues)
        ],
        _cautions(issues, last + 1 - first, store.run_state().mode),
        hourly,
        others,
        [summary.peaks(hourly)],
        [_alert_table(tallies)],
        breakdowns,
    )
    return Evaluation(findings, measured, days, first, last)


def _scored_span(record: Record, first: Hour, last: Hour) -> tuple[Hour, Hour]:
    scored = record.times(Kind.SUMS)
    if inside := [hour for hour in scored if first <= hour <= last]:
        return inside[0], inside[-1]
    held = f"The record runs from {iso(scored[0])} to {iso(scored[-1])}." if scored else None
    cure = held or "Scores start an hour after the first forecast of `smogcast run`."
    raise NoDataError(f"No forecast for the hours from {iso(first)} to {iso(last)} has been scored. {cure}")


def _sums(
    record: Record, network: History, measured: History, first: Hour, last: Hour
) -> tuple[HourlyScores, HourlyScores, dict[str, np.ndarray]]:
    """At the stations of `measured`; at all; and the peers' by (pollutant, day, RIVAL_TERMS) at the former."""
    scores = {
        tuple(air.codes): HourlyScores(air.codes, peak_levels(air.between(first, last)), REACH_HOURS, DAY)
        for air in (network, measured)
    }
    codes: Names = tuple(measured.codes)
    peers: dict[str, np.ndarray] = {}
    for hour, _, label, sheet in record.entries(Kind.SUMS, first, last):
        if label == OWN:
            for stations, hourly in scores.items():
                sums = sheet.on_series(stations, 0) * SUM_UNIT
                value = ratio(sums[..., TERMS.index("measured")], sums[..., TERMS.index("pairs")])
                hourly.add_sums(hour, sums, value)
        else:
            total = peers.setdefault(label, np.zeros((len(POLLUTANTS), DAYS_AHEAD, len(RIVAL_TERMS))))
            total[:, : sheet.values.shape[1]] += sheet.on_series(codes, 0).sum(axis=0) * SUM_UNIT
    for entry in record.entries(Kind.BELOW, first, last):
        scores[codes].below += entry.sheet.on_series(codes, 0).sum(axis=0)
    return scores[codes], scores[tuple(network.codes)], peers


def _peer_table(label: str, sums: np.ndarray) -> summary.Table:
    note = "On exactly the stations, hours and leads that both forecast. It models an area, not one instrument."
    scores = rival_table(sums).rename(columns={"rmse": "rival_rmse"})
    return summary.worded(f"{label} on the same hours, in µg/m³", note, scores)


def _alert_table(tallies: dict[str, AlertTally]) -> summary.Table:
    note = (
        "An episode begins when a rule is met after 24 hours in which it was not. It is a hit if an alert stood in "
        "those hours, and a miss if they had forecasts but no alert. False counts the alerts that ended without the "
        "level being reached. Alerts are raised at your own stations only."
    )
    counts = {rule: [int(column.sum()) for column in tally] for rule, tally in tallies.items()}
    table = pd.DataFrame(list(counts.values()), pd.Index(list(counts), name="rule"), AlertTally._fields)
    return summary.worded("Alerts", note, table)


def _cautions(issues: Counter[Issue], hours: int, mode: str | None) -> list[str]:
    found = []
    if mode == "demo":
        found.append("These data are simulated by `smogcast demo`.")
    if fitted := sum(count for issue, count in issues.items() if issue.fitted):
        found.append(
            f"The model was fitted on the hours of {summary.counted(fitted, 'forecast')}, so these scores flatter it."
        )
    if bare := sum(count for issue, count in issues.items() if issue.weather == "none"):
        found.append(f"{summary.counted(bare, 'forecast')} of {issues.total():,} had no weather for the hours ahead.")
    if issues.total() < hours:
        found.append(f"The record has a forecast from {issues.total():,} of these {hours:,} hours.")
    return found
