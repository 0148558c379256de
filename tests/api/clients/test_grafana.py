"""The calls of Grafana's data source, shaped as its source builds them."""

import pytest

from harness.client import ndjson

START, MINUTE = 1_900_000_020_000, 60_000
END = START + 4 * MINUTE - 1
# Two events in each of the first, second and fourth minutes.
EVENTS = [{"@timestamp": START + minute * MINUTE, "message": f"{word} on disk", "host": host,
           "bytes": size, "place": {"lat": 52.5, "lon": 13.4}, "parts": [{"size": size}]}
          for minute, size in [(0, 10), (1, 30), (3, 70)]
          for word, host in [("Error", "a"), ("Notice", "b")]]
BY_TIME = {"date_histogram": {
    "field": "@timestamp", "fixed_interval": "60000ms", "min_doc_count": 0,
    "format": "epoch_millis", "extended_bounds": {"min": START, "max": END},
    "time_zone": "Europe/Berlin"}}


@pytest.fixture
def panel(client):
    client.create("app-1", {
        "@timestamp": {"type": "date"}, "host": {"type": "keyword"}, "parts": {"type": "nested"},
        "place": {"type": "geo_point"}})
    client.load("app-1", EVENTS)

    def ask(text="*", size=0, **body):
        header = {"search_type": "query_then_fetch", "ignore_unavailable": True,
                  "index": "app-0,app-1,app-2"}
        query = {"bool": {"filter": [
            {"range": {"@timestamp": {"gte": START, "lte": END, "format": "epoch_millis"}}},
            {"query_string": {"analyze_wildcard": True, "query": text}}]}}
        reply = client.request(
            "POST", "/_msearch?max_concurrent_shard_requests=5&ignore_throttled=false",
            ndjson([header, {"size": size, "query": query, **body}]),
            headers={"Content-Type": "application/x-ndjson"})
        assert reply.status == 200, reply.text
        response, = reply.json["responses"]
        assert "error" not in response and response["_shards"]["failed"] == 0, response
        return response
    return ask


def test_the_health_check_and_the_list_of_fields(client, panel):
    assert client.get("/_cluster/health?wait_for_status=yellow")["status"] != "red"
    assert "date" in client.get("/app-*/_field_caps?fields=@timestamp")["fields"]["@timestamp"]
    mapped = client.get("/app-*/_mapping")["app-1"]["mappings"]["properties"]
    assert mapped["bytes"] == {"type": "long"}


def test_logs_and_their_context(client, panel):
    client.create("app-2")  # It lacks the time field.
    request = {
        "sort": {"@timestamp": {"order": "desc", "unmapped_type": "boolean"},
                 "_doc": {"order": "desc"}},
        "docvalue_fields": ["@timestamp"], "script_fields": {}, "aggs": {"1": BY_TIME},
        "fields": [{"field": "@timestamp", "format": "strict_date_optional_time_nanos"}],
        "highlight": {"fields": {"*": {}}, "pre_tags": ["@HIGHLIGHT@"],
                      "post_tags": ["@/HIGHLIGHT@"], "fragment_size": 2147483647}}
    hits = panel("err*", 500, **request)["hits"]["hits"]
    assert [hit["_source"] for hit in hits] == EVENTS[::2][::-1]
    assert hits[0]["highlight"]["message"] == ["@HIGHLIGHT@Error@/HIGHLIGHT@ on disk"]
    assert hits[-1]["fields"]["@timestamp"][0] == "2030-03-17T17:47:00.000Z"
    earlier = panel("*", 500, search_after=hits[1]["sort"], **request)["hits"]["hits"]
    assert [hit["_source"] for hit in earlier] == EVENTS[1::-1]


def test_metrics_and_pipelines_over_time(panel):
    """Its editor sends most numbers as strings."""
    size = {"field": "bytes"}
    metrics = {
        "1": {"sum": {**size, "missing": "0"}},
        "3": {"max": {**size, "script": "_value * 8"}},
        "4": {"percentiles": {**size, "percents": ["25", "99"]}},
        "5": {"extended_stats": {**size, "sigma": "3"}},
        "6": {"cardinality": {"field": "host", "precision_threshold": "100"}},
        "7": {"top_metrics": {"metrics": [size], "size": "1", "sort": [{"@timestamp": "desc"}]}},
        "8": {"rate": {**size, "unit": "second", "mode": "sum"}},
        "9": {"derivative": {"buckets_path": "1", "unit": "1s"}},
        "10": {"cumulative_sum": {"buckets_path": "_count", "format": "0.0"}},
        "11": {"serial_diff": {"buckets_path": "1", "lag": 1}},
        "12": {"moving_fn": {"buckets_path": "1", "window": "2", "shift": "1",
                             "script": "MovingFunctions.max(values)"}},
        "13": {"bucket_script": {"buckets_path": {"var1": "1", "var2": "_count"},
                                 "script": "params.var1 / params.var2"}}}
    buckets = panel(aggs={"2": {**BY_TIME, "aggs": metrics}})["aggregations"]["2"]["buckets"]
    assert [(bucket["key"], bucket["doc_count"]) for bucket in buckets] == [
        (START + minute * MINUTE, count) for minute, count in enumerate([2, 2, 0, 2])]
    second = buckets[1]
    assert {name: second[name]["value"] for name in metrics if "value" in second[name]} == {
        "1": 60, "3": 240, "6": 2, "8": 1, "9": 40, "10": 4, "11": 40, "12": 60, "13": 30}
    assert second["4"]["values"] == {"25.0": 30, "99.0": 30}
    assert second["5"]["std_deviation_bounds"]["upper"] == 30
    assert second["7"]["top"][0]["metrics"] == {"bytes": 30}


def test_every_kind_of_group(panel):
    host = {"field": "host", "size": 500}
    groups = panel(aggs={
        "2": {"terms": {**host, "order": {"_count": "desc"}}},
        "3": {"terms": {**host, "order": {"_key": "desc"}, "min_doc_count": 1, "missing": "none"}},
        "4": {"terms": {**host, "order": {"1[99.0]": "desc"}},
              "aggs": {"1": {"percentiles": {"field": "bytes"}}}},
        "5": {"histogram": {"field": "bytes", "interval": 50, "min_doc_count": 0, "missing": 0}},
        "6": {"geohash_grid": {"field": "place", "precision": 3}},
        "7": {"filters": {"filters": {
            "host:a": {"query_string": {"query": "host:a", "analyze_wildcard": True}}}}},
        "8": {"nested": {"path": "parts"}, "aggs": {"1": {"sum": {"field": "parts.size"}}}},
    })["aggregations"]
    assert {name: [(bucket["key"], bucket["doc_count"]) for bucket in groups[name]["buckets"]]
            for name in "23456"} == {
        "2": [("a", 3), ("b", 3)], "3": [("b", 3), ("a", 3)], "4": [("a", 3), ("b", 3)],
        "5": [(0, 4), (50, 2)], "6": [("u33", 6)]}
    assert groups["7"]["buckets"] == {"host:a": {"doc_count": 3}}
    assert groups["8"]["1"]["value"] == 220
