"""Measures what eight huge searches at once cost a node's memory, and its small searches."""

import argparse
import hashlib
import math
import signal
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor, wait
from contextlib import contextmanager
from multiprocessing import get_context
from random import Random

from bench.cache import cache_folder
from bench.engine import process_memory
from bench.ingest import encode_bulks, search_during_bulks, send_all, sleep_until
from bench.report import amount, machine
from bench.workload import Zipf, match, phase
from harness import Client, Server
from harness.cluster import Cluster
from harness.probe import Probe
from harness.streaming import Download

SEARCHES = 8
DOCUMENTS, DOCUMENT_BYTES, SHARDS = 500, 250_000, 3
INDICES_AT_SCALE_1 = 4
SLOW_BYTES_A_SECOND = 5e6
SMALL_DOCUMENTS, SMALL_SEARCHES_A_SECOND = 50_000, 200
WORDS = Zipf([f"word{rank}" for rank in range(5000)])
GROWTH_LIMIT, LATENCY_LIMIT = 64e6, 3
SAMPLE_SECONDS = 0.01

Row = tuple[str, str, bool]  # A name, a figure, and whether that is within its limit.


def source(number: int) -> bytes:
    stamp = hashlib.sha256(b"%d" % number).hexdigest().encode()
    return b'{"n":%d,"text":"%s"}' % (number, stamp * (DOCUMENT_BYTES // len(stamp)))


def index_name(number: int) -> str:
    return f"large-{number:04}"


def load(client: Client, indices: int) -> None:
    """All large indices but the first are its clones, which costs next to nothing."""
    first = index_name(0)
    client.create(first, {"n": {"type": "long"}, "text": {"type": "object", "enabled": False}},
                  number_of_shards=SHARDS, number_of_replicas=0,
                  max_result_window=DOCUMENTS * indices)
    client.create("small", {"text": {"type": "text"}}, number_of_shards=SHARDS,
                  number_of_replicas=0)
    random = Random(1)
    large = (f'{{"index":{{"_id":"{n}"}}}}\n{source(n).decode()}\n' for n in range(DOCUMENTS))
    small = (f'{{"index":{{}}}}\n{{"text":"{" ".join(WORDS.many(random, 20))}"}}\n'
             for _ in range(SMALL_DOCUMENTS))
    send_all(client.port, [*encode_bulks(first, phase(first, large, 20).bulks),
                           *encode_bulks("small", phase("small", small).bulks)])
    client.post("/_refresh")
    client.put(f"/{first}/_block/write")
    for number in range(1, indices):
        client.post(f"/{first}/_clone/{index_name(number)}")
    client.post("/_flush")


def expected_pieces(indices: int) -> Iterator[bytes]:
    """A reply from its first hit on. Hits alternate between indices, shards and nodes."""
    for number in range(DOCUMENTS):
        text = source(number)
        for index in range(indices):
            yield (b'%s{"_index":"%s","_id":"%d","_score":null,"_source":'
                   % (b"," if number or index else b"", index_name(index).encode(), number))
            yield text
            yield b',"sort":[%d]}' % number
    yield b"]}}"


def download(port: int, indices: int, is_slow: Callable[[], bool] = lambda: False,
             leave_at: float = math.inf) -> int:
    """Compares each byte with the right one, and returns their number."""
    body = {"size": DOCUMENTS * indices, "sort": "n", "track_total_hits": True}
    with Download(port, "/large-*/_search", body) as search:
        reply, head = search.reply, b""
        while not head.endswith(b'"hits":[') and (byte := reply.read(1)):
            head += byte
        if reply.status != 200 or b'"value":%d,' % (DOCUMENTS * indices) not in head:
            raise SystemExit(f"a large search gave {reply.status}: {head[:500]!r}")
        received, started = len(head), time.monotonic()
        room = bytearray()
        for piece in expected_pieces(indices):
            if len(piece) >= DOCUMENT_BYTES // 2 and len(piece) != len(room):
                room = bytearray(len(piece))
            actual = room if len(piece) == len(room) else bytearray(len(piece))
            if reply.readinto(actual) != len(piece) or actual != piece:
                raise SystemExit(f"a large reply is wrong from about byte {received} on")
            received += len(piece)
            if time.monotonic() > leave_at:
                return received
            if is_slow():
                sleep_until(started + received / SLOW_BYTES_A_SECOND)
        if reply.read():
            raise SystemExit("a large reply goes on after its end")
        return received


def download_slowly(port: int, indices: int, leave_at: float) -> int:
    return download(port, indices, lambda: True, leave_at)


def measure_memory(nodes: Sequence[Server], indices: int) -> Iterator[Row]:
    def anonymous() -> list[int]:
        return [process_memory(node.pid, "RssAnon") for node in nodes]

    port = nodes[0].port
    before = peaks = anonymous()
    started = time.monotonic()
    with ProcessPoolExecutor(SEARCHES - 1, get_context("fork")) as pool, \
            ThreadPoolExecutor(1) as thread:
        fast = [pool.submit(download, port, indices) for _ in range(SEARCHES - 1)]
        slow = thread.submit(download, port, indices, lambda: not all(f.done() for f in fast))
        while wait([*fast, slow], SAMPLE_SECONDS).not_done:
            peaks = [max(pair) for pair in zip(peaks, anonymous(), strict=True)]
    size = min(search.result() for search in (*fast, slow))
    yield f"{SEARCHES} right replies, each of", amount(size, "B"), True
    yield "time for all", amount(time.monotonic() - started, "s"), True
    for number, (peak, idle) in enumerate(zip(peaks, before, strict=True)):
        yield (f"growth of anonymous memory, {'data node' if number else 'coordinator'}",
               amount(max(peak - idle, 1), "B"), peak - idle < GROWTH_LIMIT)


def small_p99(port: int, seconds: float) -> float:
    random = Random(2)
    probes = [Probe("search", "small", {"query": match("text", " ".join(WORDS.many(random, 2)))})
              for _ in range(int(seconds * SMALL_SEARCHES_A_SECOND))]
    return statistics.quantiles(search_during_bulks(port, [], probes, seconds)[0], n=100)[98]


def measure_latency(port: int, indices: int, seconds: float) -> Iterator[Row]:
    small_p99(port, 1)
    idle = small_p99(port, seconds)
    with ProcessPoolExecutor(SEARCHES, get_context("fork")) as pool:
        leave_at = time.monotonic() + seconds + 3
        readers = [pool.submit(download_slowly, port, indices, leave_at) for _ in range(SEARCHES)]
        busy = small_p99(port, seconds)
        if any(reader.done() for reader in readers):
            raise SystemExit("a large search ended before the small ones did")
    rate = sum(reader.result() for reader in readers) / (seconds + 3)
    yield "p99 of small searches, idle", amount(idle, "s"), True
    yield f"the same beside {amount(rate, 'B')} a second of large ones", amount(busy, "s"), True
    yield "times that of idle", f"{busy / idle:.2f}", busy / idle <= LATENCY_LIMIT


@contextmanager
def loaded_nodes(count: int, indices: int) -> Iterator[Sequence[Server]]:
    """Restarted, so that no memory left over from loading can hide their growth."""
    if count == 1:
        with Server() as server:
            load(server.client, indices)
            yield [server.restart()]
        return
    with Cluster(count) as cluster:
        load(cluster.client, indices)
        cluster.wait_for_green()
        for node in cluster:
            node.restart()
            cluster.wait_for_green()
        yield cluster.nodes


def measure(count: int, indices: int, seconds: float) -> Iterator[Row]:
    with loaded_nodes(count, indices) as nodes:
        yield from measure_memory(nodes, indices)
        if seconds:
            yield from measure_latency(nodes[0].port, indices, seconds)


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/streaming", description=__doc__)
    parser.add_argument("--scale", type=int, default=1, help="a reply has 500 MB times this")
    parser.add_argument("--nodes", type=int, nargs="+", default=[1, 3], help="default 1 3")
    parser.add_argument("--time", type=float, default=10, metavar="SECONDS",
                        help="of small searches, idle and again under load; 0 skips (default 10)")
    arguments = parser.parse_args()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))  # So that the servers are stopped.
    tempfile.tempdir = str(cache_folder())  # For its disk.
    passed = True
    for count in arguments.nodes:
        for name, value, is_within in measure(count, INDICES_AT_SCALE_1 * arguments.scale,
                                              arguments.time):
            label = f"{count} node{'s' * (count > 1)}: {name}"
            print(f"{label:<68}{value:>9}{'' if is_within else '  OVER THE LIMIT'}", flush=True)
            passed &= is_within
    print(machine())
    sys.exit(not passed)


if __name__ == "__main__":
    main()
