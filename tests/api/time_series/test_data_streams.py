"""Data streams: templates, writes, rollover, aliases, membership and time series."""

import random
import time

import pytest

HOUR, DAY = 3_600_000, 86_400_000
SERIES = {"settings": {"index.mode": "time_series"},
          "mappings": {"properties": {"pod": {"type": "keyword", "time_series_dimension": True},
                                      "cpu": {"type": "double", "time_series_metric": "gauge"}}}}


@pytest.fixture
def node(start_server):
    return start_server()


@pytest.fixture
def client(node):
    return node.client


def now():
    return int(time.time() * 1000)


def define(client, pattern="app-*", **template):
    client.put("/_index_template/app", {"index_patterns": pattern, "data_stream": {},
                                        "priority": 200, "template": template})


def describe(client, name):
    return client.get(f"/_data_stream/{name}")["data_streams"][0]


def backing(client, name):
    return [index["index_name"] for index in describe(client, name)["indices"]]


def append(client, name, documents):
    lines = (line for document in documents for line in ({"create": {}}, document))
    return [item["create"] for item in client.bulk(name, lines, refresh=True)["items"]]


def points(times):
    return [{"pod": "a", "cpu": 1.0, "@timestamp": millis} for millis in times]


def test_a_stream_only_appends_and_survives_a_crash(node, client):
    define(client, aliases={"apps": {}})
    first = client.post("/app-1/_doc", {"@timestamp": 5})["_index"]
    assert "is missing" in str(client.error(400, "POST", "/app-1/_doc", {"x": 1}))
    for method, path in [("PUT", "/app-1/_doc/1"), ("DELETE", "/app-1/_doc/1"),
                         ("POST", f"/{first}/_doc"), ("POST", "/app-1/_doc?routing=r")]:
        client.error(400, method, path, {"@timestamp": 5} if method != "DELETE" else None)
    client.error(400, "PUT", "/app-2")
    client.error(404, "POST", "/plain/_doc?require_data_stream", {})
    assert "write index" in client.error(400, "DELETE", f"/{first}")["reason"]
    client.error(400, "POST", "/_aliases", {"actions": [{"remove_index": {"index": first}}]})
    client.error(400, "DELETE", "/_index_template/app")

    assert not client.post("/app-1/_rollover", lazy=True)["rolled_over"]
    assert backing(client, "app-1") == [first]
    second, third = (item["_index"] for item in append(client, "app-1", [{"@timestamp": 9}] * 2))
    assert first != second == third
    node.kill()
    client = node.start().client
    assert backing(client, "app-1") == [first, second]
    client.post("/apps/_refresh")
    assert [client.count(name) for name in ("app-1", "apps", "*", "*,-app-1")] == [3, 3, 3, 0]
    assert client.get("/_data_stream/_stats")["data_streams"][0]["maximum_timestamp"] == 9
    client.delete("/_data_stream/app-1")
    assert client.get("/_all", expand_wildcards="all") == {}


def test_an_alias_of_streams_filters_and_has_one_writer(client):
    define(client)
    for name in ("app-1", "app-2"):
        append(client, name, [{"@timestamp": 1, "n": n} for n in (1, 2)])
        client.post(f"/{name}/_rollover")
    client.put("/app-1/_alias/both", {"filter": {"term": {"n": 1}}})
    client.error(400, "POST", "/both/_doc", {"@timestamp": 1})
    client.put("/app-2/_alias/both", {"is_write_index": True})
    assert client.count("both") == 3
    assert client.post("/both/_doc", {"@timestamp": 1})["_index"] == backing(client, "app-2")[1]
    client.error(400, "PUT", "/app-1/_alias/both", {"is_write_index": True})
    client.error(400, "PUT", "/app-1/_alias/app-2")
    client.error(400, "PUT", "/plain", {"aliases": {"both": {}}})
    assert client.get("/_resolve/index/both")["aliases"][0]["indices"] == ["app-1", "app-2"]


def test_indices_join_and_leave_all_or_nothing(client):
    for name in ("old", "new", "spare"):
        client.load(name, [{"@timestamp": "2020-01-01"}])
    client.put("/old/_alias/app-1")
    client.put("/new/_alias/app-1", {"is_write_index": True})
    define(client)
    client.post("/_data_stream/_migrate/app-1")
    assert backing(client, "app-1") == ["old", "new"]

    def actions(**verbs):
        return {"actions": [{f"{verb}_backing_index": {"data_stream": "app-1", "index": index}}
                            for verb, index in verbs.items()]}
    client.error(400, "POST", "/_data_stream/_modify", actions(add="spare", delete="new"))
    assert backing(client, "app-1") == ["old", "new"]
    client.post("/_data_stream/_modify", actions(add="spare", remove="old"))
    assert backing(client, "app-1") == ["spare", "new"]
    assert (client.count("app-1"), client.count("o*")) == (2, 1)


def test_built_in_templates_yield_to_the_users(client):
    assert client.get("/_index_template") == {"index_templates": []}
    client.put("/_component_template/logs@custom", {"template": {"settings": {
        "number_of_shards": 2}}})
    append(client, "logs-web-prod", [{"@timestamp": 1, "message": "a b", "host": "x y",
                                      "data_stream": {"dataset": "web"}}])
    assert client.search("logs-web-prod")["_shards"]["total"] == 2
    for query in ({"term": {"data_stream.type": "logs"}}, {"term": {"data_stream.dataset": "web"}},
                  {"match": {"message": "b"}}, {"term": {"host": "x y"}}):
        assert client.count("logs-*", query) == 1
    define(client, "metrics-mine-*")
    for name, template in (("metrics-mine-a", "app"), ("metrics-other-a", "metrics")):
        client.put(f"/_data_stream/{name}")
        assert describe(client, name)["template"] == template


def test_every_point_in_the_retention_finds_one_index(client):
    define(client, lifecycle={"data_retention": "200d"}, **SERIES)
    rng, start, times = random.Random(7), now(), set()
    for _ in range(4):
        fresh = {start - rng.randrange(reach) for reach in (HOUR, 3 * DAY, 199 * DAY) * 8} - times
        assert {item["status"] for item in append(client, "app-1", points(fresh))} == {201}
        times |= fresh
        client.post("/app-1/_rollover")
    assert client.count("app-1") == len(times)
    assert {item["status"] for item in append(client, "app-1", points(times))} == {409}
    spans = sorted((bounds["start_time"], bounds["end_time"]) for bounds in (
        index["settings"]["index"]["time_series"] for index in client.get("/app-1").values()))
    assert all(earlier[1] <= later[0] for earlier, later in zip(spans, spans[1:]))

    first = backing(client, "app-1")[-5]
    assert "overlapping" in client.error(400, "PUT", f"/{first}/_settings", {
        "index.time_series.end_time": "2999-01-01T00:00:00Z"})["reason"]
    late = start - 100 * DAY
    client.delete("/" + append(client, "app-1", points([late]))[0]["_index"])
    refused = append(client, "app-1", points([late, start - 300 * DAY, start + DAY]))
    for item, reason in zip(refused, ("deleted", "retention", "future")):
        assert item["status"] == 400 and reason in item["error"]["reason"]


def test_the_timestamp_is_the_top_level_one_however_it_is_written(client):
    define(client, **SERIES)
    late, recent = now() - 5 * DAY, now()
    bodies = [f'{{"pod":"a","x":{{"@timestamp":{recent}}},"@timestamp":{late}}}',
              f'{{"pod":"b", "@timestamp" : "{late}" }}', f'{{"pod":"c","@timestamp":[{late}]}}',
              f'{{"pod":"d","x":{{"@timestamp":{recent}}},"\\u0040timestamp":{late}}}',
              f'{{"pod":"e","@timestamp": {late}.5}}']
    indices = {client.post("/app-1/_doc", body.encode())["_index"] for body in bodies}
    assert indices == {backing(client, "app-1")[0]}
    for body in (b'{"@timestamp":', b'{"@timestamp":"', b'{"@timestamp"', b'{"pod":"a"}', b"[]"):
        client.error(400, "POST", "/app-1/_doc", body)


def test_the_end_time_advances_and_one_request_adds_few_indices(client):
    bounds = {"start_time": "2020-01-01T00:00:00Z", "end_time": "2020-01-02T00:00:00Z"}
    define(client, settings={**SERIES["settings"], "time_series": bounds},
           mappings=SERIES["mappings"])
    assert append(client, "app-1", points([now()]))[0]["status"] == 201
    assert len(backing(client, "app-1")) == 1
    history = points(month * 31 * DAY for month in range(34))
    assert [item["status"] for item in append(client, "app-1", history)] == [201] * 32 + [429] * 2
    assert [item["status"] for item in append(client, "app-1", history[32:])] == [201] * 2
