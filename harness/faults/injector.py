"""The faults. A seed fixes their kinds, times and choices; whom a role names depends on the run."""

import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, contextmanager, suppress
from random import Random
from typing import Any, TypeVar

from harness.client import Client, HttpError
from harness.cluster import Node
from harness.etcd import Member
from harness.faults.network import Cut, Link, WiredCluster
from harness.waiting import until

Process = TypeVar("Process", Node, Member)

GAP_SECONDS = (0.2, 2.0)
BRIEF_SECONDS, LONG_SECONDS = (0.1, 1.0), (2.2, 4.5)  # Either side of a lease.
CUTS: Sequence[Cut] = ("stall", "deaf", "reset")
KINDS = ("kill node", "kill primary", "kill leader", "pause node", "pause primary", "pause leader",
         "stop node", "kill etcd", "pause etcd", "cut one-way", "cut two-way", "cut primary",
         "cut etcd", "cut all", "wipe node")


def deal(random: Random, count: int) -> list[str]:
    """From shuffled decks, so that even a short run has each kind."""
    decks = (random.sample(KINDS, len(KINDS)) for _ in range(count // len(KINDS) + 1))
    return [kind for deck in decks for kind in deck][:count]


def shards_of(state: Any) -> list[list[Any]]:
    return [routes for index in state["routing_table"]["indices"].values()
            for routes in index["shards"].values()]


class Injector:
    """The `survivor` is paused and cut off like any node, but its process never ends."""

    def __init__(self, cluster: WiredCluster, seed: int, say: Callable[[str], None],
                 survivor: Node | None = None) -> None:
        self.cluster, self.seed, self.say, self.survivor = cluster, seed, say, survivor
        self.counts: Counter[str] = Counter()
        self._busy: set[Node | Member] = set()
        self._state = cluster.state()

    def run(self, count: int) -> None:
        """Returns once all have been mended."""
        active: list[Future[None]] = []
        with ThreadPoolExecutor(count or 1) as pool:
            for number, kind in enumerate(deal(Random(self.seed), count)):
                random = Random(f"{self.seed}-{number}")
                time.sleep(random.uniform(*GAP_SECONDS))
                seconds = random.uniform(*random.choice((BRIEF_SECONDS, LONG_SECONDS)))
                if kind == "wipe node":  # Any other fault could leave it with the last good copy.
                    wait(active)
                for future in active:
                    if future.done():
                        future.result()
                for node in self._free(self.cluster.nodes):
                    node.check()
                what, fault = self._prepare(kind, random)
                self.say(f"{number + 1}: {kind}, {what}, for {seconds:.1f} s")
                self.counts[kind] += 1
                active.append(pool.submit(self._hold, fault, seconds))
        for future in active:
            future.result()

    @staticmethod
    def _hold(fault: AbstractContextManager[None], seconds: float) -> None:
        with fault:
            time.sleep(seconds)

    def _free(self, processes: Sequence[Process]) -> list[Process]:
        return [process for process in processes if process not in self._busy]

    def _latest_state(self) -> Any:
        for node in self._free(self.cluster.nodes):
            with suppress(OSError, HttpError), Client(node.port, timeout=0.3) as client:
                self._state = client.get("/_cluster/state")
                break
        return self._state

    def _in_role(self, role: str) -> list[Node]:
        if role == "leader":
            ids = [self._latest_state().get("master_node")]
        elif role == "primary":
            ids = [route["node"] for routes in shards_of(self._latest_state()) for route in routes
                   if route["primary"]]
        else:
            return self.cluster.nodes
        return [node for node in map(self.cluster.node, ids) if node]

    def _mortals(self) -> list[Node]:
        return [node for node in self.cluster.nodes if node is not self.survivor]

    def _prepare(self, kind: str, random: Random) -> tuple[str, AbstractContextManager[None]]:
        action, role = kind.split()
        if action == "cut":
            links, cut = self._links(role, random), random.choice(CUTS)
            names = " ".join(f"{caller}>{target}" for caller, target in links)
            return f"{cut} {names}", self.cluster.network.cut(links, cut)
        if action == "wipe":
            self.cluster.wait_for_green()
        process: Node | Member
        if role == "etcd":
            process = random.choice(until(lambda: self._free(self.cluster.etcd.members)))
        else:
            process = random.choice(until(lambda: self._free(self._in_role(role))))
            if process is self.survivor and action != "pause":
                process = random.choice(until(lambda: self._free(self._mortals())))
                self.counts[kind] -= 1
                self.counts[f"{action} node"] += 1
        self._busy.add(process)
        if action == "wipe" and isinstance(process, Node):
            self._wipe(process)
        return process.name, self._take_down(process, action)

    def _links(self, role: str, random: Random) -> list[Link]:
        cluster = self.cluster
        node = random.choice(self._in_role(role) or cluster.nodes)
        if role == "etcd":
            return cluster.links_to_etcd(node)
        if role == "all":
            return cluster.all_links(node)
        if role == "primary":
            return cluster.links_from(node) + cluster.links_to(node)
        link = random.choice(cluster.links_from(node))
        return [link] if role == "one-way" else [link, (link[1], link[0])]

    def _wipe(self, node: Node) -> None:
        """Once it is dead, it can no longer take the other copies out of sync."""
        node.kill()
        if all(any(route["state"] in ("STARTED", "RELOCATING") and route["node"] != node.id
                   for route in routes) for routes in shards_of(self._latest_state())):
            node.wipe()
        else:
            self.say(f"{node} keeps its disk, which has the last copy in sync")
            self.counts.update({"wipe node": -1, "kill node": 1})

    @contextmanager
    def _take_down(self, process: Node | Member, action: str) -> Iterator[None]:
        if action == "pause":
            process.pause()
        elif action == "stop" and isinstance(process, Node):
            process.stop()
        elif action == "kill":
            process.kill()
        yield
        if action == "pause":
            process.resume()
        else:
            process.start()
        self._busy.remove(process)
