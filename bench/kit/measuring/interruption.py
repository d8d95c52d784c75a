"""Lets a signal end a run gently: the engine hands over the cases that it has finished, and the run
saves and reports them."""

import signal
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager

# All that end a process by default, and that a person, a terminal or a job's limits would send.
_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT, signal.SIGUSR1,
            signal.SIGUSR2, signal.SIGALRM, signal.SIGXCPU)

_received: list[int] = []
_children: list[subprocess.Popen[str]] = []


def is_asked() -> bool:
    return bool(_received)


def _note(number: int, _: object) -> None:
    _received.append(number)
    for child in _children:
        child.terminate()


def catch_signals() -> None:
    for number in _SIGNALS:
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # As under nohup.
            signal.signal(number, _note)


def raise_on_signals() -> None:
    """Before there is anything to keep, each ends the run at once, but still cleans up."""
    for number in _SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, signal.default_int_handler)


@contextmanager
def put_off() -> Iterator[None]:
    """For importing numpy and its kin, which turn an interrupt into an error of their own."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, _SIGNALS)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


@contextmanager
def passed_to(child: subprocess.Popen[str]) -> Iterator[None]:
    _children.append(child)
    try:
        if is_asked():
            child.terminate()
        yield
    except KeyboardInterrupt:
        child.kill()
        raise
    finally:
        _children.remove(child)
