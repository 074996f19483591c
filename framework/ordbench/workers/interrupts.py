"""Holds back Ctrl-C and SIGTERM until a point where stopping is clean."""

from __future__ import annotations

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any


@contextmanager
def deferred_interrupts() -> Iterator[Callable[[], None]]:
    """Yield a function that raises once a signal has come. A second signal raises at once."""
    received: list[int] = []

    def check() -> None:
        if received:
            raise (
                KeyboardInterrupt if received[0] == signal.SIGINT else SystemExit(128 + received[0])
            )

    def note(number: int, _: Any) -> None:
        check()
        received.append(number)

    # What another program has set up stands: nohup ignores SIGHUP, and submitit handles SIGTERM.
    usual = (signal.SIG_DFL, signal.default_int_handler)
    previous = {
        number: signal.signal(number, note)
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
        if threading.current_thread() is threading.main_thread()
        and signal.getsignal(number) in usual
    }
    try:
        yield check
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
    check()
