import threading
import zipfile

import pytest

from smogcast.core.tables import air_rows
from smogcast.model.registry import ModelRegistry
from smogcast.store import STORE_NAME, Store
from smogcast.support.files import replacing
from tests.frozen.test_first_release import assert_whole
from tests.support.frozen import FACTS, LAST_HOUR, frozen_state


@pytest.fixture
def state(tmp_path):
    return frozen_state(tmp_path)


@pytest.fixture
def backup(smogcast, state, tmp_path):
    outcome = smogcast("backup", tmp_path / "backup.zip", "--state-dir", state)
    assert outcome.code == 0, outcome.err
    return tmp_path / "backup.zip"


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.suffix != ".lock"}


def test_the_way_back_brings_the_store_the_alert_history_and_the_model(smogcast, state, backup, tmp_path):
    new = tmp_path / "new"
    assert smogcast("restore", backup, "--state-dir", new).code == 0
    assert sorted(path.name for path in new.iterdir()) == ["alerts.csv", "daemon.lock", "models", STORE_NAME]
    assert (new / "alerts.csv").read_bytes() == (state / "alerts.csv").read_bytes()
    assert ModelRegistry(new).serving_path().stem == FACTS["model"]
    assert ModelRegistry(new).verdict() == ModelRegistry(state).verdict()
    with Store(new) as store:
        assert_whole(store)


def test_a_restore_waits_for_the_daemon_to_stop_and_keeps_what_was_there(smogcast, state, backup):
    (state / "alerts.previous.csv").write_text("newer than the backup")
    with Store(state) as store:
        store.forget_before(LAST_HOUR)
        assert "already running" in smogcast("restore", backup, "--state-dir", state).err
    assert smogcast("restore", backup, "--state-dir", state).code == 0
    (aside,) = state.glob("before-restore-*")
    assert [path.parent for path in state.rglob("alerts.previous.csv")] == [aside]
    with Store(state) as restored, Store(aside) as displaced:
        assert_whole(restored)
        assert displaced.span() == (LAST_HOUR, LAST_HOUR)


def test_beside_a_writer_the_store_and_the_files_are_of_one_moment(smogcast, state, tmp_path):
    stop = threading.Event()

    def write(store):
        """As the alerts do: first the store, then the file."""
        for value in range(1, 900):
            store.add_air(air_rows([("NL90001", "NO2", LAST_HOUR, value)]), LAST_HOUR)
            with replacing(state / "alerts.csv") as draft:
                draft.write_text(str(value))
            written.set()
            if stop.wait(0.01):
                break

    with Store(state, durable=False) as store:
        written, writer = threading.Event(), threading.Thread(target=write, args=(store,))
        writer.start()
        written.wait(60)
        outcome = smogcast("backup", tmp_path / "backup.zip", "--state-dir", state)
        stop.set()
        writer.join()
    assert outcome.code == 0, outcome.err
    smogcast("restore", tmp_path / "backup.zip", "--state-dir", new := tmp_path / "new")
    with Store(new) as store:
        assert store.history(LAST_HOUR, LAST_HOUR).air[0, 0, 0] - int((new / "alerts.csv").read_text()) in (0, 1)


def test_a_backup_replaces_only_a_backup(smogcast, state, backup):
    assert smogcast("backup", backup, "--state-dir", state).code == 0
    before = contents(state)
    for name in (STORE_NAME, "alerts.csv"):
        assert smogcast("backup", state / name, "--state-dir", state).code == 2
    assert contents(state) == before
    assert backup.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("damage", ["cut", "zeroed inside", "no store"])
def test_a_damaged_backup_changes_nothing(smogcast, state, backup, damage):
    content, before = backup.read_bytes(), contents(state)
    if damage == "no store":
        with zipfile.ZipFile(backup, "w") as zipped:
            zipped.writestr(STORE_NAME, "text")
    else:
        backup.write_bytes(content[:9000] + (b"" if damage == "cut" else bytes(1000) + content[10000:]))
    outcome = smogcast("restore", backup, "--state-dir", state)
    assert (outcome.code, str(backup) in outcome.err, contents(state)) == (2, True, before)
