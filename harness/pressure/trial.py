"""Sends bursts of demands to nodes that have a memory limit, and watches their memory."""

import os
import random
import threading
import time
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from harness import Client, Server, until
from harness.pressure.demands import Demand, Demands, expect
from harness.pressure.sampler import MemorySampler

ALLOWED_SHARE = 1.25  # Of the limit, for resident anonymous memory.
ROUNDS_PER_CHECK = 25
GAUGES = ("request", "inflight_requests", "indexing")


@dataclass
class Outcome:
    answered: Counter[str] = field(default_factory=Counter)
    refused: Counter[str] = field(default_factory=Counter)
    documents_written: int = 0
    peak_bytes: int = 0  # Of the node that had most. It stays 0 under a sanitizer.
    cpu_seconds: float = 0
    seconds: float = 0


def cpu_seconds(servers: Sequence[Server]) -> float:
    """Of the servers and of this process."""
    stats = [Path(f"/proc/{s.pid}/stat").read_text().rpartition(")")[2].split() for s in servers]
    ticks = sum(int(stat[11]) + int(stat[12]) for stat in stats)
    return time.process_time() + ticks / os.sysconf("SC_CLK_TCK")


def held_bytes(client: Client) -> dict[str, int]:
    """What the budgets of all nodes hold, but for memory that no request or write has caused."""
    held = Counter[str]()
    for node in client.get("/_nodes/stats/breaker,indexing_pressure")["nodes"].values():
        used = {name: row["estimated_size_in_bytes"] for name, row in node["breakers"].items()}
        held.update({name: used[name] for name in GAUGES})
        held["parent"] += used["parent"] - used["unattributed"]
        held["pressure"] += node["indexing_pressure"]["memory"]["current"]["all_in_bytes"]
    return dict(held)


def await_idle(client: Client) -> None:
    try:
        until(lambda: not any(held_bytes(client).values()))
    except TimeoutError:
        expect(held_bytes(client), "all 0", "what the idle breakers hold")


class Trial:
    """`cores` paces the bursts to that much CPU, for the servers and the client together."""

    def __init__(self, servers: Sequence[Server], limit: int, seed: int, cores: float) -> None:
        self.servers, self.cores = servers, cores
        self.rng = random.Random(seed)
        self.demands = Demands(limit)
        self.outcome = Outcome()
        self._lock = threading.Lock()

    def run(self, seconds: float) -> Outcome:
        """Raises if a reply is wrong, or if the breakers do not return to their idle values."""
        client = self.servers[0].client
        with MemorySampler([server.pid for server in self.servers]) as sampler:
            self.demands.load(client)
            await_idle(client)
            self._send_bursts(client, seconds)
            await_idle(client)
        self.outcome.peak_bytes = sampler.peak_bytes
        return self.outcome

    def _send_bursts(self, client: Client, seconds: float) -> None:
        demands, outcome = self.demands, self.outcome
        burst = [demands.fetch] * 2 + [demands.pairs] * 3 + [demands.buckets, demands.tokens]
        burst += [demands.bulk] * 7
        started, cpu_before, rounds = time.monotonic(), cpu_seconds(self.servers), 0
        with ThreadPoolExecutor(len(burst)) as pool:
            while time.monotonic() - started < seconds:
                self.rng.shuffle(burst)
                running = [pool.submit(self._send, demand, self.rng.random()) for demand in burst]
                while not all(future.done() for future in running):
                    self._send(demands.small, self.rng.random())
                    client.get("/_cluster/health")
                    time.sleep(0.02)
                for future in running:
                    future.result()
                rounds += 1
                if rounds % ROUNDS_PER_CHECK == 0:
                    outcome.documents_written += demands.check_writes(client)
                outcome.cpu_seconds = cpu_seconds(self.servers) - cpu_before
                due = started + min(outcome.cpu_seconds / self.cores, seconds)
                time.sleep(max(due - time.monotonic(), 0))
        outcome.seconds = time.monotonic() - started
        outcome.documents_written += demands.check_writes(client)

    def _send(self, demand: Demand, seed: float) -> None:
        rng = random.Random(seed)
        with rng.choice(self.servers).connect() as client:
            counter = self.outcome.answered if demand(client, rng) else self.outcome.refused
        with self._lock:
            counter[demand.__name__] += 1
