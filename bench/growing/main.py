"""Runs each operation at a size and at ten times that size, and fails if its CPU time or memory
grows clearly faster than its job. See docs/benchmarks.md."""

import argparse
import importlib
import pkgutil
import re
import signal
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from bench.cache import cache_folder
from bench.growing import scenes
from bench.growing.trial import SCENES, Cost, Scene, Trial
from bench.report import amount
from harness import Server
from harness.secure import SecureServer

GROWTH = 10
# The larger size pays for a logarithm, and for outgrowing the processor's caches. So CPU time fails
# only once it is nearer to the next power of the size than to the job's.
CPU_ALLOWANCE, MEMORY_ALLOWANCE = GROWTH ** 0.5, 2.0
# Smaller costs are mostly noise, and count as these.
LEAST_CPU_SECONDS, LEAST_BYTES = 0.0002, 2_000_000
ATTEMPTS = 3


@dataclass(frozen=True)
class Row:
    name: str
    size: int
    small: Cost
    large: Cost

    @property
    def cpu_growth(self) -> float:
        return self.large.cpu_seconds / max(self.small.cpu_seconds, LEAST_CPU_SECONDS)

    @property
    def memory_growth(self) -> float:
        return self.large.peak_bytes / max(self.small.peak_bytes, LEAST_BYTES)

    @property
    def excess(self) -> float:
        """Above 1 fails. The server holds the whole scene, so memory may always follow that."""
        return float(max(self.cpu_growth / GROWTH ** self.small.job / CPU_ALLOWANCE,
                         self.memory_growth / GROWTH / MEMORY_ALLOWANCE))

    def cells(self) -> list[str]:
        return [self.name, f"{self.size:,}", f"{GROWTH ** self.small.job}",
                amount(self.large.cpu_seconds, "s"), f"{self.cpu_growth:.1f}",
                amount(max(0, self.large.peak_bytes), "B"), f"{self.memory_growth:.1f}",
                "TOO STEEP" if self.excess > 1 else ""]


def play(scene: Scene, size: int) -> dict[str, Cost]:
    with tempfile.TemporaryDirectory(dir=cache_folder()) as name:
        folder = Path(name) / "scratch"
        folder.mkdir()
        settings = {"path.repo": folder, "connectors.allowed_paths": folder,
                    "cluster.max_shards_per_node": 100_000}
        kind = SecureServer if scene.secure else Server
        with kind(data=Path(name) / "data", settings=settings) as server:
            trial = Trial(server, folder)
            scene.play(trial, size)
            return trial.costs


def measure(name: str, scale: float, attempts: int) -> list[Row]:
    """Noise only adds, so a scene that fails is played again and each step's least cost counts."""
    scene, size = SCENES[name], max(1, int(SCENES[name].size * scale))
    rows: dict[str, Row] = {}
    for _ in range(attempts):
        small, large = play(scene, size), play(scene, size * GROWTH)
        for step in small:
            earlier = rows.get(step) or Row(f"{name}: {step}", size, small[step], large[step])
            rows[step] = Row(earlier.name, size, small[step].least(earlier.small),
                             large[step].least(earlier.large))
        if all(row.excess <= 1 for row in rows.values()):
            break
    return list(rows.values())


def table(rows: list[Row]) -> str:
    lines = [["Scene: step", "n", "Job grows", "CPU at 10n", "Grows", "Memory at 10n", "Grows", ""],
             *(row.cells() for row in rows)]
    first, *rest = [max(map(len, column)) for column in zip(*lines)]
    return "\n".join("  ".join([name.ljust(first), *map(str.rjust, cells, rest)]).rstrip()
                     for name, *cells in lines)


def main() -> int:
    parser = argparse.ArgumentParser(prog="bench/growth", description=__doc__)
    add = parser.add_argument
    add("scenes", nargs="?", default="", metavar="REGEX", help="only the scenes that match")
    add("--scale", type=float, default=1.0, help="multiplies every size (default 1)")
    add("--rows", type=int, default=25, help="how many of the steepest to print (default 25)")
    add("--attempts", type=int, default=ATTEMPTS, choices=range(1, 10), metavar="N",
        help=f"for a scene that fails (default {ATTEMPTS})")
    arguments = parser.parse_args()
    for module in pkgutil.iter_modules(scenes.__path__):
        importlib.import_module(f"{scenes.__name__}.{module.name}")
    if not (names := [name for name in SCENES if re.search(arguments.scenes, name)]):
        parser.error(f"no scene matches; there are {', '.join(SCENES)}")

    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))  # So that the server is stopped.
    rows: list[Row] = []
    for name in names:
        started = time.monotonic()
        rows += measure(name, arguments.scale, arguments.attempts)
        print(f"{name}: {time.monotonic() - started:.1f} s", file=sys.stderr, flush=True)
    rows.sort(key=lambda row: -row.excess)
    steep = sum(row.excess > 1 for row in rows)
    print(table(rows[:max(steep, arguments.rows)]))
    print(f"\n{steep} of {len(rows)} steps in {len(names)} scenes grow faster than their job.")
    return 1 if steep else 0


if __name__ == "__main__":
    sys.exit(main())
