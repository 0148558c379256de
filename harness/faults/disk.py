"""A disk that stops answering, for a server that is started with its `env`."""

import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class HangingDisk:
    def __init__(self, folder: Path) -> None:
        library, self._flag = folder / "hanging_disk.so", folder / "hangs"
        subprocess.run(["cc", "-Wall", "-Wextra", "-Werror", "-shared", "-fPIC", "-o", library,
                        Path(__file__).with_name("hanging_disk.c")], check=True)
        self.env = {"LD_PRELOAD": str(library), "DISK_HANGS": str(self._flag)}

    @contextmanager
    def hanging(self) -> Iterator[None]:
        self._flag.touch()
        try:
            yield
        finally:
            self._flag.unlink()
