"""Waiting for a state, so that no test depends on the machine's speed."""

import time
from collections.abc import Callable
from typing import TypeVar

from harness.server import PATIENCE_SECONDS

T = TypeVar("T")


def until(condition: Callable[[], T]) -> T:
    """The first true result of `condition`."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"still false after {PATIENCE_SECONDS} s")
        time.sleep(0.005)
    return result
