"""More documents, writes, segments and shards."""

import json
from collections.abc import Iterator
from random import Random

from bench.growing.trial import CONSTANT, Trial, scene
from bench.workload import agg, match, term
from harness.client import ndjson
from harness.probe import Json

PROPERTIES = {"n": {"type": "long"}, "key": {"type": "keyword"}, "group": {"type": "keyword"},
              "text": {"type": "text"}, "at": {"type": "date"}}
FIRST_MILLIS = 1_735_689_600_000
SCRIPT = {"source": "ctx._source.n += 1"}
UNMERGED = {"merge.policy.max_merged_segment": "1b"}


def records(count: int) -> Iterator[Json]:
    """`key` is unique, and `group` and each word are in a few records."""
    r = Random(count)
    for n in range(count):
        yield {"n": n, "key": f"k{n}", "group": f"g{r.randrange(count // 4 + 1)}",
               "text": f"all w{r.randrange(count)} w{r.randrange(count)}",
               "at": FIRST_MILLIS + n * 1000}


def fill(t: Trial, count: int, **settings: object) -> None:
    t.client.create("a", PROPERTIES, **settings)
    with t.step("index"):
        t.load(records(count))


def search_in_every_way(t: Trial) -> None:
    t.query("match", match("text", "all w1"))
    t.query("prefix", {"prefix": {"key": "k1"}})
    t.query("scored prefix", {"match_phrase_prefix": {"text": "all w"}})
    t.query("fuzzy", {"fuzzy": {"key": "k123"}})
    t.search("sort by a keyword", {"sort": ["group"], "size": 100})
    t.search("collapse", {"collapse": {"field": "group"}, "sort": ["n"]})
    t.search("suggest", {"suggest": {"s": {"text": "w1234x", "term": {"field": "text"}}}})
    t.search("explain", {"query": match("text", "all w1"), "explain": True})
    t.aggregate("terms", agg("terms", "group", {"mean": agg("avg", "n")}))
    t.aggregate("cardinality", agg("cardinality", "key"))
    t.aggregate("composite", {"composite": {"sources": [{"k": agg("terms", "group")}]}})
    t.aggregate("significant_terms", {"filter": {"prefix": {"key": "k1"}},
                                      "aggs": {"by": agg("significant_terms", "group")}})
    t.aggregate("percentiles", agg("percentiles", "n"))


@scene(10_000)
def documents(t: Trial, n: int) -> None:
    fill(t, n, number_of_shards=2)
    t.read("get", "GET /a/_doc/7", job=CONSTANT)
    t.query("term", term("key", "k7"), job=CONSTANT)
    t.read("term vectors", "GET /a/_termvectors/7?fields=text", job=CONSTANT)
    search_in_every_way(t)
    for _ in range(5):
        t.once("update and refresh", "POST /a/_update/7?refresh", {"script": SCRIPT}, CONSTANT)
    t.once("reindex", "POST /_reindex?refresh", {"source": {"index": "a"}, "dest": {"index": "b"}})
    t.once("update by query", "POST /b/_update_by_query?refresh", {"script": SCRIPT})
    t.once("delete by query", "POST /b/_delete_by_query?refresh", {"query": match("text", "all")})
    t.send("PUT /a/_block/write")
    for verb, shards in (("shrink", 1), ("clone", 2), ("split", 4)):
        t.once(verb, f"POST /a/_{verb}/{verb}", {"settings": {"index.number_of_shards": shards}})
    t.send("PUT /_snapshot/r", {"type": "fs", "settings": {"location": str(t.folder)}})
    t.once("snapshot", "PUT /_snapshot/r/s?wait_for_completion", {"indices": "a"})
    t.send("DELETE /a")
    t.once("restore", "POST /_snapshot/r/s/_restore?wait_for_completion")
    t.restart()


@scene(3000)  # Both stay below the size from which a merge also compresses sources anew.
def merged_documents(t: Trial, n: int) -> None:
    fill(t, n, **UNMERGED)
    t.client.bulk("a", ({"delete": {"_id": str(at)}} for at in range(0, n, 10)), refresh=True)
    t.once("force merge", "POST /a/_forcemerge?max_num_segments=1")


@scene(5000)
def bulk_items(t: Trial, n: int) -> None:
    def bulk(name: str, action: str, ids: list[int], body: Json | None = None) -> None:
        lines = (line for id in ids for line in ({action: {"_id": str(id)}}, body) if line)
        t.once(name, "POST /a/_bulk", ndjson(lines))

    t.client.create("a", PROPERTIES, refresh_interval=-1)
    every, one = list(range(n)), [0] * n
    bulk("index", "index", every, {"n": 1})
    bulk("update", "update", every, {"doc": {"n": 2}})
    t.read("mget", "POST /a/_mget", {"ids": every})
    bulk("index one id", "index", one, {"n": 1})
    bulk("update one id", "update", one, {"script": SCRIPT})
    bulk("delete", "delete", every)
    t.restart("replay the log", crash=True)
    with t.step("refuse each"):
        assert t.client.bulk("a", [{"index": {}}, {"n": "x"}] * n)["errors"]


@scene(200)
def refreshes(t: Trial, n: int) -> None:
    t.client.create("a", PROPERTIES)
    sources = list(records(n))
    t.each("index", n, "PUT /a/_doc/#?refresh", sources.__getitem__)
    t.each("update", n, "POST /a/_update/#?refresh", lambda _: {"script": SCRIPT})
    t.each("delete", n, "DELETE /a/_doc/#?refresh")


@scene(40)
def segments(t: Trial, n: int) -> None:
    t.client.create("a", PROPERTIES, **UNMERGED)
    sources = list(records(n * 50))
    for first in range(0, len(sources), 50):
        t.client.load("a", {str(source["n"]): source for source in sources[first:first + 50]})
    search_in_every_way(t)
    t.read("get", "GET /a/_doc/7")
    t.once("update and refresh", "POST /a/_update/7?refresh", {"script": SCRIPT})
    t.once("flush", "POST /a/_flush")
    t.read_every_report("a")
    t.restart()
    t.once("force merge", "POST /a/_forcemerge?max_num_segments=1")


@scene(25)
def shards(t: Trial, n: int) -> None:
    with t.step("create"):
        t.client.create("a", PROPERTIES, number_of_shards=n)
    with t.step("index"):
        t.client.load("a", list(records(n * 20)))
    search_in_every_way(t)
    t.read("get", "GET /a/_doc/7", job=CONSTANT)
    t.read("dfs", "POST /a/_search?search_type=dfs_query_then_fetch&q=text:all")
    t.read("point in time", "POST /a/_pit?keep_alive=1ms")
    t.once("flush", "POST /a/_flush")
    t.read_every_report("a")
    t.restart()
    t.once("delete", "DELETE /a")


@scene(200)
def series(t: Trial, n: int) -> None:
    t.client.create("a", {
        "@timestamp": {"type": "date"}, "pod": {"type": "keyword", "time_series_dimension": True},
        "load": {"type": "double", "time_series_metric": "gauge"}}, mode="time_series",
        routing_path=["pod"], **{"time_series.start_time": "2025-01-01T00:00:00Z",
                                 "time_series.end_time": "2025-01-02T00:00:00Z"})
    t.once("index", "POST /a/_bulk?refresh", ndjson(
        line for minute in range(20) for pod in range(n) for line in (
            {"create": {}},
            {"@timestamp": f"2025-01-01T00:{minute:02}:00Z", "pod": f"p{pod}", "load": minute})))
    t.aggregate("time_series", {"time_series": {}, "aggs": {"most": agg("max", "load")}})
    t.aggregate("distinct over time", agg(
        "date_histogram", "@timestamp", {"pods": agg("cardinality", "pod")}, fixed_interval="5m"))
    t.send("PUT /a/_block/write")
    t.once("downsample", "POST /a/_downsample/b", {"fixed_interval": "10m"})


@scene(10_000)
def command_rows(t: Trial, n: int) -> None:
    rows = list(records(n))
    lines = [",".join(map(str, row)) for row in (rows[0], *(row.values() for row in rows))]
    for name, content in (("csv", "\n".join(lines)), ("json", json.dumps(rows))):
        (t.folder / f"in.{name}").write_text(content)
        t.command(f"load {name}", "load", name, t.folder / f"in.{name}")
    t.command("search", "search", "--table", "--size", str(min(n // 10, 10_000)), "csv")
    t.command("dump", "dump", "csv", output=t.folder / "dump.ndjson")
    t.command("load a dump", "load", "again", t.folder / "dump.ndjson")
    t.server.stop()
    t.command("check", "check", t.server.data)


@scene(400)
def command_columns(t: Trial, n: int) -> None:
    t.client.create("a", None, **{"mapping.total_fields.limit": 10 * n})
    lines = [[f"c{column}" for column in range(n)], *[[str(row)] * n for row in range(10)]]
    (t.folder / "in.csv").write_text("\n".join(map(",".join, lines)))
    t.command("load", "load", "a", t.folder / "in.csv")
    t.command("search", "search", "--table", "a")


@scene(500)
def synced_files(t: Trial, n: int) -> None:
    for number in range(n):
        (t.folder / f"{number}.txt").write_text(f"word{number} " * 20)
    t.command("first sync", "sync", "a", t.folder)
    t.command("unchanged", "sync", "a", t.folder)
    for number in range(0, n, 3):
        (t.folder / f"{number}.txt").unlink()
    t.command("a third deleted", "sync", "a", t.folder)
