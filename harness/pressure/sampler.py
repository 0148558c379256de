"""Finds the peak of resident anonymous memory, from a process that a busy client cannot hold up."""

import os
import select
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Self

SAMPLE_SECONDS = 0.004


class MemorySampler:
    """Sets `peak_bytes`, of the process that had most, on leaving."""

    def __init__(self, pids: Sequence[int]) -> None:
        # A sanitizer's own allocator keeps several times what the server asks for.
        self.pids = [pid for pid in pids if "jemalloc" in Path(f"/proc/{pid}/maps").read_text()]
        self.peak_bytes = 0

    def __enter__(self) -> Self:
        self._process = subprocess.Popen([sys.executable, __file__, *map(str, self.pids)],
                                         stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        return self

    def __exit__(self, failure: object, *rest: object) -> None:
        printed, _ = self._process.communicate()
        if not failure:
            self.peak_bytes = int(printed)


def sample_until_input_ends(pids: Sequence[str]) -> int:
    files, peak = [os.open(f"/proc/{pid}/statm", os.O_RDONLY) for pid in pids], 0
    while not select.select([sys.stdin], [], [], SAMPLE_SECONDS)[0]:
        for file in files:
            _, resident, mapped, *_ = os.pread(file, 200, 0).split()
            peak = max(peak, int(resident) - int(mapped))
    return peak * os.sysconf("SC_PAGE_SIZE")


if __name__ == "__main__":
    print(sample_until_input_ends(sys.argv[1:]))
