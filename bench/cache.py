"""Generated data that is kept between runs."""

import hashlib
import inspect
import os
import pickle
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from harness.cache import cache_folder

__all__ = ["cache_folder", "cached"]

T = TypeVar("T")


def cached(function: Callable[..., T], *args: float) -> T:
    """The function's result, computed again only when its arguments or its file change."""
    source = Path(inspect.getfile(function))
    stem = "-".join([source.stem, function.__name__, *map(str, args)])
    path = cache_folder() / f"{stem}.{hashlib.sha256(source.read_bytes()).hexdigest()[:12]}.pickle"
    if path.exists():
        stored: T = pickle.loads(path.read_bytes())
        return stored
    result = function(*args)
    for stale in path.parent.glob(f"{stem}.{'?' * 12}.pickle"):
        stale.unlink()
    partial = path.with_suffix(f".{os.getpid()}")
    with partial.open("wb") as file:
        pickle.dump(result, file)
        os.fsync(file.fileno())  # Its write-back must not slow the engines' syncs.
    partial.replace(path)
    return result
