"""What a process holds, and whether that grows over a run."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import median
from typing import NamedTuple


class Sample(NamedTuple):
    megabytes: float  # Resident and anonymous.
    descriptors: float
    threads: float
    mappings: float


# Growth must pass both. Shards move between nodes and segments merge, so no gauge stands still.
ALLOWED_SHARE = 0.1
ALLOWED_STEP = Sample(megabytes=4, descriptors=10, threads=6, mappings=30)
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
            for start, end in zip(edges, edges[1:])]


def trends(samples: Sequence[Sample]) -> Iterator[str]:
    """The gauges that grew. The first quarter is left out, since pools and caches fill in it."""
    if len(samples) < QUARTERS:
        yield f"{len(samples)} samples are too few to judge"
        return
    _, early, _, late = quarters(samples)
    for name, before, after, step in zip(Sample._fields, early, late, ALLOWED_STEP):
        if after - before > max(step, ALLOWED_SHARE * before):
            yield f"{name} rose from {before:.0f} to {after:.0f}"
