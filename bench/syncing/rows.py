"""A generated table of orders in each database, and the memory that a long one takes."""

import json
import time
from collections.abc import Iterator
from functools import partial

from bench.engine import peak_memory
from bench.ingest import encode_bulks, send_all
from bench.report import amount
from bench.syncing.timing import Row, compare_resync, first_sync, require, resync
from bench.workload import phase
from harness import Server
from harness.connectors import Connector
from harness.databases import DATABASES, Database, Sqlite

ROWS, SPEED_UP, SPEED_UP_BY_FIELDS, SHARE_OF_BULK = 1_000_000, 3, 5, 0.5
MEMORY_ROWS, MEMORY_LIMIT = 5_000_000, 100e6
TABLE, PAGE = "orders", 10_000


def fill(database: Database, count: int) -> None:
    database.execute(f"""
        CREATE TABLE {TABLE} (n int PRIMARY KEY, customer varchar(40), status varchar(10),
            cents int, note text, updated_at timestamp NOT NULL DEFAULT '2026-01-01 00:00:00');
        INSERT INTO {TABLE} (n, customer, status, cents, note)
        SELECT n, 'customer' || (n * 31 % 50021),
            CASE n % 7 WHEN 0 THEN 'returned' WHEN 1 THEN 'open' ELSE 'shipped' END, n * 97 % 99991,
            'parcel ' || n || ' of product ' || (n % 4999) || ' goes from depot ' || (n % 37) ||
            ' to the door in district ' || (n % 811) || ', to be left with a neighbour if need be'
        FROM {database.series(count)}""")


def connect(server: Server, database: Database, name: str) -> Connector:
    return Connector(server.client, name, database.service_type, database.values(tables=[TABLE]))


def serving(database: Database) -> Server:
    return Server(settings={"connectors.allowed_paths": database.folder})


def check_sums(connector: Connector, database: Database) -> None:
    columns = ("n", "cents")
    sums = {name: {"sum": {"field": database.field(TABLE, name)}} for name in columns}
    ours = connector.client.search(connector.index, {"size": 0, "aggs": sums})["aggregations"]
    (theirs,) = database.rows(f"SELECT sum(n), sum(cents) FROM {TABLE}")
    require([ours[name]["value"] for name in columns] == [float(total) for total in theirs],
            f"the sums of {connector.index}")


def operations(connector: Connector) -> Iterator[str]:
    client = connector.client
    page = client.search(connector.index, {"size": PAGE, "sort": "_doc"}, scroll="1m")
    while hits := page["hits"]["hits"]:
        for hit in hits:
            source = json.dumps(hit["_source"], separators=(",", ":"))
            yield f'{{"index":{{"_id":"{hit["_id"]}"}}}}\n{source}\n'
        page = client.post("/_search/scroll", {"scroll": "1m", "scroll_id": page["_scroll_id"]})
    client.delete("/_search/scroll", {"scroll_id": page["_scroll_id"]})


def time_bulk(connector: Connector, count: int) -> float:
    """The connector's documents, with their ids and mapping, from requests that are ready to send.
    Its index is deleted first, so that no merge of it competes."""
    client = connector.client
    requests = encode_bulks("bulk", phase("bulk", operations(connector)).bulks)
    client.put("/bulk", client.get(f"/{connector.index}/_mapping")[connector.index])
    client.delete(f"/{connector.index}")
    started = time.monotonic()
    send_all(client.port, requests)
    client.post("/bulk/_refresh")
    seconds = time.monotonic() - started
    require(client.count("bulk") == count, "the size of the index of _bulk")
    client.delete("/bulk")
    return seconds


def measure_database(service_type: str, scale: float) -> Iterator[Row]:
    count = round(ROWS * scale)
    with DATABASES[service_type]() as database, serving(database) as server:
        fill(database, count)
        connector = connect(server, database, "whole")
        first = first_sync(connector, count)
        yield from compare_resync(connector, count, first, SPEED_UP)
        check_sums(connector, database)
        bulk = time_bulk(connector, count)
        yield "_bulk of the same documents", amount(bulk, "s"), True
        yield (f"first sync's share of that rate (at least {SHARE_OF_BULK})", f"{bulk / first:.2f}",
               bulk / first >= SHARE_OF_BULK)

        connector = connect(server, database, "by-fields")
        connector.update("change_detection", change_detection={
            "mode": "fields", "fields": [database.field(TABLE, "updated_at")]})
        yield from compare_resync(connector, count, first_sync(connector, count),
                                  SPEED_UP_BY_FIELDS, ", with a change field")
        check_sums(connector, database)


def measure_memory(scale: float) -> Iterator[Row]:
    """Of the whole server, which is restarted so that each figure is of one sync alone."""
    count = round(MEMORY_ROWS * scale)
    with Sqlite() as database, serving(database) as server:
        fill(database, count)
        connector = connect(server, database, "long")
        for name, sync in (("first sync", first_sync), ("re-sync", resync)):
            server.restart()
            peak = peak_memory([server.pid], partial(sync, connector, count))
            yield (f"peak RssAnon, {name} of {count:,} rows (under {amount(MEMORY_LIMIT, 'B')})",
                   amount(peak, "B"), peak < MEMORY_LIMIT)
        check_sums(connector, database)
