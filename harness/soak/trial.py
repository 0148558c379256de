"""One run of the soak test. Each round is judged and forgotten, so an hour costs what one does."""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from harness.client import Client
from harness.faults.checker import Violation, violation
from harness.faults.injector import KINDS, Injector
from harness.faults.load import Load
from harness.faults.network import WiredCluster
from harness.faults.trial import INDICES, check_load, create_indices, save_evidence
from harness.pressure.demands import expect
from harness.pressure.sampler import MemorySampler
from harness.pressure.trial import ALLOWED_SHARE, await_idle
from harness.soak.chores import WEIGHTS, Chores, create_data, tidy
from harness.soak.gauges import Sample, leftovers, take_sample, trends
from harness.waiting import until

LOAD_PAUSE_SECONDS = 0.2
CALM_SECONDS = 15  # Of each round, in which long chores can succeed.
IDLE_SECONDS = 70  # Nodes keep an unused connection for a minute.


def open_contexts(client: Client) -> int:
    nodes = client.get("/_nodes/stats/indices/search")["nodes"].values()
    return sum(node["indices"]["search"]["open_contexts"] for node in nodes)


class Soak:
    """The first node lives through the whole run."""

    def __init__(self, cluster: WiredCluster, seed: int, evidence: Path,
                 say: Callable[[str], None]) -> None:
        self.cluster, self.seed, self.evidence, self.say = cluster, seed, evidence, say
        self.survivor, self.chores = cluster[0], Chores(cluster, seed)
        self.samples: dict[str, list[Sample]] = {node.name: [] for node in cluster}
        self.faults, self.acknowledged = Counter[str](), Counter[str]()
        self.fresh = self.idle = take_sample(self.survivor.pid)
        self.rounds, self.peak_bytes = 0, 0
        self.violations: list[Violation] = []

    def run(self, seconds: float, limit: int, repository: str) -> None:
        create_data(self.cluster, repository)
        create_indices(self.cluster)
        deadline = time.monotonic() + seconds
        with MemorySampler([self.survivor.pid]) as sampler:
            while time.monotonic() < deadline:
                self._play_round()
                self._sample()
        self.peak_bytes = sampler.peak_bytes
        self.violations += [*self.chores.violations, *self._judge(limit)]

    def await_release(self) -> None:
        """Raises unless abandoned contexts expire, and empty nodes let go of all else."""
        client = self.cluster.client
        with suppress(TimeoutError):
            until(lambda: not open_contexts(client))
        expect(open_contexts(client), 0, "the number of open contexts")
        client.delete("/_data_stream/journal")
        client.delete_all_indices()
        await_idle(client)
        time.sleep(IDLE_SECONDS)
        self.idle = take_sample(self.survivor.pid)
        expect(leftovers(self.fresh, self.idle), [], "what the idle survivor has kept")

    def _play_round(self) -> None:
        self.rounds += 1
        cluster, seed, prefix = self.cluster, self.seed * 10_000 + self.rounds, f"r{self.rounds}-"
        injector = Injector(cluster, seed, self.say, self.survivor)
        load = Load(cluster, list(INDICES), seed, pause=LOAD_PAUSE_SECONDS, prefix=prefix)
        broken = len(self.violations), len(self.chores.violations)
        folder = self.evidence / f"round{self.rounds}"
        try:
            with load, self.chores:
                injector.run(len(KINDS))
                time.sleep(CALM_SECONDS)
            tidy(cluster.client)
            cluster.wait_for_green()
            self._delete_earlier_rounds(prefix)
            self.violations += check_load(load)
        except BaseException:
            save_evidence(load, folder)
            raise
        if found := self.violations[broken[0]:] + self.chores.violations[broken[1]:]:
            self.say(f"FAILED: {found[0].rule}\n{found[0].evidence}")
            save_evidence(load, folder)
        self.faults += injector.counts
        self.acknowledged.update(operation.kind for operation in load.history
                                 if operation.outcome == "acknowledged")

    def _delete_earlier_rounds(self, prefix: str) -> None:
        client, names = self.cluster.client, ",".join(INDICES)
        earlier = {"bool": {"must_not": {"prefix": {"token": prefix}}}}

        def deleted() -> bool:
            client.request("POST", f"/{names}/_refresh")
            reply = client.request("POST", f"/{names}/_delete_by_query", {"query": earlier})
            return reply.status == 200 and not reply.json["total"]

        until(deleted)

    def _sample(self) -> None:
        self.cluster.check()
        for node in self.cluster:
            self.samples[node.name].append(sample := take_sample(node.pid))
            self.say(f"round {self.rounds}, {node}: {sample}")

    def _judge(self, limit: int) -> Iterator[Violation]:
        for name, samples in self.samples.items():
            for trend in trends(samples):
                yield violation("a gauge is not flat", f"{name}: {trend}")
        if self.peak_bytes > ALLOWED_SHARE * limit:
            yield violation("memory passed the limit", f"{self.peak_bytes} bytes")
        done = self.chores.done + self.acknowledged
        for name in (*(chore.__name__ for chore in WEIGHTS), "index", "update", "delete", "get"):
            if done[name] < self.rounds:
                yield violation("too few operations succeeded", f"{name}: {done[name]}")
