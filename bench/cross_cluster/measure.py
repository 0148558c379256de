"""Takes a local and a remote cluster of one engine through the cases."""

import math
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from random import Random

from bench.cross_cluster.cases import CASES, Case, Index
from bench.engine import Engine
from bench.ingest import encode_bulks, send_all
from bench.workload import phase
from harness import Response
from harness.link import Link
from harness.probe import Probe
from harness.remotes import add_remote, is_background, remove_remote

MODES = {"true": True, "false": False, "unset": None}
BULK_BYTES = 2_000_000
LEAST_ROUNDS, MOST_ROUNDS = 3, 15
SECONDS_A_MODE = 0.4


@dataclass(frozen=True)
class Sample:
    probe: Probe
    pages: list[Response]
    round_trips: int
    reply_bytes: int


Samples = dict[Case, dict[str, list[Sample]]]  # And by mode.
Bulks = dict[Index, list[bytes]]


def generate() -> Bulks:
    return {index: phase("", index.operations(), BULK_BYTES // index.document_bytes).bulks
            for index in dict.fromkeys(index for case in CASES for index in case.indices)}


class Pair:
    def __init__(self, local: Engine, remote: Engine) -> None:
        self.local, self.remote = local, remote

    def say(self, text: str) -> None:
        print(f"{time.strftime('%T')} {self.local.name}: {text}", file=sys.stderr, flush=True)

    def modes(self, case: Case) -> list[str]:
        """To OpenSearch, unset means true."""
        if case.kind != "search":
            return ["unset"]
        return ["true", "false"] if self.local.is_peer else ["unset", "true", "false"]

    def load(self, bulks: Bulks) -> None:
        self.say("loading")
        for index in bulks:
            engine = self.local if index.is_local else self.remote
            engine.create(index.name, index.definition)
            send_all(engine.client.port, encode_bulks(index.name, bulks[index]))
            engine.client.post(f"/{index.name}/_refresh")
        for engine in (self.local, self.remote):
            engine.client.post("/_forcemerge", max_num_segments=1)
            engine.client.post("/_refresh")

    @contextmanager
    def connected(self, alias: str, case: Case) -> Iterator[Link]:
        """Each link has an alias of its own, so that nothing learnt of another carries over."""
        with Link(self.remote.transport_port, case.round_trip_ms / 1000, case.megabits * 1e6,
                  is_background) as link:
            add_remote(self.local.client, alias, link.port)
            yield link
            remove_remote(self.local.client, alias)

    def warm_up(self, seconds: float) -> None:
        self.say("warming up")
        random, deadline = Random("warm-up"), time.monotonic() + seconds * self.local.warm_up_share
        light = [case for case in CASES if case.depth * case.document_bytes < 10**6]
        with self.connected("warm", replace(CASES[0], round_trip_ms=0, megabits=math.inf)):
            while time.monotonic() < deadline:
                case = random.choice(light)
                mode = MODES[random.choice(self.modes(case))]
                case.probe("warm", mode, random).send(self.local.client)
        for engine in (self.local, self.remote):
            engine.wait_until_quiet()

    def sample(self, link: Link, probe: Probe) -> Sample:
        with link.counting() as traffic:
            pages = probe.send(self.local.client)
        return Sample(probe, pages, traffic.round_trips, traffic.reply_bytes)

    def time_mode(self, case: Case, alias: str, mode: str) -> list[Sample]:
        """Each mode and engine gets the same searches, for as long as its time lasts."""
        random, samples = Random(repr(case)), list[Sample]()
        with self.connected(alias, case) as link:
            self.sample(link, case.probe(alias, MODES[mode], random))
            deadline = time.monotonic() + SECONDS_A_MODE
            while len(samples) < (LEAST_ROUNDS if time.monotonic() > deadline else MOST_ROUNDS):
                samples.append(self.sample(link, case.probe(alias, MODES[mode], random)))
        return samples

    def measure(self, bulks: Bulks, warm_up_seconds: float) -> Samples:
        self.load(bulks)
        self.warm_up(warm_up_seconds)
        self.say("timing")
        return {case: {mode: self.time_mode(case, f"far{number}", mode)
                       for mode in self.modes(case)} for number, case in enumerate(CASES)}
