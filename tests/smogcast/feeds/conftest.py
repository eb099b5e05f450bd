import pytest

from tests.support.feeding import Clock, history_around_now
from tests.support.stand_in import StandIn


@pytest.fixture(scope="session")
def history():
    return history_around_now(6)


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def stand_in(history, clock):
    with StandIn(history, clock) as serving:
        yield serving
    assert serving.violations == []
