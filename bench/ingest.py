"""Sending bulks: as fast as an engine takes them, or at a steady rate beside searches."""

import os
import time
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context

from bench.workload import Phase
from harness import Connection, encode_request
from harness.probe import Probe

CONNECTIONS = min(len(os.sched_getaffinity(0)), 8)


def encode_bulks(index: str, bulks: Sequence[bytes], refresh: bool = False) -> list[bytes]:
    headers = {"Content-Type": "application/x-ndjson"}
    path = f"/{index}/_bulk{'?refresh=true' if refresh else ''}"
    return [encode_request("POST", path, bulk, headers) for bulk in bulks]


def encode_phase(indices: Sequence[str], phase: Phase) -> list[bytes]:
    cuts = [len(phase.bulks) * at // len(indices) for at in range(len(indices) + 1)]
    return [request for index, first, end in zip(indices, cuts, cuts[1:])
            for request in encode_bulks(index, phase.bulks[first:end], phase.refreshes)]


def send_bulk(connection: Connection, request: bytes) -> None:
    while (reply := connection.exchange(request)).status == 429:
        time.sleep(0.05)
    if reply.status != 200 or b'"errors":false' not in reply.body[:100]:
        at = max(0, reply.body.find(b'"error"'))
        raise RuntimeError(f"a bulk failed with status {reply.status}: {reply.body[at:at + 500]!r}")


def send_all(port: int, requests: Sequence[bytes]) -> None:
    queue = iter(requests)

    def drain() -> None:
        connection = Connection(port)
        for request in queue:
            send_bulk(connection, request)
        connection.close()

    with ThreadPoolExecutor(CONNECTIONS) as pool:
        for sender in [pool.submit(drain) for _ in range(CONNECTIONS)]:
            sender.result()


def sleep_until(moment: float) -> float:
    """Returns how late it already is."""
    late = time.monotonic() - moment
    time.sleep(max(0, -late))
    return max(0, late)


def send_steadily(port: int, requests: Sequence[bytes], start: float, seconds: float) -> float:
    """Returns how long it took: more than `seconds` if the engine fell behind."""
    connection = Connection(port)
    for at, request in enumerate(requests):
        sleep_until(start + seconds * at / len(requests))
        send_bulk(connection, request)
    return max(seconds, time.monotonic() - start)


def search_during_bulks(port: int, bulks: Sequence[bytes], probes: Sequence[Probe],
                        seconds: float) -> tuple[list[float], float]:
    """Each search's latency, and the time that the bulks took.

    Both follow a timetable, and a search that a slow one holds up is charged for the wait.
    """
    requests = [probe.encoded for probe in probes]
    connection = Connection(port)
    latencies = []
    # A process, because a thread would make the searches wait for the interpreter's lock.
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        start = time.monotonic() + 1
        writer = pool.submit(send_steadily, port, bulks, start, seconds)
        for at, request in enumerate(requests):
            late = sleep_until(start + seconds * at / len(requests))
            reply = connection.exchange(request)
            if reply.status != 200:
                raise RuntimeError(f"a search under load failed: {reply.body[:500]!r}")
            latencies.append(late + reply.elapsed_ns / 1e9)
        connection.close()
        return latencies, writer.result()
