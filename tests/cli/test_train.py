import pytest

from smogcast.archives.simulation import simulated_history
from smogcast.core.hours import DAY, parse_hour
from smogcast.evaluation.backtest import Backtest
from smogcast.model.runner import SHIPPED_MODEL, Model
from tests.support.archive_files import write_archive

FIRST = parse_hour("2023-03-01")
HISTORY = simulated_history(FIRST, FIRST + 70 * DAY, 4)
TINY = ["members=1", "width=24", "lead_width=16", "memory=16", "epochs=3", "steps_per_epoch=30", "batch_size=12"]


@pytest.fixture
def train(smogcast, tmp_path):
    archive = write_archive(HISTORY, tmp_path / "data")
    period = ["--from", "2023-03-01", "--to", "2023-04-29"]
    return lambda *more: smogcast("train", "--archive", archive, *period, "--out", tmp_path / "m.onnx", *more)


def test_a_trained_file_serves_and_beats_persistence_on_later_days(train, tmp_path):
    result = train(*(f"--set={option}" for option in TINY))
    assert result.code == 0, result.err
    assert sorted(file.name for file in tmp_path.glob("m.*")) == ["m.onnx"]
    model = Model(tmp_path / "m.onnx")
    assert model.contract.trained_to == parse_hour("2023-04-29T23:00Z")
    scores = Backtest(model, HISTORY, FIRST + 61 * DAY, FIRST + 68 * DAY, weather="perfect").score(every=5)
    ratios = scores.hourly.table()["rmse_ratio"]
    assert ratios.max() < 1.05
    assert ratios.mean() < 0.8


def test_a_fit_goes_on_from_a_model_file_learns_from_a_teacher_and_keeps_their_dates(train, tmp_path):
    one_step = ("--set=epochs=1", "--set=steps_per_epoch=1", "--set=batch_size=2")
    result = train("--start-from", SHIPPED_MODEL, "--teacher", SHIPPED_MODEL, *one_step)
    assert result.code == 0, result.err
    shipped, model = Model().contract, Model(tmp_path / "m.onnx").contract
    assert model.trained_from == shipped.trained_from
    assert model.trained_to == max(shipped.trained_to, parse_hour("2023-04-29T23:00Z"))
    assert model.options["sites"][:-4] == shipped.options["sites"]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--model", "transformer"], "Choose one of: network"),
        (["--set", "widht=3"], "Its options are: members"),
        (["--set", "width"], "NAME=VALUE"),
        (["--set", "dropout=2"], "less than 1"),
        (["--start-from", SHIPPED_MODEL, "--set", "width=8"], "has other layers"),
        (["--model", "mlp", "--stations", "NL90001", "--teacher", SHIPPED_MODEL], "only from one `network` to another"),
        (["--stations", "NL90009"], "no data for station NL90009"),
    ],
)
def test_bad_input_is_named(train, flags, cause):
    result = train(*flags)
    assert result.code == 2
    assert cause in result.err
