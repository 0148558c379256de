"""One scene at one size, on a server of its own: runs its steps and keeps what each one cost."""

import os
import resource
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

from bench.engine import process_memory
from harness import HttpError, Server, trawl_binary
from harness.probe import Json

REPEATS, REPEAT_SECONDS = 5, 0.05
SAMPLE_SECONDS = 0.002
BULK_DOCUMENTS = 2000
# A step's job is the size to one of these powers.
CONSTANT, LINEAR = 0, 1


@dataclass(frozen=True)
class Cost:
    job: int
    cpu_seconds: float
    peak_bytes: int  # Anonymous memory over that of the idle server.

    def least(self, other: "Cost") -> "Cost":
        return Cost(self.job, min(self.cpu_seconds, other.cpu_seconds),
                    min(self.peak_bytes, other.peak_bytes))


def precise_cpu_seconds(pid: int) -> float:
    """By the clock that clock_getcpuclockid gives. /proc counts only in ticks."""
    time.sleep(0.0005)  # A thread's time shows once it sleeps, which is a little after its reply.
    return time.clock_gettime(~pid << 3 | 2)


def run_measured(command: list[str | Path], output: BinaryIO, url: str) -> Cost:
    """Memory is sampled, as a child's own peak starts at that of the process it was forked from."""
    before, peak = resource.getrusage(resource.RUSAGE_CHILDREN), 0
    with tempfile.TemporaryFile() as errors:
        process = subprocess.Popen(command, stdout=output, stderr=errors,
                                   env={**os.environ, "TRAWL_URL": url})
        while process.poll() is None:
            with suppress(IndexError, ProcessLookupError):  # It has just ended.
                peak = max(peak, process_memory(process.pid, "RssAnon"))
            time.sleep(SAMPLE_SECONDS)
        if process.returncode:
            errors.seek(0)
            raise RuntimeError(f"{command} failed: {errors.read()[-2000:]!r}")
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return Cost(LINEAR, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, peak)


class Trial:
    def __init__(self, server: Server, folder: Path) -> None:
        self.server, self.client = server, server.client
        self.folder = folder  # Scratch space, where repositories and connectors are allowed.
        self.costs: dict[str, Cost] = {}
        self._idle_bytes = process_memory(server.pid, "RssAnon")

    def _peak_bytes(self) -> int:
        """The kernel keeps only the peak of all resident memory, so mapped files are taken off."""
        peak, files = (process_memory(self.server.pid, kind) for kind in ("VmHWM", "RssFile"))
        return peak - files - self._idle_bytes

    def _record(self, name: str, cost: Cost) -> None:
        self.costs[name] = cost.least(self.costs.get(name, cost))

    @contextmanager
    def step(self, name: str, job: int = LINEAR) -> Iterator[None]:
        """Of several steps with one name, the cheapest counts."""
        Path(f"/proc/{self.server.pid}/clear_refs").write_text("5")  # Resets the peak.
        before = precise_cpu_seconds(self.server.pid)
        try:
            yield
        except HttpError as error:
            error.add_note(f"In the step [{name}].")
            raise
        seconds = precise_cpu_seconds(self.server.pid) - before
        self._record(name, Cost(job, seconds, self._peak_bytes()))

    def send(self, request: str, body: Any = None) -> None:
        """`request` is a method and a path. An error would be cheap, so it ends the run."""
        method, path = request.split(" ")
        reply = self.client.request(method, path, body)
        failures = (b'"errors":true', b'"failures":[{', b'"error":{"')
        if reply.status >= 300 or any(failure in reply.body for failure in failures):
            raise HttpError(request[:200], reply)

    def once(self, name: str, request: str, body: Any = None, job: int = LINEAR) -> None:
        with self.step(name, job):
            self.send(request, body)

    def read(self, name: str, request: str, body: Any = None, job: int = LINEAR) -> None:
        """Repeats a request that changes nothing, so that background work does not count."""
        deadline = time.monotonic() + REPEAT_SECONDS
        for repeat in range(REPEATS):
            if repeat < 2 or time.monotonic() < deadline:
                self.once(name, request, body, job)

    def each(self, name: str, count: int, request: str,
             body: Callable[[int], Any] = lambda _: None) -> None:
        """A request for each number below `count`, which stands for the # in its path."""
        with self.step(name):
            for number in range(count):
                self.send(request.replace("#", str(number)), body(number))

    def search(self, name: str, body: Json, index: str = "a", job: int = LINEAR) -> None:
        self.read(name, f"POST /{index}/_search", body, job)

    def query(self, name: str, query: Json, index: str = "a", job: int = LINEAR) -> None:
        self.search(name, {"query": query, "_source": False}, index, job)

    def aggregate(self, name: str, aggregation: Json, index: str = "a") -> None:
        self.search(name, {"size": 0, "aggs": {"by": aggregation}}, index)

    def load(self, documents: Iterable[Json], index: str = "a") -> None:
        numbered = list(enumerate(documents))
        for first in range(0, len(numbered), BULK_DOCUMENTS):
            self.client.load(index, {str(number): document for number, document
                                     in numbered[first:first + BULK_DOCUMENTS]}, refresh=False)
        self.send(f"POST /{index}/_refresh")

    def read_every_report(self, index: str) -> None:
        """Each GET route that needs no name but an index's."""
        for route in self.client.get("/_routes")["routes"]:
            path = route["path"].replace("{index}", index)
            if "GET" in route["methods"] and "{" not in path:
                # The others need a body, or a feature that is off.
                if self.client.request("GET", path).status == 200:
                    self.read(f"GET {route['path']}", f"GET {path}")

    def restart(self, name: str = "restart", crash: bool = False) -> None:
        """Counts the new process up to the end of its recovery."""
        self.server.kill() if crash else self.server.stop()
        self.server.start()
        self.client.get("/_cluster/health", wait_for_status="yellow")
        self._record(name, Cost(LINEAR, precise_cpu_seconds(self.server.pid), self._peak_bytes()))

    def command(self, name: str, *arguments: str | Path, output: Path | None = None) -> None:
        """Adds the command's own cost to the server's, if that runs."""
        with self.step(name) if self.server.process else nullcontext():
            with open(output or os.devnull, "wb") as file:
                used = run_measured([trawl_binary(), *arguments], file, self.server.url)
        served = self.costs.get(name, Cost(LINEAR, 0, 0))
        self.costs[name] = Cost(LINEAR, served.cpu_seconds + used.cpu_seconds,
                                served.peak_bytes + used.peak_bytes)


@dataclass(frozen=True)
class Scene:
    """Grows one thing to a size, and takes steps that depend on it."""

    play: Callable[[Trial, int], None]
    size: int  # The smaller of the two.
    secure: bool


SCENES: dict[str, Scene] = {}


def scene(size: int, secure: bool = False) -> Callable[[Callable[[Trial, int], None]], None]:
    def register(play: Callable[[Trial, int], None]) -> None:
        SCENES[play.__name__] = Scene(play, size, secure)

    return register
