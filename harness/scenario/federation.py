"""Spreads a scenario's indices over three clusters, and checks each search across them against one
cluster that holds them all. Only the last bits of floats in aggregations may differ."""

import base64
import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from random import Random
from typing import Any

from harness.answers import SUM_TOLERANCE, Mismatch, expect_equal
from harness.client import Client, HttpError
from harness.cluster import Cluster, Node
from harness.probe import Json, Probe
from harness.remotes import add_remote
from harness.scenario.aggregations import EVERY_TERM
from harness.scenario.features import FEATURES
from harness.scenario.runner import Remote
from harness.scenario.script import MERGE, REFRESH, Scenario, Write
from harness.scenario.shrink import shrink, without
from harness.server import Server

LOCAL = ""
MODES = (True, False, None)
LAYOUTS = [[2, 1, 3, 1], [1, 1, 1], [3, 2, 2, 4, 1]]
INDEX_NAME = re.compile(r"random-\d+-\d+")
WRITES_IN_ONE_PIECE = 40  # The pieces of a larger bulk may reach a shard in either order.
# They tell where and when a search ran.
CIRCUMSTANCES = ("took", "_clusters", "num_reduce_phases", "_scroll_id", "pit_id")


@dataclass(frozen=True)
class Federation:
    clusters: dict[str, Client]  # By alias.
    whole: Client


@contextmanager
def start_federation() -> Iterator[Federation]:
    """One remote has two nodes, so that it fans out in its turn."""
    with ExitStack() as stack:
        local, whole = stack.enter_context(Server()), stack.enter_context(Server())
        east, west = stack.enter_context(Node("east", {})), stack.enter_context(Cluster(2))
        add_remote(local.client, "east", east.transport_port)
        add_remote(local.client, "west", west[0].transport_port, sniff=True)
        yield Federation({LOCAL: local.client, "east": east.client, "west": west.client},
                         whole.client)


def federated_scenario(seed: int, documents: int, reads: int, features: Sequence[str]) -> Scenario:
    return Scenario(seed, documents, reads, layout=LAYOUTS[seed % len(LAYOUTS)],
                    features=[FEATURES[name] for name in sorted({*features, "federation"})])


def without_nodes(value: Any) -> Any:
    """Explained hits and failures name theirs."""
    if isinstance(value, list):
        return [without_nodes(item) for item in value]
    if isinstance(value, dict):
        return {key: without_nodes(item) for key, item in value.items()
                if key not in ("_node", "node")}
    return value


def expect_same_page(path: str, actual: Json, expected: Json) -> None:
    if "responses" in expected:
        for at, pair in enumerate(zip(actual["responses"], expected["responses"], strict=True)):
            expect_same_page(f"{path}.responses[{at}]", *pair)
        return
    exact = [without(page, "aggregations", *CIRCUMSTANCES) for page in (actual, expected)]
    if exact[0] != exact[1]:
        expect_equal(path, without_nodes(exact[0]), without_nodes(exact[1]))
    expect_equal(f"{path}.aggregations", actual.get("aggregations"), expected.get("aggregations"),
                 SUM_TOLERANCE, near_zero=SUM_TOLERANCE, uncompared=frozenset())


def has_error_bound(page: bytes) -> bool:
    return bool(re.search(rb'"doc_count_error_upper_bound":[-1-9]', page))


class Comparison:
    """`counts` gains what was compared."""

    def __init__(self, federation: Federation, scenario: Scenario, counts: Counter[str]) -> None:
        self.federation, self.scenario, self.counts = federation, scenario, counts
        self.random, self.last_refusal = Random(scenario.seed), ""
        aliases = self.random.sample(list(federation.clusters), len(federation.clusters))
        self.homes = {index: aliases[at % len(aliases)] for at, index in enumerate(scenario.shards)}

    def holders(self, index: str) -> list[Client]:
        return [self.federation.clusters[self.homes[index]], self.federation.whole]

    def prefixed(self, text: str) -> str:
        return INDEX_NAME.sub(lambda name: f"{self.homes[name[0]]}:{name[0]}".lstrip(":"), text)

    def federated(self, body: Any) -> Any:
        def open_wrapper(members: Json) -> Json:
            if "wrapper" not in members:
                return members
            query = self.federated(json.loads(base64.b64decode(members["wrapper"]["query"])))
            return {"wrapper": {"query": base64.b64encode(json.dumps(query).encode()).decode()}}

        return json.loads(self.prefixed(json.dumps(body)), object_hook=open_wrapper)

    def across_clusters(self, probe: Probe, mode: bool | None) -> Probe:
        return replace(probe, index=self.prefixed(probe.index), body=self.federated(probe.body),
                       minimize_roundtrips=mode)

    def write(self, writes: list[Write]) -> None:
        for index in self.homes:
            own = [write for write in writes if write.index == index]
            for client in self.holders(index):
                for start in range(0, len(own), WRITES_IN_ONE_PIECE):
                    Remote(client).write(own[start:start + WRITES_IN_ONE_PIECE])

    def settle(self) -> None:
        """Leaves no merge that the two sides could make at different times."""
        for index in self.homes:
            for client in self.holders(index):
                for step in (REFRESH, MERGE, REFRESH):
                    Remote(client).maintain(index, step)

    def aimed(self, probe: Probe) -> Probe:
        """Now and then at only some of the clusters, at any slice, or with terms truncated."""
        if self.random.random() < 0.6:
            text = json.dumps(probe.body).replace(f'"shard_size": {EVERY_TERM}', '"shard_size": 3')
            probe = replace(probe, body=json.loads(text))
        if self.random.random() < 0.25:
            some = self.random.sample(list(self.homes), self.random.randint(1, 2))
            probe = replace(probe, index=",".join(some))
        if "slice" in probe.body:
            cut = {**probe.body["slice"], "id": self.random.randrange(probe.body["slice"]["max"])}
            probe = replace(probe, body={**probe.body, "slice": cut})
        return probe

    def answer(self, probe: Probe, client: Client) -> list[bytes] | int:
        """Its pages, or the status of a refusal."""
        try:
            return [reply.body for reply in probe.send(client)]
        except HttpError as error:
            self.last_refusal = str(error)
            return error.response.status

    def difference(self, probe: Probe, mode: bool | None,
                   expected: list[bytes] | int | None = None) -> str | None:
        expected = expected or self.answer(probe, self.federation.whole)
        actual = self.answer(self.across_clusters(probe, mode), self.federation.clusters[LOCAL])
        if isinstance(actual, int) or isinstance(expected, int):
            side = "the federation" if isinstance(actual, int) else "one cluster"
            return None if actual == expected else f"{side} refused: {self.last_refusal}"
        try:
            for at, (got, wanted) in enumerate(zip(actual, expected)):
                expect_same_page(f"page {at}", json.loads(got),
                                 json.loads(self.prefixed(wanted.decode())))
            expect_equal("pages", len(actual), len(expected))
        except Mismatch as mismatch:
            return str(mismatch)
        return None

    def count(self, probe: Probe, expected: list[bytes] | int) -> None:
        if isinstance(expected, int):
            self.counts["refused by one cluster too"] += 1
            return
        self.counts.update({
            "searches": 1, f"as {probe.kind}": 1, "with dfs": bool(probe.search_type),
            "with aggregations": "aggs" in probe.body, "with collapse": "collapse" in probe.body,
            "with truncated terms": has_error_bound(expected[0])})

    def check(self, probe: Probe) -> Iterator[str]:
        expected = self.answer(probe, self.federation.whole)
        self.count(probe, expected)
        for mode in MODES if probe.takes_mode else [None]:
            self.counts["answers compared"] += 1
            if first := self.difference(probe, mode, expected):
                smallest = shrink(probe, lambda less: bool(self.difference(less, mode)))
                url = f"127.0.0.1:{self.federation.clusters[LOCAL].port}"
                yield (f"seed {self.scenario.seed}, shards {list(self.scenario.shards.values())}\n"
                       f"  {self.difference(smallest, mode) or first}\n"
                       f"  {self.across_clusters(smallest, mode).curl(url)}")
                return

    def play(self) -> Iterator[str]:
        """Yields a report for each search that differs, while its indices are as it found them."""
        for index in self.homes:
            for client in self.holders(index):
                client.put(f"/{index}", self.scenario.definition(index))
        settled = False
        for step in self.scenario.steps():
            if isinstance(step, list):
                self.write(step)
                settled = False
            elif isinstance(step, Probe) and step.kind not in ("get", "mget"):
                if not settled:
                    self.settle()
                    settled = True
                yield from self.check(self.aimed(step))
        for index in self.homes:
            for client in self.holders(index):
                client.delete(f"/{index}")
