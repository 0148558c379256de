"""Measures a first sync against an unchanged one for each source, and the memory of a long one."""

import argparse
import signal
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial

from bench.report import machine
from bench.syncing.files import measure_bucket, measure_folder
from bench.syncing.rows import measure_database, measure_memory
from bench.syncing.timing import Row
from harness.cache import cache_folder
from harness.databases import DATABASES

PARTS: dict[str, Callable[[float], Iterator[Row]]] = {
    "dir": measure_folder,
    "s3": measure_bucket,
    **{name: partial(measure_database, name) for name in DATABASES},
    "memory": measure_memory,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/connectors", description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="of the data; the limits are for 1")
    parser.add_argument("--source", nargs="+", choices=PARTS, default=list(PARTS))
    arguments = parser.parse_args()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))  # So that the servers are stopped.
    tempfile.tempdir = str(cache_folder())  # For its disk.
    passed = True
    for part in arguments.source:
        for name, value, is_within in PARTS[part](arguments.scale):
            label = f"{part}: {name}"
            print(f"{label:<68}{value:>9}{'' if is_within else '  MISSES THE LIMIT'}", flush=True)
            passed &= is_within
    print(machine())
    sys.exit(not passed)


if __name__ == "__main__":
    main()
