import pandas as pd
import pytest
import torch

from smogcast.core.hours import DAY
from smogcast_trainer.research.papers import dstp_study
from tests.support.paper_files import beijing_tables, write_beijing, write_splits


@pytest.fixture
def reproduce(smogcast, tmp_path):
    (tmp_path / "data").mkdir()
    return lambda *more: smogcast("reproduce", "--archive", tmp_path / "data", "--out", tmp_path / "out", *more)


def options(**values):
    return [f"--set={name}={value}" for name, value in values.items()]


def table(folder, name):
    return pd.read_csv(folder / "out" / f"{name}.csv", index_col=0)


def test_the_first_paper_is_printed_beside_ours_and_a_second_run_fits_nothing(reproduce, tmp_path):
    write_splits(tmp_path / "data")
    tiny = options(width=8, depth=1, hours=24, epochs=1, learning_rate=1e-4)
    first = reproduce("hierarchical-errors", *tiny)
    assert first.code == 0, first.err
    errors = table(tmp_path, "hierarchical-mae")["All"]
    assert errors["HGRU (paper)"] == 5.47
    # The simulated targets repeat the inputs, which the ridge learns at once.
    assert errors["Ridge"] < 0.1 < errors["HGRU, tuned"] < errors["HGRU"]
    assert {path.stem for path in (tmp_path / "out").glob("*.png")} == {"hierarchical-forecast", "hierarchical-losses"}

    fits = {path: path.stat().st_mtime_ns for path in (tmp_path / "out" / "fits").iterdir()}
    assert reproduce("hierarchical-errors", *tiny).out == first.out
    assert fits == {path: path.stat().st_mtime_ns for path in (tmp_path / "out" / "fits").iterdir()}


@pytest.fixture
def beijing(reproduce, tmp_path, monkeypatch):
    monkeypatch.setattr(dstp_study, "ROWS", 42 * DAY)
    monkeypatch.setattr(dstp_study, "FOLDS", 2)
    monkeypatch.setattr(dstp_study, "SPANS", {name: dstp_study.Span(range(1, 3), 2, (3,)) for name in dstp_study.SPANS})
    write_beijing(beijing_tables(42 * DAY), tmp_path / "data")
    return lambda *more: reproduce(*more, *options(width=4, neighbours=1, epochs=1, windows_per_epoch=64))


def test_seeds_give_a_mean_and_a_spread_for_the_chosen_models(beijing, tmp_path):
    def lstm(*flags):
        assert beijing("dstp-models", "--model", "LSTM", *flags).code == 0
        return table(tmp_path, "dstp-models").loc["LSTM"].iloc[0]

    one, other = lstm(), lstm("--seed", 1)
    assert lstm("--seeds", 2) == pytest.approx((one + other) / 2, rel=1e-4)
    spread = table(tmp_path, "dstp-models-spread").iloc[:, 0]
    assert spread["LSTM"] == pytest.approx(abs(one - other) / 2**0.5, abs=1e-3)
    assert spread["Persistence"] == 0
    assert "DSTP-FC" not in spread


def test_each_leak_is_labelled_and_changes_the_score(beijing, tmp_path):
    assert beijing("leaks").code == 0
    scores = table(tmp_path, "dstp-leaks")["RMSE"]
    assert [name.startswith("LEAKING") for name in scores.index] == [False, True, True, True]
    assert scores.is_unique


def test_tuning_is_blind_to_the_test_quarter(beijing, tmp_path, monkeypatch):
    monkeypatch.setattr(dstp_study, "_GRID", {"shortcut": ["none", "linear"]})
    before = beijing("tuning-dstp").out
    tables = beijing_tables(42 * DAY)
    for site in tables.values():
        site.loc[33 * DAY :, "PM2.5"] *= 3
    write_beijing(tables, tmp_path / "data")
    assert "shortcut=linear" in before
    assert beijing("tuning-dstp").out == before


def test_every_table_of_the_second_paper_is_made(beijing, tmp_path):
    result = beijing("dstp", "--set=shortcut=linear")  # or after one step all sites forecast alike
    assert result.code == 0, result.err
    models = table(tmp_path, "dstp-models")
    assert models.loc["DSTP-FC (paper)", "1-6 h RMSE"] == 32.51
    assert models.loc["DSTP-FC"].tolist() == table(tmp_path, "dstp-losses").loc["DILATE"].tolist()
    for name, rows in {"models": 13, "losses": 9, "folds": 5, "ablation": 4, "windows": 6}.items():
        scores = table(tmp_path, f"dstp-{name}")
        assert len(scores) == rows
        assert (scores > 0).all(axis=None)
    assert table(tmp_path, "dstp-ablation").iloc[:, 0].is_unique


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["table-9"], "Choose hierarchical, dstp"),
        (["--set=widht=3"], "no option 'widht'"),
        (["--model=gru"], "no model 'gru'"),
        pytest.param(["--gpu"], "no NVIDIA GPU", marks=pytest.mark.skipif(torch.cuda.is_available(), reason="has one")),
        (["--set=width=0"], "greater than or equal to 1"),
        (["hierarchical"], "lack contaminant_minmax.csv"),
        (["dstp"], "no Beijing files"),
    ],
)
def test_bad_input_is_named(reproduce, tmp_path, flags, cause):
    (tmp_path / "data" / "notes.csv").write_text("a,b\n")
    result = reproduce(*flags)
    assert result.code
    assert cause in result.err
