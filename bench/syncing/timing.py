"""Timing a sync, and checking what it did."""

import statistics
import time
from collections.abc import Iterator

from bench.report import amount
from harness.connectors import FINISHED, Connector

RESYNCS = 3

Row = tuple[str, str, bool]  # A name, a figure, and whether that is within its limit.


def require(condition: bool, what: str) -> None:
    if not condition:
        raise SystemExit(f"wrong: {what}")


def timed_sync(connector: Connector, **expected: int) -> float:
    """From the request until the job has ended and its documents can be searched."""
    started = time.monotonic()
    path = f"/_connector/_sync_job/{connector.start()}"
    while (job := connector.client.get(path, wait_for_completion=True,
                                       timeout="60s"))["status"] not in FINISHED:
        pass
    seconds = time.monotonic() - started
    counts = {name: job[f"{name}_document_count"] for name in expected}
    require(job["status"] == "completed" and counts == expected, f"expected {expected} of {job}")
    return seconds


def first_sync(connector: Connector, count: int) -> float:
    seconds = timed_sync(connector, added=count, failed=0)
    require(connector.client.count(connector.index) == count, f"the size of {connector.index}")
    return seconds


def last_write(connector: Connector) -> int:
    body = {"size": 1, "sort": {"_seq_no": "desc"}, "_source": False}
    return int(connector.client.search(connector.index, body)["hits"]["hits"][0]["sort"][0])


def resync(connector: Connector, count: int) -> float:
    before = last_write(connector)
    seconds = timed_sync(connector, skipped=count, indexed=0, deleted=0, failed=0)
    require(last_write(connector) == before, f"an unchanged sync wrote to {connector.index}")
    return seconds


def compare_resync(connector: Connector, count: int, first: float, limit: float,
                   how: str = "") -> Iterator[Row]:
    again = statistics.median(resync(connector, count) for _ in range(RESYNCS))
    yield f"first sync of {count:,}{how}", amount(first, "s"), True
    yield f"unchanged re-sync, median of {RESYNCS}", amount(again, "s"), True
    yield (f"times faster{f' (at least {limit})' if limit else ''}", f"{first / again:.1f}",
           first / again >= limit)
