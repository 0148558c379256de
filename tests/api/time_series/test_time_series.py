"""Indices in time-series mode: what names a point, what is refused, and its source."""

from random import Random

import pytest

from harness.client import ndjson

DIMENSION = {"type": "keyword", "time_series_dimension": True}
PROPERTIES = {"host": DIMENSION, "port": {"type": "long", "time_series_dimension": True},
              "cpu": {"type": "double", "time_series_metric": "gauge"},
              "sent": {"type": "long", "time_series_metric": "counter"}}
NOON = "2030-05-01T12:00:00.000Z"
POINT = {"@timestamp": NOON, "host": "a"}


def definition(properties=None, mappings=None, **settings):
    return {"settings": {"mode": "time_series", "routing_path": ["host"], **settings},
            "mappings": {"properties": PROPERTIES | (properties or {}), **(mappings or {})}}


def write(client, points, action="index", index="m"):
    lines = [line for point in points for line in ({action: {}}, point)]
    reply = client.post(f"/{index}/_bulk", ndjson(lines), refresh=True)
    return [item[action] for item in reply["items"]]


def sources(client, index="m"):
    hits = client.search(index, {"size": 10000})["hits"]["hits"]
    return {hit["_id"]: hit["_source"] for hit in hits}


@pytest.mark.parametrize("body, words", [
    ({"settings": {"mode": "time_series"}}, "requires a non-empty [index.routing_path]"),
    ({"settings": {"routing_path": "host"}}, "requires [index.mode=time_series]"),
    (definition(sort={"field": "host"}), "incompatible with [index.sort.field]"),
    (definition(time_series={"start_time": "soon"}), "index.time_series.start_time"),
    (definition(time_series={"start_time": 5000, "end_time": 5000}), "must be larger than"),
    (definition(look_ahead_time="3h"), "index.look_ahead_time"),
    (definition(routing_path=["cpu"]), "[cpu] was not a dimension"),
    (definition(mapping={"dimension_fields.limit": 1}), "Limit of total dimension fields [1]"),
    (definition({"@timestamp": {"type": "long"}}), "[date,date_nanos] is expected"),
    (definition({"n": {"type": "nested"}}), "cannot have nested fields"),
    (definition({"x": DIMENSION | {"doc_values": False}}), "requires that [doc_values]"),
    (definition({"x": {"type": "long", "time_series_metric": "position"}}), "Unknown value"),
    (definition({"x": {"type": "passthrough"}}), "[priority]"),
    (definition(mappings={"_routing": {"required": True}}), "routing is forbidden"),
    (definition() | {"aliases": {"a": {"routing": "1"}}}, "routing is forbidden"),
])
def test_refused_definitions(client, body, words):
    assert words in client.error(400, "PUT", "/m", body)["reason"]


@pytest.mark.parametrize("method, path, body, words", [
    ("POST", "/m/_doc", {"host": "a", "new": 1}, "[@timestamp] is missing"),
    ("POST", "/m/_doc", POINT | {"@timestamp": [NOON, NOON]}, "multiple values"),
    ("POST", "/m/_doc", {"@timestamp": NOON, "port": 1}, "didn't contain any routing fields"),
    ("POST", "/m/_doc", POINT | {"@timestamp": "2030-06-01"}, "smaller than 2030-06-01T00:00:00Z"),
    ("PUT", "/m/_doc/1", POINT, "_id must be unset or set to"),
    ("POST", "/m/_doc?routing=x", POINT, "specifying routing is not supported"),
    ("GET", "/m/_doc/1?routing=x", None, "specifying routing is not supported"),
    ("GET", "/m/_search?routing=x", None, "searching with a specified routing"),
    ("POST", "/m/_update/1", {"doc": {}}, "update is not supported"),
    ("GET", "/m/_search", {"sort": "_id"}, "Fielddata is not supported on [_id]"),
    ("GET", "/m/_search", {"query": {"term": {"_tsid": "x"}}}, "[_tsid] is not searchable"),
    ("GET", "/m/_search", {"aggs": {"s": {"sum": {"field": "sent"}}}}, "[long][counter] is not"),
    ("PUT", "/m/_settings", {"time_series.end_time": NOON}, "larger than current value"),
])
def test_refused_requests(client, method, path, body, words):
    client.put("/m", definition(time_series={"end_time": "2030-06-01"}))
    before = client.get("/m/_mapping")
    assert words in str(client.error(400, method, path, body))
    assert client.get("/m/_mapping") == before


def test_a_plain_index_may_require_a_timestamp(client):
    client.put("/m", {"mappings": {"_data_stream_timestamp": {"enabled": True}}})
    assert "is missing" in client.error(400, "POST", "/m/_doc", {"a": 1})["reason"]
    assert client.put("/m/_doc/1", {"@timestamp": NOON})["result"] == "created"


@pytest.mark.parametrize("shards", [1, 3])
def test_dimensions_and_time_name_a_point(client, shards):
    labels = {"type": "flattened", "time_series_dimensions": ["zone"], "ignore_above": 3}
    client.put("/m", definition({"labels": labels, "tag": DIMENSION | {"ignore_above": 3}},
                                number_of_shards=shards))
    distinct = [POINT | extra for extra in (
        {}, {"port": 1}, {"port": 2}, {"port": [1, 2]}, {"host": "b"}, {"host": ["a", "b"]},
        {"host": ["b", "a"]}, {"port": [2, 1]},
        {"labels": {"zone": "long one"}}, {"labels": {"zone": "long two"}},
        {"tag": "long one"}, {"tag": "long two"})]
    items = write(client, distinct)
    assert [item["result"] for item in items] == ["created"] * len(distinct)
    again = write(client, [{"port": "1", "cpu": 0.5, "labels": {"a": "long"}} | POINT])[0]
    assert (again["_id"], again["result"]) == (items[1]["_id"], "updated")
    assert client.get(f"/m/_doc/{again['_id']}")["_source"]["cpu"] == 0.5
    assert client.delete(f"/m/_doc/{items[4]['_id']}", refresh=True)["result"] == "deleted"
    assert client.request("GET", "/m/_doc/nonsense").status == 404

    assert client.post("/m/_update_by_query", refresh=True)["updated"] == len(distinct) - 1

    body = {"size": 20, "sort": "_tsid", "fields": ["_tsid", "_id"],
            "aggs": {"s": {"terms": {"field": "_tsid", "size": 20, "order": {"_key": "asc"}}}}}
    reply = client.search("m", body)
    hits = reply["hits"]["hits"]
    keys = [bucket["key"] for bucket in reply["aggregations"]["s"]["buckets"]]
    assert len(keys) == len(distinct) - 1
    assert [hit["sort"] for hit in hits] == [[key] for key in keys]
    assert [hit["fields"] for hit in hits] == [
        {"_tsid": hit["sort"], "_id": [hit["_id"]]} for hit in hits]
    assert client.ids("m", body | {"search_after": keys[2:3]}) == [h["_id"] for h in hits[3:]]


def test_a_duplicate_is_told_whether_it_differs(client):
    client.put("/m", definition())
    points = [POINT | {"cpu": 1.5}, {"cpu": 1.50} | POINT, POINT | {"cpu": 2}]
    for expected in ["created", "is identical", "differs"], ["is identical"] * 2 + ["differs"]:
        for item, word in zip(write(client, points, "create"), expected):
            if word == "created":
                assert item["result"] == word
                continue
            assert item["status"] == 409
            assert item["error"]["reason"].endswith(
                f"@{NOON}]: version conflict, document already exists (current version [1]); "
                f"the stored point {word}")


@pytest.mark.concurrent
@pytest.mark.parametrize("action, shards", [("index", 1), ("create", 1), ("index", 3)])
def test_a_large_bulk_keeps_the_order_of_each_point(client, action, shards):
    client.put("/m", definition(number_of_shards=shards))
    r = Random(shards)
    points = [{"@timestamp": r.randrange(40), "host": f"h{r.randrange(100)}", "sent": i}
              for i in range(9000)]
    items = write(client, points, action)
    pairs = [(item.get("_id"), point["sent"]) for item, point in zip(items, points)]
    expected = dict(pairs if action == "index" else reversed(pairs))
    assert len(expected) == len({(point["@timestamp"], point["host"]) for point in points})
    assert {id: source["sent"] for id, source in sources(client).items()} == expected


SOURCE_PROPERTIES = {
    "f": {"type": "float"}, "s": {"type": "scaled_float", "scaling_factor": 100},
    "ip": {"type": "ip"}, "ok": {"type": "boolean"}, "text": {"type": "text"},
    "day": {"type": "date", "format": "yyyy-MM-dd||epoch_millis"}, "at": {"type": "date"},
    "n": {"type": "byte", "ignore_malformed": True, "null_value": 7},
    "k": {"type": "keyword", "ignore_above": 5, "copy_to": "all",
          "fields": {"again": {"type": "keyword"}}},
    "all": {"type": "keyword"}, "bare": {"type": "long", "doc_values": False},
    "o": {"properties": {"a": {"type": "long"}, "b": {"type": "long"}}},
    "flat": {"subobjects": False, "properties": {"x": {"type": "long"}, "x.y": {"type": "long"}}},
    "off": {"enabled": False}}
EXACT = {
    "f": [0.1, 0.123456789, 16777217, "1.5"], "s": [1.25, 1.255], "cpu": [0.1 + 0.2, 2**53 + 1],
    "ip": ["10.0.0.1", "::1"], "ok": [True, "true", []], "text": ["Two words", ["b", "a"]],
    "day": ["2030-01-02", 86400001], "at": [NOON, "2030-05-01T12:00:00.000001+02:00"],
    "n": [1, 1.5, 300, "x", None, [1, 1], [1, None]], "k": ["a", "too long", ["a", "a"], 5, ""],
    "all": ["own"], "bare": [3], "o": [{}, {"a": 1}, [{"a": 1}, {"b": 2}], {"a": 1, "z": {"y": 1}}],
    "flat": [{"x": 1, "x.y": 2}, {"x": "1", "u.v": 2}], "off": [{"a.b": [1, {}]}], "u": [{"v": 1}],
    "u.v": [2], "o.b": ["4"]}


def test_nothing_written_is_lost(start_server):
    server = start_server()
    server.client.put("/m", definition(SOURCE_PROPERTIES, {"dynamic": False}, number_of_shards=2))
    r = Random(4)
    extras = [{name: value} for name, values in EXACT.items() for value in values if name != "o.b"]
    extras += [{name: r.choice(EXACT[name]) for name in r.sample(sorted(set(EXACT) - {"o.b"}), 5)}
               for _ in range(300)]
    extras.append({"o": [{"a": 1}], "o.b": "4"})
    points = [POINT | {"host": f"h{i}"} | extra for i, extra in enumerate(extras)]
    expected = {item["_id"]: point for item, point in zip(write(server.client, points), points)}
    assert sources(server.client) == expected
    server.kill()
    client = server.start().client
    client.post("/m/_refresh")
    assert sources(client) == expected
    client.put("/copy", definition(SOURCE_PROPERTIES, {"dynamic": False}))
    client.post("/_reindex", {"source": {"index": "m"}, "dest": {"index": "copy"}}, refresh=True)
    assert sources(client, "copy") == expected
    client.put("/m/_block/write")
    client.post("/m/_shrink/small")
    assert sources(client, "small") == expected


def test_every_reader_sees_the_rebuilt_source(client):
    client.put("/m", definition(SOURCE_PROPERTIES))
    id = write(client, [{"text": "calm sea", "o.b": [3, 1], "host": "a", "cpu": 2,
                         "@timestamp": 1903867200000}])[0]["_id"]
    rebuilt = {"@timestamp": NOON, "cpu": 2.0, "host": "a", "o": {"b": [1, 3]}, "text": "calm sea"}
    hit = client.search("m", {
        "_source": True, "query": {"match": {"text": "sea"}}, "fields": ["o.b"],
        "highlight": {"fields": {"text": {}}},
        "script_fields": {"h": {"script": "params._source.host"}}})["hits"]["hits"][0]
    assert list(hit["_source"].items()) == list(rebuilt.items())
    assert hit["fields"] == {"o.b": [1, 3], "h": ["a"]}
    assert hit["highlight"] == {"text": ["calm <em>sea</em>"]}
    assert client.get(f"/m/_doc/{id}", realtime=False)["_source"] == rebuilt
    vectors = client.get(f"/m/_termvectors/{id}", fields="host")["term_vectors"]
    assert list(vectors["host"]["terms"]) == ["a"]
    client.post("/m/_update_by_query", {"script": "ctx._source.cpu += 1"}, refresh=True)
    assert sources(client) == {id: rebuilt | {"cpu": 3.0}}


def test_passthrough_fields_are_dimensions_with_short_names(client):
    def labels(priority):
        return {"type": "passthrough", "priority": priority, "time_series_dimension": True}
    client.put("/m", definition({"low": labels(1), "high": labels(2)}, routing_path=["low.*"]))
    write(client, [{"@timestamp": NOON, "low": {"pod": {"name": name}, "zone": "l"},
                    "high.zone": "h"} for name in "ab"])
    low = client.get("/m/_mapping")["m"]["mappings"]["properties"]["low"]
    assert low["properties"]["zone"] == DIMENSION
    client.put("/m/_mapping", {"properties": {"low.zone": {"type": "keyword"}}})
    assert client.count("m", {"term": {"pod.name": "a"}}) == 1
    assert client.count("m", {"term": {"zone": "h"}}) == 2
    assert {s["low"]["pod.name"] for s in sources(client).values()} == {"a", "b"}


def test_field_capabilities(client):
    client.put("/m", definition())
    client.create("plain", PROPERTIES)
    fields = client.get("/m/_field_caps", fields="*")["fields"]
    assert fields["host"]["keyword"]["time_series_dimension"] is True
    assert fields["sent"]["long"]["time_series_metric"] == "counter"
    assert fields["_tsid"]["_tsid"]["aggregatable"] is True
    client.load("plain", [{"sent": 2}])
    assert client.count("m,plain", {"term": {"_index_mode": "standard"}}) == 1
    assert client.count("m,plain", {"term": {"_index_mode": "time_series"}}) == 0
    fields = client.get("/m,plain/_field_caps", fields="*")["fields"]
    assert fields["host"]["keyword"]["non_dimension_indices"] == ["plain"]
    assert fields["sent"]["long"]["metric_conflicts_indices"] == ["m", "plain"]
