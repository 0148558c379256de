"""A cluster whose nodes reach each other and etcd through loopback proxies that can fail."""

import asyncio
import base64
import re
from collections.abc import Callable, Coroutine, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any, Literal

from harness.cluster import Cluster, Node
from harness.etcd import Etcd, free_port
from harness.loop import Loop

Link = tuple[str, str]  # The names of the caller and of the one that it calls.
# stall: bytes wait until the cut ends, and then arrive even if their sender has given up.
# deaf: calls arrive, but their replies wait. reset: connections break, old and new.
# forge: the proxy itself answers that a run of the log has arrived, which breaks replication.
Cut = Literal["stall", "deaf", "reset", "forge"]

ENVELOPE = re.compile(rb"\r\ntrawl-call: *(\S+)", re.IGNORECASE)
LENGTH = re.compile(rb"\r\ncontent-length: *(\d+)", re.IGNORECASE)
EMPTY_REPLY = (b"HTTP/1.1 200 OK\r\nContent-Type: application/x-trawl-reply\r\n"
               b"Content-Length: 0\r\n\r\n")
CHUNK_BYTES = 1 << 16
BROKEN = (OSError, asyncio.IncompleteReadError)


def read_envelope(head: bytes) -> tuple[str, str]:
    """The sender's id and the action. See src/node/transport/protocol.h."""
    header = ENVELOPE.search(head)
    assert header, head
    rest, fields = base64.b64decode(header[1])[1:], []
    for _ in range(5):  # Each is shorter than 128 bytes, so its length takes one.
        fields.append(rest[1:1 + rest[0]].decode())
        rest = rest[1 + rest[0]:]
    return fields[1], fields[4]


class Relay:
    """One connection. With no caller, it carries calls between nodes, which name theirs."""

    def __init__(self, network: "Network", link: Link, reader: asyncio.StreamReader,
                 writer: asyncio.StreamWriter) -> None:
        self.network, self.link, self.reader, self.writers = network, link, reader, [writer]
        self.reads_calls = not link[0]

    def reset(self) -> None:
        for writer in self.writers:
            writer.transport.abort()

    async def run(self, port: int) -> None:
        with suppress(*BROKEN):
            replies, target = await asyncio.open_connection("127.0.0.1", port)
            self.writers.append(target)
            await asyncio.gather(
                self._carry(self._next_request, target, {"stall"}),
                self._carry(lambda: replies.read(CHUNK_BYTES), self.writers[0], {"stall", "deaf"}))
        self.reset()

    async def _next_request(self) -> bytes:
        if not self.reads_calls:
            return await self.reader.read(CHUNK_BYTES)
        while True:
            head = await self.reader.readuntil(b"\r\n\r\n")
            sender, action = read_envelope(head)
            if not self.link[0]:
                self.link = self.network.name_of(sender), self.link[1]
            length = LENGTH.search(head)
            body = await self.reader.readexactly(int(length[1]) if length else 0)
            if action != "copy/ship" or "forge" not in self.network.cuts_of(self.link):
                return head + body
            self.writers[0].write(EMPTY_REPLY)

    async def _carry(self, read: Callable[[], Coroutine[Any, Any, bytes]],
                     writer: asyncio.StreamWriter, held_by: set[Cut]) -> None:
        with suppress(*BROKEN):
            while data := await read():
                await self.network.until_free(self.link, held_by)
                if "reset" in self.network.cuts_of(self.link) or writer.is_closing():
                    self.reset()
                    return
                writer.write(data)
                await writer.drain()
        await self.network.until_free(self.link, held_by)
        writer.close()


class Network:
    """Runs on a thread of its own. `name_of` gives the name of a node's id."""

    def __init__(self, name_of: Callable[[str], str]) -> None:
        self.name_of = name_of
        self._cuts: list[tuple[Link, Cut]] = []
        self._relays: set[Relay] = set()
        self._servers: list[asyncio.Server] = []
        self._mended = asyncio.Event()
        self._loop = Loop()

    def proxy(self, link: Link, port: int) -> int:
        """A new port that leads to `port`."""
        async def serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
            self._relays.add(relay := Relay(self, link, reader, writer))
            await relay.run(port)
            self._relays.remove(relay)

        own_port = free_port()
        self._servers.append(self._loop.call(asyncio.start_server(serve, "127.0.0.1", own_port)))
        return own_port

    @contextmanager
    def cut(self, links: Iterable[Link], kind: Cut) -> Iterator[None]:
        """Cuts may overlap."""
        cuts = [(link, kind) for link in links]
        self._loop.call(self._add(cuts))
        try:
            yield
        finally:
            self._loop.call(self._remove(cuts))

    def cuts_of(self, link: Link) -> set[Cut]:
        return {kind for cut_link, kind in self._cuts if cut_link == link}

    async def until_free(self, link: Link, kinds: set[Cut]) -> None:
        while self.cuts_of(link) & kinds:
            await self._mended.wait()

    def close(self) -> None:
        self._loop.call(self._end())
        self._loop.close()

    async def _add(self, cuts: list[tuple[Link, Cut]]) -> None:
        self._cuts += cuts
        for relay in self._relays:
            if (relay.link, "reset") in cuts:
                relay.reset()

    async def _remove(self, cuts: list[tuple[Link, Cut]]) -> None:
        for cut in cuts:
            self._cuts.remove(cut)
        self._mended.set()
        self._mended.clear()

    async def _end(self) -> None:
        for server in self._servers:
            server.close()
        await self._remove(list(self._cuts))
        while self._relays:
            for relay in self._relays:
                relay.reset()
            await asyncio.sleep(0.001)


class WiredCluster(Cluster):
    """Clients still reach the nodes directly."""

    def __init__(self, nodes: int = 3, *, etcd: int | Etcd = 1,
                 settings: Mapping[str, object] | None = None) -> None:
        super().__init__(nodes, etcd=etcd, settings=settings)
        self.network = Network(lambda node_id: str(self.node(node_id)))
        self._closing.callback(self.network.close)

    def add(self, settings: Mapping[str, object] | None = None, *, start: bool = True) -> Node:
        node = super().add(settings, start=False)
        ports = [self.network.proxy((node.name, member.name), member.port)
                 for member in self.etcd.members]
        node.settings |= {
            "etcd.endpoints": ",".join(f"http://127.0.0.1:{port}" for port in ports),
            "transport.publish_port": self.network.proxy(("", node.name), node.transport_port)}
        if start:
            node.start()
        return node

    def links_from(self, node: Node) -> list[Link]:
        return [(node.name, other.name) for other in self.nodes if other is not node]

    def links_to(self, node: Node) -> list[Link]:
        return [(target, caller) for caller, target in self.links_from(node)]

    def links_to_etcd(self, node: Node) -> list[Link]:
        return [(node.name, member.name) for member in self.etcd.members]

    def all_links(self, node: Node) -> list[Link]:
        return self.links_from(node) + self.links_to(node) + self.links_to_etcd(node)
