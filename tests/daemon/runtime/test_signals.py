import signal
import threading

import pytest

from smogcast_daemon.runtime.signals import STOPS, caught_signals
from tests.support.daemon_process import PATIENCE_SECONDS

CAUGHT = (*STOPS, signal.SIGHUP)


@pytest.fixture
def signals():
    before = {number: signal.getsignal(number) for number in CAUGHT}
    with caught_signals(*CAUGHT) as reader:
        yield reader
    for number, handler in before.items():
        signal.signal(number, handler)


@pytest.mark.parametrize("number", CAUGHT)
def test_a_signal_that_reaches_another_thread_wakes_the_main_one(signals, number):
    threading.Timer(0.05, lambda: signal.pthread_kill(threading.get_ident(), number)).start()
    signals.settimeout(PATIENCE_SECONDS)
    assert signals.recv(1) == bytes([number])
