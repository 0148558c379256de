"""Downsampling against a model, and the fields that it writes."""

from collections import defaultdict
from random import Random

import pytest

from harness.client import ndjson

MINUTE = 60_000
PROPERTIES = {
    "@timestamp": {"type": "date", "format": "epoch_millis"},
    "host": {"type": "keyword", "time_series_dimension": True},
    "os": {"properties": {"cpu": {"type": "double", "time_series_metric": "gauge"}}},
    "sent": {"type": "long", "time_series_metric": "counter"},
    "zone": {"type": "keyword"}, "note": {"type": "text"}}
SUMMARY = {"type": "aggregate_metric_double", "metrics": ["min", "max", "sum", "value_count"]}
METRICS = {kind: {kind: {"field": "os.cpu"}}
           for kind in ("min", "max", "sum", "avg", "value_count", "stats")}


def load(client, seed):
    """Fills `m` with overlapping segments, and returns each host's live points, oldest first."""
    r, series = Random(seed), {}
    client.put("/m", {"settings": {"mode": "time_series", "routing_path": ["host"],
                                   "number_of_shards": 2},
                      "mappings": {"properties": PROPERTIES}})
    for host in "abcde":
        series[host], sent = [], 0
        for minute in sorted(r.sample(range(2000), r.choice([3, 200, 1300]))):
            sent = r.randrange(5) if r.random() < 0.05 else sent + r.randrange(100)
            optional = {"os": {"cpu": r.randrange(400) / 4}, "sent": sent,
                        "zone": r.choice("xyz"), "note": f"at {minute}"}
            series[host].append({"@timestamp": minute * MINUTE, "host": host, **{
                name: value for name, value in optional.items() if r.random() < 0.6}})
    points = [point for listed in series.values() for point in listed]
    r.shuffle(points)
    for part in (points[:50], points[50:1500], points[1500:] + points[:5]):
        reply = client.post("/m/_bulk", ndjson(
            line for point in part for line in ({"index": {}}, point)), refresh=True)
    for point, item in list(zip(part, reply["items"]))[::7]:
        if point in series[point["host"]]:
            client.delete(f"/m/_doc/{item['index']['_id']}")
            series[point["host"]].remove(point)
    client.post("/m/_refresh")
    client.put("/m/_settings", {"index.blocks.write": True})
    return series


def stored(client, index):
    series = defaultdict(list)
    for hit in client.search(index, {"size": 10000, "sort": "@timestamp"})["hits"]["hits"]:
        point = hit["_source"]
        series[point["host"]].append(point | {"@timestamp": int(point["@timestamp"])})
    return series


def intervals(points, length):
    grouped = defaultdict(list)
    for point in points:
        grouped[point["@timestamp"] // length * length].append(point)
    return grouped


def latest(points, names):
    return {name: point[name] for point in points for name in names if name in point}


def growth(points, until):
    """Of the counter, from its first value to the one before or at `until`."""
    values = [p["sent"] for p in points if "sent" in p and p["@timestamp"] <= until]
    return sum(b - a if b >= a else b for a, b in zip(values, values[1:]))


@pytest.mark.parametrize("seed", [1, 2])
def test_two_passes_keep_summaries_counts_and_growth(client, seed):
    series = load(client, seed)
    client.post("/m/_downsample/m10", {"fixed_interval": "10m"})
    client.post("/m10/_downsample/m60", {"fixed_interval": "1h"})
    for index, length in (("m10", 10 * MINUTE), ("m60", 60 * MINUTE)):
        found = stored(client, index)
        for host, points in series.items():
            expected, kept = intervals(points, length), intervals(found[host], length)
            assert kept.keys() == expected.keys()
            for start, raw in expected.items():
                assert kept[start][0]["@timestamp"] == start
                assert sum(point.get("_doc_count", 1) for point in kept[start]) == len(raw)
                assert latest(kept[start][:1], ["zone", "note"]) == latest(raw, ["zone", "note"])
                cpu = [point["os"]["cpu"] for point in raw if "os" in point]
                assert kept[start][0].get("os") == ({"cpu": {
                    "min": min(cpu), "max": max(cpu), "sum": sum(cpu), "value_count": len(cpu)}}
                    if cpu else None)
            counted = [point for point in points if "sent" in point]
            for start, raw in list(intervals(counted, length).items())[-3:]:
                assert growth(found[host], start) == growth(points, raw[0]["@timestamp"])

    hosts = {"terms": {"field": "host"}, "aggs": METRICS}
    body = {"size": 0, "aggs": METRICS | {
        "hours": {"date_histogram": {"field": "@timestamp", "fixed_interval": "2h"},
                  "aggs": {"hosts": hosts}},
        "hosts": {"terms": {"field": "host"}}, "a": {"filter": {"term": {"host": "a"}}},
        "all": {"global": {}},
        "pages": {"composite": {"sources": [{"host": {"terms": {"field": "host"}}}]}}}}
    exact = client.search("m", body)["aggregations"]
    assert client.search("m60", body)["aggregations"] == exact
    mixed = client.search("m,m10", body)["aggregations"]
    assert (mixed["avg"], mixed["sum"]["value"]) == (exact["avg"], 2 * exact["sum"]["value"])


def test_last_value_keeps_one_plain_point(client):
    series = load(client, 3)
    client.post("/m/_downsample/last", {"fixed_interval": "1h", "sampling_method": "last_value"})
    names = ["host", "os", "sent", "zone", "note"]
    assert stored(client, "last") == {
        host: [latest(raw, names) | {"@timestamp": start, "_doc_count": len(raw)}
               for start, raw in intervals(points, 60 * MINUTE).items()]
        for host, points in series.items() if points}

    for source, body, words in [
        ("last", {"fixed_interval": "2h"}, "method [aggregate] is not compatible"),
        ("last", {"fixed_interval": "90m"}, "must be a multiple of"),
        ("m", {"fixed_interval": "0s"}, "[fixed_interval] must be"),
        ("m", {}, "[fixed_interval] is required"),
    ]:
        assert words in str(client.error(400, "POST", f"/{source}/_downsample/t", body))
    assert "already exists" in str(
        client.error(400, "POST", "/m/_downsample/last", {"fixed_interval": "1h"}))
    client.put("/m/_settings", {"index.blocks.write": False})
    assert "index.blocks.write" in str(
        client.error(400, "POST", "/m/_downsample/t", {"fixed_interval": "1h"}))
    client.error(404, "GET", "/t")


def test_a_summary_field_answers_exactly_or_refuses(client):
    value = {"min": 1, "max": 9, "sum": 12, "value_count": 3}
    client.create("s", {"v": SUMMARY | {"default_metric": "min"},
                        "w": SUMMARY | {"metrics": ["sum"]}})
    client.load("s", {"1": {"v": value}, "2": {"v": value | {"min": 5}}})
    assert client.ids("s", {"query": {"range": {"v": {"gte": 2}}}}) == ["2"]
    assert client.ids("s", {"sort": {"v": "desc"}}) == ["2", "1"]
    for document in [{"v": 1}, {"v": [value, value]}, {"v": {"min": 1}},
                     {"v": value | {"mean": 1}}, {"v": value | {"value_count": 1.5}},
                     {"_doc_count": 0}, {"_doc_count": [1, 2]}]:
        assert "document_parsing_exception" in str(client.error(400, "POST", "/s/_doc", document))
    for aggregation, words in [({"percentiles": {"field": "v"}}, "[percentiles]"),
                               ({"avg": {"field": "w"}}, "lacks the metric [value_count]"),
                               ({"sum": {"field": "v", "missing": 1}}, "[missing]"),
                               ({"sum": {"field": "v", "script": "_value * 2"}}, "[script]")]:
        assert words in str(client.error(400, "POST", "/s/_search", {"aggs": {"a": aggregation}}))


def test_a_histogram_field_is_summarized_by_its_counts(client):
    client.create("h", {"v": {"type": "histogram"}})
    client.load("h", [{"v": {"values": [0.5, 2, 9], "counts": [10, 3, 0]}},
                      {"v": {"values": [], "counts": []}}])
    found = client.search("h", {"aggs": {"s": {"stats": {"field": "v"}}}})["aggregations"]["s"]
    assert found == {"count": 13, "min": 0.5, "max": 2, "sum": 11, "avg": 11 / 13}
    for values, counts in [([2, 1], [1, 1]), ([1], [-1]), ([1], []), ([[1]], [1])]:
        client.error(400, "POST", "/h/_doc", {"v": {"values": values, "counts": counts}})
    client.error(400, "POST", "/h/_search", {"query": {"range": {"v": {"gte": 1}}}})


def test_counts_that_would_overflow_are_refused(client):
    client.load("big", [{"_doc_count": 2**31 - 1, "n": 1}] * 2)
    body = {"aggs": {"n": {"terms": {"field": "n"}}}}
    assert client.search("big", body)["aggregations"]["n"]["buckets"][0]["doc_count"] == 2**32 - 2
    client.load("big", {"third": {"_doc_count": 5, "n": 1}})
    assert "[_doc_count]" in str(client.error(400, "POST", "/big/_search", body))


def test_samplers_and_significance_weigh_only_the_buckets_of_terms(client):
    client.create("w", {"k": {"type": "keyword"}, "n": {"type": "long"}})
    client.load("w", [{"k": "rare", "n": 0, "_doc_count": 3}, {"k": "heavy", "_doc_count": 9}]
                + [{"k": "usual", "n": n % 2} for n in range(8)])

    def run(aggregation, **body):
        return client.search("w", {"aggs": {"a": aggregation}, **body})["aggregations"]["a"]

    child = {"aggs": {"all": {"filter": {"match_all": {}}}}}
    for sampler, count in [({"sampler": {}}, 10), ({"random_sampler": {"probability": 1}}, 20)]:
        result = run(sampler | child)
        assert (result["doc_count"], result["all"]["doc_count"]) == (count, 20)
    for kind in ("significant_terms", "significant_text"):
        result = run({kind: {"field": "k"}}, query={"term": {"n": 0}})
        assert (result["doc_count"], result["bg_count"]) == (5, 10)
        assert [(b["key"], b["doc_count"], b["bg_count"]) for b in result["buckets"]] == [
            ("rare", 3, 1)]
        body = {"query": {"term": {"k": "heavy"}}, "aggs": {"a": {kind: {"field": "k"}}}}
        assert "[_doc_count]" in str(client.error(400, "POST", "/w/_search", body))
