"""What a process holds, and whether that grows over a run."""

import os
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from math import sqrt
from pathlib import Path
from statistics import median
from typing import NamedTuple


class Sample(NamedTuple):
    megabytes: float  # Resident and anonymous.
    descriptors: float
    threads: float
    mappings: float

    def __str__(self) -> str:
        return ", ".join(f"{value:.0f} {name}" for name, value in zip(self._fields, self))


# Growth must pass each of these. Shards move and pools follow the faults, so no gauge stands still.
ALLOWED_SHARE = 0.1
ALLOWED_STEP = Sample(megabytes=4, descriptors=10, threads=6, mappings=30)
ALLOWED_ERRORS = 3  # Standard errors.
QUARTERS = 4


def take_sample(pid: int) -> Sample:
    process = Path(f"/proc/{pid}")
    status = dict(re.findall(r"(\w+):\s+(\d+)", (process / "status").read_text()))
    return Sample(int(status["RssAnon"]) / 1024, len(os.listdir(process / "fd")),
                  int(status["Threads"]), (process / "maps").read_bytes().count(b"\n"))


def quarters(samples: Sequence[Sample]) -> list[Sample]:
    """The medians of each quarter of the run."""
    edges = [len(samples) * number // QUARTERS for number in range(QUARTERS + 1)]
    return [Sample._make(median(values) for values in zip(*samples[start:end]))
            for start, end in pairwise(edges)]


def standard_error(values: Sequence[float]) -> float:
    """Of the difference between two quarters' medians. Steps from one sample to the next show the
    noise, which a trend hardly adds to."""
    deviation = median(abs(after - before) for before, after in pairwise(values)) / 0.954
    return 1.253 * deviation * sqrt(2 * QUARTERS / len(values))


def trends(samples: Sequence[Sample]) -> Iterator[str]:
    """The gauges that grew. The first quarter is left out, since pools and caches fill in it."""
    if len(samples) < QUARTERS:
        yield f"{len(samples)} samples are too few to judge"
        return
    _, early, _, late = quarters(samples)
    for name, values, before, after, step in zip(Sample._fields, zip(*samples), early, late,
                                                 ALLOWED_STEP):
        if after - before > max(step, ALLOWED_SHARE * before,
                                ALLOWED_ERRORS * standard_error(values)):
            yield f"{name} rose from {before:.0f} to {after:.0f}"


def leftovers(fresh: Sample, idle: Sample) -> list[str]:
    """What an idle and empty node holds beyond what it started with. The allocator keeps memory
    and mappings for itself, so only the trends judge those."""
    return [f"{getattr(idle, name)} {name}, from {getattr(fresh, name)}"
            for name in ("descriptors", "threads")
            if getattr(idle, name) - getattr(fresh, name) > getattr(ALLOWED_STEP, name)]
