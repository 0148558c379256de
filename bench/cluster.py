"""Measures how soon writes resume after a primary's death, and the cost of many small indices."""

import argparse
import random
import signal
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator

from bench.cache import cache_folder
from bench.engine import process_memory
from bench.report import amount, machine
from harness import Client, Server, until
from harness.cluster import Cluster

DOCUMENTS_PER_INDEX = 100
PROPERTIES = {"@timestamp": {"type": "date"}, "user": {"type": "keyword"},
              "message": {"type": "text"}, "bytes": {"type": "long"}}

Row = tuple[str, str]


def document(number: int) -> dict[str, object]:
    return {"@timestamp": 1_700_000_000_000 + number * 1000, "user": f"user-{number % 17}",
            "message": f"request {number} took {number * 7 % 1000} ms", "bytes": number * 31}


def time_failover(cluster: Cluster, index: str) -> float:
    """From the kill until a write that is sent at once to another node is acknowledged."""
    primary = cluster.primary(index)
    client = cluster.others(primary)[0].client
    time.sleep(random.uniform(1, 2))  # To fall anywhere between two renewals of the lease.
    client.post(f"/{index}/_doc", document(0))
    killed = time.perf_counter()
    primary.kill()
    client.post(f"/{index}/_doc", document(1))
    seconds = time.perf_counter() - killed
    primary.start()
    cluster.wait_for_green()
    return seconds


def measure_failover(trials: int) -> Iterator[Row]:
    with Cluster(3, etcd=3) as cluster:
        cluster.client.create("events", PROPERTIES)
        cluster.wait_for_green()
        seconds = [time_failover(cluster, "events") for _ in range(trials)]
        cluster.client.post("/events/_refresh")
        if (count := cluster.client.count("events")) != 2 * trials:
            raise SystemExit(f"{2 * trials} writes were acknowledged, but there are {count}")
    for name, summary in (("least", min(seconds)), ("median", statistics.median(seconds)),
                          ("most", max(seconds))):
        yield f"writes resume after a kill, {name} of {trials}", amount(summary, "s")


def holds_all(client: Client, indices: int) -> bool:
    reply = client.request("GET", "/_count")
    return reply.status == 200 and reply.json["count"] == indices * DOCUMENTS_PER_INDEX


def weigh(server: Server, label: str) -> Iterator[Row]:
    for name, kind in (("resident", "VmRSS"), ("without mapped files", "RssAnon")):
        yield f"{label}, memory {name}", amount(process_memory(server.pid, kind), "B")


def measure_indices(server: Server, indices: int, label: str) -> Iterator[Row]:
    for number in range(indices):
        server.client.create(f"small-{number}", PROPERTIES, number_of_replicas=0)
        server.client.load(f"small-{number}", map(document, range(DOCUMENTS_PER_INDEX)))
    until(lambda: holds_all(server.client, indices))
    yield from weigh(server, f"{label}, loaded")
    for ending, end in (("stop", server.stop), ("kill", server.kill)):
        end()
        server.client.close()
        started = time.perf_counter()
        server.start()
        server.client.get("/_cluster/health", wait_for_status="green", timeout="60s")
        until(lambda: holds_all(server.client, indices))
        yield f"{label}, start after a {ending}", amount(time.perf_counter() - started, "s")
    yield from weigh(server, f"{label}, restarted")


def measure(trials: int, indices: int) -> Iterator[Row]:
    if trials:
        yield from measure_failover(trials)
    if indices:
        settings = {"cluster.max_shards_per_node": indices}
        with Server(settings=settings) as server:
            yield from measure_indices(server, indices, f"{indices} indices, single node")
        with Cluster(1, settings=settings) as cluster:
            yield from measure_indices(cluster[0], indices, f"{indices} indices, on etcd")


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/cluster", description=__doc__)
    parser.add_argument("--trials", type=int, default=10, help="of failover (default 10)")
    parser.add_argument("--indices", type=int, default=1000, help="default 1000")
    arguments = parser.parse_args()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))  # So that the servers are stopped.
    tempfile.tempdir = str(cache_folder())  # For its disk.
    for name, value in measure(arguments.trials, arguments.indices):
        print(f"{name:<68}{value:>9}", flush=True)
    print(machine())


if __name__ == "__main__":
    main()
