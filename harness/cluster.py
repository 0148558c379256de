"""Trawl nodes and their etcd on free loopback ports."""

import shutil
import signal
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, suppress
from typing import Any, Self

from harness.client import Client, HttpError
from harness.etcd import Etcd, free_port
from harness.server import Server
from harness.waiting import until

# So that where copies go does not depend on how full this machine's disk is.
LAX_WATERMARKS = {"cluster.routing.allocation.disk.watermark.low": "2mb",
                  "cluster.routing.allocation.disk.watermark.high": "1mb"}


class Node(Server):
    """Keeps its ports over restarts, so connections to it come back by themselves."""

    def __init__(self, name: str, settings: Mapping[str, object]) -> None:
        self.name, self.transport_port, self.paused = name, free_port(), False
        settings = {"node.name": name, "transport.port": self.transport_port,
                    **LAX_WATERMARKS, **settings}
        port = int(str(settings.pop("http.port", None) or free_port()))
        super().__init__("--port", str(port), settings=settings)
        self.client.port = port

    def __repr__(self) -> str:
        return self.name

    @property
    def id(self) -> str:
        """Changes with `wipe`."""
        return (self.data / "node").read_text()

    @property
    def running(self) -> bool:
        return self.process is not None and not self.paused

    def pause(self) -> None:
        assert self.process, "the node is not running"
        self.process.send_signal(signal.SIGSTOP)
        self.paused = True

    def resume(self) -> None:
        if self.process:
            self.process.send_signal(signal.SIGCONT)
        self.paused = False

    def stop(self) -> None:
        self.resume()
        super().stop()

    def kill(self) -> None:
        super().kill()
        self.paused = False

    def wipe(self) -> None:
        """Kills it and empties its disk; `start` then brings up a stranger of the same name."""
        if self.process:
            self.kill()
        shutil.rmtree(self.data)


class Cluster:
    """`settings` go to every node. For settings of one node, start with fewer and `add` it.

    `etcd` is a number of members, or an Etcd that the caller starts and closes.
    """

    node_type = Node

    def __init__(self, nodes: int = 3, *, etcd: int | Etcd = 1,
                 settings: Mapping[str, object] | None = None) -> None:
        self.settings = dict(settings or {})
        self.nodes: list[Node] = []
        self._size, self._owns_etcd = nodes, isinstance(etcd, int)
        self.etcd = Etcd(etcd) if isinstance(etcd, int) else etcd
        self._closing = ExitStack()

    def __enter__(self) -> Self:
        try:
            if self._owns_etcd:
                self._closing.enter_context(self.etcd)
            for _ in range(self._size):
                self.add()
            self.wait_for_green()
        except BaseException:
            self.close()
            raise
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __iter__(self) -> Iterator[Node]:
        return iter(self.nodes)

    def __getitem__(self, number: int) -> Node:
        return self.nodes[number]

    @property
    def running(self) -> list[Node]:
        return [node for node in self.nodes if node.running]

    @property
    def client(self) -> Client:
        """That of the first running node."""
        return self.running[0].client

    def add(self, settings: Mapping[str, object] | None = None, *, start: bool = True) -> Node:
        node = self.node_type(f"node{len(self.nodes)}",
                              {**self.etcd.settings, **self.settings, **(settings or {})})
        self.nodes.append(node)
        self._closing.callback(node.close)
        if start:
            node.start()
        return node

    def others(self, *excluded: Node) -> list[Node]:
        return [node for node in self.running if node not in excluded]

    def node(self, node_id: str | None) -> Node | None:
        for node in self.nodes:
            with suppress(FileNotFoundError):  # It is new, or being wiped.
                if node.id == node_id:
                    return node
        return None

    def state(self) -> Any:
        return self.client.get("/_cluster/state")

    def leader(self) -> Node:
        """Waits until a running node leads."""
        return until(lambda: self._if_running(self.state().get("master_node")))[0]

    def routes(self, index: str, shard: int = 0) -> list[Any]:
        """The shard's entries in the routing table."""
        return list(self.state()["routing_table"]["indices"][index]["shards"][str(shard)])

    def primary(self, index: str, shard: int = 0) -> Node:
        """Waits until a running node has the shard's primary."""
        return until(lambda: self._holders(index, shard, primary=True))[0]

    def replicas(self, index: str, shard: int = 0) -> list[Node]:
        """The running nodes that have a started replica now."""
        return self._holders(index, shard, primary=False)

    def wait_for(self, status: str, index: str = "") -> None:
        """Until each running node sees just the running nodes, that health or better, and no move
        or handover, whether under way or about to be.
        """
        accepted = ("green", "yellow", "red")[:("green", "yellow", "red").index(status) + 1]
        seen: list[Any] = [None]

        def settled(node: Node) -> bool:
            node.check()
            try:
                seen[0] = health = node.client.get(f"/_cluster/health/{index}".rstrip("/"),
                                                   wait_for_no_relocating_shards=True, timeout="1s")
            except HttpError as error:
                seen[0] = error
                return False
            return bool(health["status"] in accepted
                        and health["number_of_nodes"] == len(self.running)
                        and not health["initializing_shards"])

        try:
            until(lambda: all(settled(node) for node in self.running))
        except TimeoutError:
            raise TimeoutError(f"not {status}: {seen[0]}\n{self.logs()}") from None

    def wait_for_green(self, index: str = "") -> None:
        self.wait_for("green", index)

    def logs(self, characters: int = 4000) -> str:
        return "\n".join(f"--- {node}\n{node.log[-characters:]}" for node in self.nodes)

    def check(self) -> None:
        """Raises ServerError if a node has died unasked or a sanitizer has spoken."""
        for node in self.nodes:
            node.check()

    def close(self) -> None:
        """Stops the nodes, which must exit cleanly, and then etcd."""
        self._closing.close()

    def _if_running(self, *ids: str | None) -> list[Node]:
        return [node for node in map(self.node, ids) if node and node.running]

    def _holders(self, index: str, shard: int, primary: bool) -> list[Node]:
        return self._if_running(*(
            route["node"] for route in self.routes(index, shard)
            if route["primary"] == primary and route["state"] in ("STARTED", "RELOCATING")))
