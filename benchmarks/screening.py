"""Scores the screen on the real air of 2022 and 2023, for the tables of docs/screen.md.

python -m benchmarks.screening --archive data

Alerts follow the `dutch` and `sensitive` rules, with a simulated weather forecast.
"""

import argparse
import statistics
import time
from collections import Counter
from pathlib import Path

import numpy as np
from scipy.stats import binomtest

from benchmarks.publishing import publish, save, saved, table
from smogcast.archives.loading import load_archive
from smogcast.archives.simulation import simulated_history
from smogcast.core.hours import DAY, REACH_HOURS, parse_period
from smogcast.core.quantities import POLLUTANTS
from smogcast.inputs.windows import HISTORY_HOURS
from smogcast.model.runner import Model
from smogcast.quality.screen import screen
from smogcast.quality.screened import REASONS
from smogcast.rules.measured import onsets, reaches, series, sustained
from smogcast.rules.rule import INDEX
from tests.support.watching import RULES, watch, with_readings

MODEL = Path(__file__).parent / "models" / "to-2022.onnx"
FIRST, LAST = parse_period("2022-01-01", "2023-12-28")
# False readings are drawn from these ranges, which start where a level would be reached.
ALARMING = {"NO2": (150, 900), "O3": (180, 550), "PM10": (200, 2000), "PM25": (140, 1500)}
# By kind: whether it strikes in an episode, and its readings, given a generator and an alarming value.
FAULTS = {
    "Impossible, 1 hour": (False, lambda random, _: [random.uniform(2600, 8000)]),
    "Lone extreme, 1 hour": (False, lambda _, high: [high]),
    "Stuck high, 12 hours": (False, lambda random, high: high + random.choice([0, 0.2]) * random.normal(size=12)),
    "Zeroed in an episode, 1 to 4 hours": (True, lambda random, _: random.normal(0, 0.5, random.integers(1, 5))),
    "Dead from an episode on, 12 hours": (True, lambda random, _: random.normal(0, 0.3, 12)),
}
BEFORE, AFTER = 2, 4  # hours watched around a fault
MONTH_HOURS = 30 * DAY


def met(rule, history):
    """(station, hour), a month at a time."""
    values = series(rule, np.moveaxis(history.air, 0, -1))
    values = np.pad(values, ((0, 0), (rule.look_back, 0)), constant_values=np.nan)
    months = (
        values[:, start : start + MONTH_HOURS + rule.look_back] for start in range(0, len(history.air), MONTH_HOURS)
    )
    return np.concatenate([reaches(rule, sustained(rule, month)) for month in months], axis=1)


def around(history, hour):
    return history.between(hour - HISTORY_HOURS - DAY, hour + DAY + REACH_HOURS)


def misled(sound, faulty):
    """Whether the faulty run reached a level that the sound one never did, or ended an alert that still held."""
    reached = {rule.name for _, active, _ in sound for alert in active for rule in alert.reached}
    for n, (_, _, events) in enumerate(faulty):
        holding = {alert.first_rule for _, active, _ in sound[n:] for alert in active if alert.state == "active"}
        for event in events:
            if event.alert.rule.name not in reached or (event.kind == "resolved" and event.alert.first_rule in holding):
                return True
    return False


def injected(model, history, exceeding, count, random):
    period, found = history.between(FIRST, LAST), {}
    for kind, (in_episode, readings) in FAULTS.items():
        harmless = Counter()
        for trial in range(count):
            layer = trial % len(POLLUTANTS)
            name, known = POLLUTANTS[layer], ~np.isnan(period.air[..., layer].T)
            station, row = np.divmod(
                random.choice(np.flatnonzero(known & exceeding[name] if in_episode else known)), known.shape[1]
            )
            code, hour = history.codes[station], FIRST + int(row)
            values = np.round(readings(random, random.uniform(*ALARMING[name])), 2)
            sound = around(history, hour)
            faulty, span = with_readings(sound, code, name, hour, values), (hour - BEFORE, hour + len(values) + AFTER)
            usual = list(watch(model, screen(sound).believed, code, *span))
            harmless["screened"] += not misled(usual, watch(model, screen(faulty).believed, code, *span))
            if trial < count // 3:
                harmless["unscreened"] += not misled(usual, watch(model, faulty, code, *span))
        found[kind] = {"screened": [harmless["screened"], count], "unscreened": [harmless["unscreened"], count // 3]}
    return found


def announced(model, history, code, rule, first, last):
    course = watch(model, history, code, first, last, (rule.model_copy(update={"escalates": None}),))
    return next((forecast.issued for forecast, active, _ in course if active), None)


def episodes(model, screened, exceedances, count, random):
    """The model runs only where the screen touched the episode's own readings in the two days up to its onset."""
    touched = (screened.reasons > 0) | screened.believed.confirmed_later
    total, doubtful = 0, []
    for rule, hours in exceedances.items():
        layers = slice(None) if rule.pollutant == INDEX else [POLLUTANTS.index(rule.pollutant)]
        for station, row in np.argwhere(onsets(hours)).tolist():
            onset, total = FIRST + row - screened.believed.first, total + 1
            if touched[onset - 2 * DAY : onset + 1, station, layers].any():
                doubtful.append((rule, screened.believed.codes[station], FIRST + row))
    sample, late = [doubtful[n] for n in random.permutation(len(doubtful))[:count]], Counter()
    for rule, code, onset in sample:
        before = announced(model, around(screened.reported, onset), code, rule, onset - 12, onset)
        late[rule.name] += not announced(model, around(screened.believed, onset), code, rule, onset - 12, before + 1)
    return {"total": total, "touched": len(doubtful), "sampled": len(sample), "late or lost": dict(+late)}


def milliseconds(history):
    times = []
    for _ in range(15):
        started = time.process_time()
        screen(history)
        times.append(1000 * (time.process_time() - started))
    return round(statistics.median(times), 1)


def measure(archives, model_file, faults, sampled_episodes):
    history = load_archive(archives, FIRST - HISTORY_HOURS - DAY, LAST + DAY + REACH_HOURS)
    model, screened, period = Model(model_file), screen(history), history.between(FIRST, LAST)
    distinct = {rule.condition: rule for rule in RULES}.values()
    exceedances = {rule: met(rule, period) for rule in distinct}
    exceeding = {name: np.any([exceedances[r] for r in distinct if r.pollutant == name], axis=0) for name in POLLUTANTS}
    reasons = screened.reasons[FIRST - history.first :][: len(period.air)]
    summer = parse_period("2023-07-15", "2023-07-15")[0]
    return {
        "model": model.name,
        "readings": int(np.isfinite(period.air).sum()),
        "set aside": {name: int((reasons == n + 1).sum()) for n, name in enumerate(REASONS)},
        "faults": injected(model, history, exceeding, faults, np.random.default_rng(0)),
        "episodes": episodes(model, screened, exceedances, sampled_episodes, np.random.default_rng(1)),
        "ms": {
            "real": milliseconds(history.between(summer - HISTORY_HOURS, summer)),
            "simulated": milliseconds(simulated_history(summer - HISTORY_HOURS, summer, 100)),
        },
    }


def share(good, count):
    low, high = binomtest(good, count).proportion_ci(method="wilson")
    return f"{good / count:.1%} ({low:.1%} to {high:.1%})"


def write_tables(result):
    faults, found, aside = result["faults"], result["episodes"], sum(result["set aside"].values())
    harmless, count = np.sum([kind["screened"] for kind in faults.values()], axis=0).tolist()
    lost = sum(found["late or lost"].values())
    rate = binomtest(lost, found["sampled"]).proportion_ci(method="wilson")
    kept = [1 - part * found["touched"] / found["total"] for part in (lost / found["sampled"], rate.high, rate.low)]
    kept = "{:.1%}".format(*kept) if found["sampled"] == found["touched"] else "{:.1%} ({:.1%} to {:.1%})".format(*kept)
    reasons = ", ".join(f"{number:,} {name}" for name, number in result["set aside"].items() if number)
    rows = [
        [f"Injected faults that raise no alert and end none, of {count}", "95%", share(harmless, count)],
        [
            f"Real readings set aside, of {result['readings']:,}: {reasons}",
            "0.05%",
            f"{aside / result['readings']:.3%}",
        ],
        [f"Real episodes announced at most an hour later, of {found['total']:,}", "98%", kept],
        [
            "CPU time a cycle: the real network; 100 simulated stations",
            "20 ms",
            "{real}; {simulated} ms".format(**result["ms"]),
        ],
    ]
    publish("screen.md", "scores", table(["Measure", "Aim", "Result (95% interval)"], rows))
    rows = [[kind, *("{} of {}".format(*counts) for counts in sides.values())] for kind, sides in faults.items()]
    by_rule = ", ".join(f"{number} of `{name}`" for name, number in Counter(found["late or lost"]).most_common())
    publish(
        "screen.md",
        "lost",
        f"It ran for {found['sampled']} of those {found['touched']}, and these were late or lost: {by_rule}.",
    )
    publish("screen.md", "faults", table(["Fault", "Harmless with the screen", "Without"], rows))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--archive", type=Path, action="append", help="Without it, only the tables are made anew.")
    parser.add_argument("--model", type=Path, default=MODEL)
    parser.add_argument("--faults", type=int, default=32, help="of each kind")
    parser.add_argument("--episodes", type=int, default=200, help="of those that the screen touched")
    given = parser.parse_args()
    if given.archive:
        save("screen", measure(given.archive, given.model, given.faults, given.episodes))
    write_tables(saved("screen"))


if __name__ == "__main__":
    main()
