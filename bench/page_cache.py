"""Takes the files of a running process out of memory, as a shortage of memory would."""

import ctypes
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

SYS_PROCESS_MADVISE = 440  # The same on every architecture.
MADV_PAGEOUT = 21
CAP_SYS_NICE = 23


def may_evict() -> bool:
    """Whether this process may have another's pages unmapped."""
    capabilities = Path("/proc/self/status").read_text().partition("CapEff:")[2].split()[0]
    return bool(int(capabilities, 16) >> CAP_SYS_NICE & 1)


def page_out(pid: int, folder: Path) -> None:
    libc, process = ctypes.CDLL(None, use_errno=True), os.pidfd_open(pid)
    try:
        for line in Path(f"/proc/{pid}/maps").read_text().splitlines():
            if f" {folder}/" in line:
                start, end = (int(address, 16) for address in line.split()[0].split("-"))
                span = (ctypes.c_size_t * 2)(start, end - start)
                if libc.syscall(SYS_PROCESS_MADVISE, process, span, 1, MADV_PAGEOUT, 0) < 0:
                    raise OSError(ctypes.get_errno(), f"cannot page out {line}")
    finally:
        os.close(process)


def evict(pids: Sequence[int], folder: Path) -> None:
    """The kernel drops only pages that are clean and that no process has mapped."""
    for pid in pids:
        page_out(pid, folder.resolve())
    for path in folder.rglob("*"):
        with suppress(FileNotFoundError, IsADirectoryError), path.open("rb") as file:
            os.fdatasync(file.fileno())
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
