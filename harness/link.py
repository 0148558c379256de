"""A long network link on loopback: a TCP proxy that delays, throttles, fails and counts.

Round trips are turns of direction, so they need no knowledge of the protocol. A request is one turn
deeper than the deepest reply that had reached its sender, and a reply is as deep as the last
request on its connection. Requests that go out side by side therefore count once.
"""

import asyncio
import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Literal, Self

from harness.etcd import free_port
from harness.loop import Loop

PACKET_SECONDS, LEAST_PACKET_BYTES, MOST_PACKET_BYTES = 0.001, 1460, 1 << 16
PACKETS_IN_FLIGHT = 512
QUEUE_SECONDS = 0.05  # What waits for a throttled link before its sender is held up.

# down: connections break, and new ones are refused. hung: nothing passes, and nothing breaks.
Failure = Literal["down", "hung"]


@dataclass
class Traffic:
    round_trips: int = 0  # The depth of the deepest reply that was delivered.
    deepest_request: int = 0
    connections: int = 0
    request_bytes: int = 0
    reply_bytes: int = 0
    allowed_round_trips: float = math.inf


@dataclass(frozen=True)
class Turn:
    """A depth, in the count that was under way when its request left."""

    traffic: Traffic = field(default_factory=Traffic)
    depth: int = 0


@dataclass(frozen=True)
class Packet:
    data: bytes  # Empty at the end of the stream.
    arrival: float
    turn: Turn


class Lane:
    """One direction of the link, which all connections share."""

    def __init__(self, bits_per_second: float) -> None:
        self.bytes_per_second, self._free_at = bits_per_second / 8, 0.0
        self.packet_bytes = int(min(max(self.bytes_per_second * PACKET_SECONDS, LEAST_PACKET_BYTES),
                                    MOST_PACKET_BYTES))

    def transmit(self, size: int, earliest: float) -> float:
        """When the last byte has left."""
        self._free_at = max(self._free_at, time.monotonic()) + size / self.bytes_per_second
        return max(self._free_at, earliest)


async def sleep_until(moment: float) -> None:
    if (seconds := moment - time.monotonic()) > 0:
        await asyncio.sleep(seconds)


class Circuit:
    """One connection."""

    def __init__(self, link: "Link", reader: asyncio.StreamReader,
                 writer: asyncio.StreamWriter) -> None:
        self.link, self.reader, self.writers = link, reader, [writer]
        self.usable_at = time.monotonic() + link.round_trip_seconds  # After TCP's handshake.
        self.turn = Turn()

    async def run(self) -> None:
        try:
            replies, target = await asyncio.open_connection("127.0.0.1", self.link.target_port)
            self.writers.append(target)
            outward: asyncio.Queue[Packet] = asyncio.Queue(PACKETS_IN_FLIGHT)
            inward: asyncio.Queue[Packet] = asyncio.Queue(PACKETS_IN_FLIGHT)
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(self._take(self.reader, outward, is_reply=False))
                tasks.create_task(self._take(replies, inward, is_reply=True))
                tasks.create_task(self._deliver_requests(outward, target))
                tasks.create_task(self._deliver_replies(inward, self.writers[0]))
        except* OSError:
            pass
        finally:
            for writer in self.writers:
                writer.transport.abort()

    async def _take(self, reader: asyncio.StreamReader, queue: asyncio.Queue[Packet],
                    is_reply: bool) -> None:
        link, data = self.link, b"start"
        while data:
            data = b""
            with suppress(OSError):
                data = await reader.read(link.lanes[is_reply].packet_bytes)
            turn = self.turn if is_reply else link.turn_of_request(data)
            sent = link.lanes[is_reply].transmit(len(data), self.usable_at)
            await queue.put(Packet(data, sent + link.round_trip_seconds / 2, turn))
            await sleep_until(sent - QUEUE_SECONDS)

    async def _arrive(self, queue: asyncio.Queue[Packet]) -> Packet:
        packet = await queue.get()
        await sleep_until(packet.arrival)
        await self.link.until(lambda: not self.link.failure)
        return packet

    async def _deliver_requests(self, queue: asyncio.Queue[Packet],
                                writer: asyncio.StreamWriter) -> None:
        while (packet := await self._arrive(queue)).data:
            self.turn, traffic = packet.turn, packet.turn.traffic
            traffic.deepest_request = max(traffic.deepest_request, self.turn.depth)
            traffic.request_bytes += len(packet.data)
            writer.write(packet.data)
            await writer.drain()
        writer.close()

    async def _deliver_replies(self, queue: asyncio.Queue[Packet],
                               writer: asyncio.StreamWriter) -> None:
        while (packet := await self._arrive(queue)).data:
            traffic, depth = packet.turn.traffic, packet.turn.depth
            await self.link.until(lambda: depth <= traffic.allowed_round_trips)
            traffic.round_trips = max(traffic.round_trips, depth)
            passed = self.link.take_until_failure(len(packet.data)) if depth else len(packet.data)
            traffic.reply_bytes += len(packet.data)
            writer.write(packet.data[:passed])
            await self.link.until(lambda: not self.link.failure)
            writer.write(packet.data[passed:])
            await writer.drain()
        writer.close()
        await writer.wait_closed()


class Link:
    """Leads from `port` to `target_port`. A request that `is_background` is carried uncounted."""

    def __init__(self, target_port: int, round_trip_seconds: float = 0,
                 bits_per_second: float = math.inf,
                 is_background: Callable[[bytes], bool] = lambda _: False) -> None:
        self.port, self.target_port = free_port(), target_port
        self.round_trip_seconds = round_trip_seconds
        self.lanes = Lane(bits_per_second), Lane(bits_per_second)
        self.failure: Failure | None = None
        self._is_background = is_background
        self._traffic = Traffic()
        self._coming: tuple[Failure, int] | None = None  # And the bytes of replies before it.
        self._circuits: set[asyncio.Task[None]] = set()
        self._listener: asyncio.Server | None = None
        self._changed = asyncio.Event()
        self._loop = Loop()
        self._loop.call(self._mend())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._loop.call(self._end())
        self._loop.close()

    @contextmanager
    def counting(self, allowed_round_trips: float = math.inf) -> Iterator[Traffic]:
        """Deeper replies are held back until the block ends. So whatever finishes inside it needed
        no more, however slow the machine, and a late clean-up cannot add to the count."""
        self._traffic = traffic = Traffic(allowed_round_trips=allowed_round_trips)
        try:
            yield traffic
        finally:
            self._loop.call(self._release(traffic))

    @contextmanager
    def failing(self, failure: Failure, after_reply_bytes: int = 0) -> Iterator[None]:
        self._loop.call(self._plan(failure, after_reply_bytes))
        try:
            yield
        finally:
            self._loop.call(self._mend())

    # The rest runs on the loop.

    def turn_of_request(self, data: bytes) -> Turn:
        if self._is_background(data):
            return Turn()
        return Turn(self._traffic, self._traffic.round_trips + 1)

    def take_until_failure(self, size: int) -> int:
        """How many of these bytes of a reply still pass."""
        if self._coming:
            failure, left = self._coming
            self._coming = failure, left - size
            if left <= size:
                self._fail(failure)
                return left
        return size

    async def until(self, condition: Callable[[], bool]) -> None:
        while not condition():
            await self._changed.wait()

    def _announce(self) -> None:
        self._changed.set()
        self._changed.clear()

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        if self.failure == "down":
            return writer.transport.abort()
        self._traffic.connections += 1
        self._circuits.add(task := asyncio.create_task(Circuit(self, reader, writer).run()))
        task.add_done_callback(self._circuits.remove)
        task.add_done_callback(lambda _: writer.transport.abort())  # Even if it never began.

    def _fail(self, failure: Failure) -> None:
        self.failure, self._coming = failure, None
        if failure == "down" and self._listener:
            self._listener.close()
            self._listener = None
            for circuit in self._circuits:
                circuit.cancel()

    async def _plan(self, failure: Failure, after_reply_bytes: int) -> None:
        if after_reply_bytes:
            self._coming = failure, after_reply_bytes
        else:
            self._fail(failure)

    async def _mend(self) -> None:
        self.failure = self._coming = None
        if not self._listener:
            self._listener = await asyncio.start_server(self._accept, "127.0.0.1", self.port)
        self._announce()

    async def _release(self, traffic: Traffic) -> None:
        traffic.allowed_round_trips = math.inf
        self._traffic = Traffic()
        self._announce()

    async def _end(self) -> None:
        self._fail("down")
        await asyncio.gather(*self._circuits, return_exceptions=True)
