"""Takes one engine through the benchmark, keeping its figures and its answers."""

import re
import statistics
import sys
import time
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from random import Random

from bench.cache import cached
from bench.engine import Answers, Engine, peak_memory
from bench.ingest import encode_bulks, encode_phase, search_during_bulks, send_all
from bench.page_cache import evict
from bench.throughput import CLIENTS, replies_a_second
from bench.workload import Alone, Phase, SteadyLoad, Workload
from harness import HttpError, Response
from harness.probe import Probe

WARM_UP_SHARE = 0.25  # Of each phase's bulks,
WARM_UP_BULKS = 20  # but at least this many of the first phase's.
WARM_UP_ROUNDS = 5
WARM_UP_SHAPES = 30  # Fewer share this many shapes' time, since the paths they share need it.
MIN_SAMPLES, MAX_SAMPLES = 11, 300
STEADY_BULK_SIZE = 500
STEADY_SEARCHES_A_SECOND = 100
CROWD_REQUESTS = 20_000


@dataclass(frozen=True)
class Options:
    scale: float
    shapes: re.Pattern[str]
    warm_up_seconds: float
    timing_seconds: float
    steady_seconds: float
    steady_rate: int


@dataclass(frozen=True)
class Figure:
    value: float
    unit: str  # "s", "B" or "/s". Only for the last is more better.


@dataclass
class Samples:
    """One query shape on one engine."""

    seconds: list[float] = field(default_factory=list)
    answers: Answers = field(default_factory=list)
    refusal: str | None = None


@dataclass
class Results:
    figures: dict[str, Figure] = field(default_factory=dict)
    shapes: dict[str, Samples] = field(default_factory=dict)


def chosen_shapes(workload: Workload, options: Options) -> list[str]:
    return [name for name in workload.shapes if options.shapes.search(f"{workload.name}/{name}")]


class Run:
    """Given the `earlier` engine's results, times exactly the requests that it was timed on."""

    def __init__(self, engine: Engine, options: Options, earlier: Results | None) -> None:
        self.engine = engine
        self.options = options
        self.earlier = earlier
        self.results = Results()
        self.cold_reads: list[int] = []  # Bytes, for each request.

    def say(self, text: str) -> None:
        print(f"{time.strftime('%T')} {self.engine.name}: {text}", file=sys.stderr, flush=True)

    def record(self, name: str, value: float, unit: str) -> None:
        self.results.figures[name] = Figure(value, unit)

    def probe(self, workload: Workload, shape: str, random: Random) -> Probe:
        return workload.probe(shape, random, self.engine.is_peer)

    def measure(self, workloads: list[Workload]) -> Results:
        # Memory is measured before a larger heap would inflate it.
        least = min(workload.peer_heap_gigabytes for workload in workloads)
        first = [workload for workload in workloads if workload.peer_heap_gigabytes == least]
        self.engine.use_heap(least)
        started = time.perf_counter()
        self.engine.start()
        elapsed = time.perf_counter() - started
        self.say(f"processes {self.engine.pids} on {self.engine.url}")
        self.engine.wait_until_quiet()
        state = "with data" if self.engine.client.get("/_all") else "empty"
        self.record(f"start-up, {state}", elapsed, "s")
        self.record(f"memory idle, {state}", self.engine.memory_bytes("VmRSS"), "B")
        shapes = sum(len(chosen_shapes(workload, self.options)) for workload in workloads)
        warm_up = self.options.warm_up_seconds * max(1, WARM_UP_SHAPES / shapes)
        for workload in first:
            self.load_once(workload)
            self.query(workload, warm_up * self.engine.warm_up_share)
        self.record("memory loaded, resident", self.engine.memory_bytes("VmRSS"), "B")
        self.record("memory loaded, without mapped files", self.engine.memory_bytes("RssAnon"), "B")
        self.record("memory peak, resident", self.engine.memory_bytes("VmHWM"), "B")
        for workload in first:
            if workload.steady_load and self.options.steady_seconds:
                self.search_in_a_crowd(workload, workload.steady_load)
                self.search_under_load(workload, workload.steady_load)
        for workload in workloads:
            if workload.peer_heap_gigabytes > least:
                self.engine.use_heap(workload.peer_heap_gigabytes)
                self.load_once(workload)
                self.query(workload, warm_up * self.engine.warm_up_share)
        return self.results

    def load_once(self, workload: Workload) -> None:
        loaded = self.engine.folder / f"{workload.name}.loaded"
        if not loaded.exists():
            self.remove_indices(workload)
            self.load(workload)
            loaded.touch()

    def remove_indices(self, workload: Workload) -> None:
        for index in set(workload.indices) & set(self.engine.client.get("/_aliases")):
            self.engine.client.delete(f"/{index}")

    def warm_up_ingest(self, workload: Workload, phases: list[Phase]) -> None:
        client, indices = self.engine.client, workload.indices[:WARM_UP_BULKS]
        for index in indices:
            self.engine.create(index, workload.definition)
        for phase in phases:
            # Later phases change documents, so all of those must be there.
            count = max(WARM_UP_BULKS, int(len(phase.bulks) * WARM_UP_SHARE))
            bulks = phase.bulks if len(phases) > 1 else phase.bulks[:count]
            send_all(client.port, encode_phase(indices, replace(phase, bulks=bulks)))
            client.post(f"/{workload.target}/_refresh")
        self.remove_indices(workload)
        self.engine.wait_until_quiet()

    def write(self, workload: Workload, phases: list[Phase]) -> None:
        engine, name = self.engine, workload.name
        for phase in phases:
            requests = encode_phase(workload.indices, phase)
            started = time.perf_counter()
            send_all(engine.client.port, requests)
            engine.client.post(f"/{workload.target}/_refresh")
            rate = phase.operations / (time.perf_counter() - started)
            self.record(f"ingest {name}, {phase.name}", rate, "/s")
        engine.settle(workload.target, workload.rests)

    def load(self, workload: Workload) -> None:
        engine, name = self.engine, workload.name
        phases = cached(workload.phases, self.options.scale)
        if engine.nodes > 1:
            phases = [phase.routed() for phase in phases]
        self.say(f"loading {name}")
        for pipeline, body in workload.pipelines.items():
            engine.client.put(f"/_ingest/pipeline/{pipeline}", body)
        self.warm_up_ingest(workload, phases)
        disk_before, cpu_before = engine.disk_bytes(), engine.cpu_seconds()
        started = time.perf_counter()
        for index in workload.indices:
            engine.create(index, workload.definition)
        if (count := workload.index_count) > 1:
            self.record(f"create {name}", count / (time.perf_counter() - started), "/s")
        if workload.steady_load:
            peak = peak_memory(engine.pids, lambda: self.write(workload, phases))
            self.record(f"memory peak in loading {name}, without mapped files", peak, "B")
        else:
            self.write(workload, phases)
        self.record(f"ingest {name}, CPU with merges", engine.cpu_seconds() - cpu_before, "s")
        disk = engine.disk_bytes() - disk_before
        self.record(f"disk {name}", disk, "B")
        if points := workload.points_per_document * sum(phase.operations for phase in phases):
            self.record(f"disk {name}, per data point", disk / points, "B")

    def query(self, workload: Workload, warm_up_seconds: float) -> None:
        shapes = [shape for shape in chosen_shapes(workload, self.options)
                  if not (self.engine.is_peer and isinstance(workload.shapes[shape], Alone))]
        self.say(f"querying {workload.name}")
        for shape in set(shapes) & set(workload.memory_shapes):
            self.weigh_shape(workload, shape)
        # In rounds, so that a JIT compiler has seen every shape before any is timed.
        random = Random("warm-up")
        for shape in shapes * WARM_UP_ROUNDS:
            deadline = time.monotonic() + warm_up_seconds / WARM_UP_ROUNDS
            while time.monotonic() < deadline:
                with suppress(HttpError):  # The timing reports a refusal.
                    self.probe(workload, shape, random).send(self.engine.client)
        self.engine.wait_until_quiet()
        for shape in shapes:
            samples = self.results.shapes[f"{workload.name}/{shape}"] = Samples()
            try:
                self.time_shape(workload, shape, samples)
            except HttpError as error:
                samples.refusal = str(error)
        if workload.is_cold and self.cold_reads:
            if not (read := statistics.median(self.cold_reads)):
                raise SystemExit(f"{self.engine.data} stays in memory, so nothing is cold")
            self.record(f"read from disk by a request to {workload.name}", read, "B")

    def weigh_shape(self, workload: Workload, shape: str) -> None:
        before, random = self.engine.heap_bytes(), Random("memory")
        for _ in range(MIN_SAMPLES):
            self.probe(workload, shape, random).send(self.engine.client)
        self.record(f"memory added by {workload.name}/{shape}",
                    max(0, self.engine.heap_bytes() - before), "B")

    def send_cold(self, probe: Probe, folders: list[Path]) -> list[Response]:
        engine = self.engine
        for folder in folders:
            evict(engine.pids, folder)
        before = engine.bytes_read()
        replies = probe.send(engine.client)
        self.cold_reads.append(engine.bytes_read() - before)
        return replies

    def time_shape(self, workload: Workload, shape: str, samples: Samples) -> None:
        client, name = self.engine.client, f"{workload.name}/{shape}"
        earlier = self.earlier.shapes.get(name) if self.earlier else None
        count = len(earlier.seconds) if earlier else 0
        random = Random(name)
        probes = [self.probe(workload, shape, random) for _ in range(count or MAX_SAMPLES)]
        folders = self.engine.index_folders(workload.name) if workload.is_cold else []
        deadline = time.monotonic() + self.options.timing_seconds
        for probe in probes:
            replies = self.send_cold(probe, folders) if workload.is_cold else probe.send(client)
            samples.seconds.append(sum(reply.elapsed_ns for reply in replies) / 1e9)
            samples.answers.append((probe, replies))
            if not count and len(samples.seconds) >= MIN_SAMPLES and time.monotonic() > deadline:
                break
        self.engine.check_answers(samples.answers)
        if workload.unique_field:
            # Scores cannot say which hits belong on a page here, so ask again in a fixed order.
            for at, (probe, _) in enumerate(samples.answers):
                if probe.kind == "search" and "sort" not in probe.body:
                    ordered = replace(probe, body={**probe.body, "sort": [workload.unique_field]})
                    samples.answers[at] = ordered, ordered.send(client)

    def search_in_a_crowd(self, workload: Workload, load: SteadyLoad) -> None:
        self.say(f"searching {workload.name} with {CLIENTS} clients")
        seconds = max(1, round(self.options.steady_seconds))
        for seed in ("crowd warm-up", "crowd"):
            random = Random(seed)
            requests = [workload.probe(random.choice(load.shapes), random).encoded
                        for _ in range(CROWD_REQUESTS)]
            rate = replies_a_second(self.engine.url, requests, seconds)
        self.record(f"searches of {workload.name} by {CLIENTS} clients", rate, "/s")

    def search_under_load(self, workload: Workload, load: SteadyLoad) -> None:
        seconds, rate = self.options.steady_seconds, self.options.steady_rate
        self.say(f"searching {workload.name} beside {rate} writes a second")
        phase = load.bulks(int(rate * seconds), STEADY_BULK_SIZE)
        random = Random("steady")
        probes = [workload.probe(random.choice(load.shapes), random)
                  for _ in range(int(STEADY_SEARCHES_A_SECOND * seconds))]
        latencies, took = search_during_bulks(
            self.engine.client.port, encode_bulks(workload.name, phase.bulks), probes, seconds)
        cuts = statistics.quantiles(latencies, n=100, method="inclusive")
        self.record(f"under load {workload.name}, search p50", cuts[49], "s")
        self.record(f"under load {workload.name}, search p99", cuts[98], "s")
        self.record(f"under load {workload.name}, writes kept up", phase.operations / took, "/s")
