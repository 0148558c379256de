"""A time series stores no ids, postings of dimensions or order of arrival, yet answers as a plain
index of the same points does."""

from random import Random

import pytest

from harness.client import ndjson

DIMENSIONS = {"host": "keyword", "port": "long", "up": "boolean", "address": "ip"}
PROPERTIES = {"@timestamp": {"type": "date"}, "n": {"type": "long"},
              **{name: {"type": kind, "time_series_dimension": True}
                 for name, kind in DIMENSIONS.items()}}
QUERIES = [
    {"term": {"host": "h3"}}, {"match": {"host": "h3"}}, {"terms": {"port": [80, 82]}},
    {"term": {"up": True}}, {"term": {"address": "10.0.1.0/24"}}, {"exists": {"field": "port"}},
    {"wildcard": {"host": "*1"}}, {"fuzzy": {"host": "h12"}}, {"range": {"port": {"gt": 80}}},
    {"query_string": {"query": "host:h2* AND NOT up:false"}}, {"exists": {"field": "_id"}},
    {"multi_match": {"query": "h4", "fields": ["host"], "type": "cross_fields"}},
]


def labels(r):
    optional = {"port": r.choice([80, 81, [82, 83]]), "up": r.random() < 0.5,
                "address": f"10.0.{r.randrange(3)}.7"}
    return {name: value for name, value in optional.items() if r.random() < 0.8}


@pytest.fixture
def ids(client):
    """Of the points in `series`, by their `n`. `plain` has the same."""
    r = Random(1)
    series = [{"host": f"h{number}", **labels(r)} for number in range(30)]
    points = [{**series[n % 30], "@timestamp": n * 500, "n": n} for n in range(3000)]
    client.put("/plain", {"mappings": {"properties": PROPERTIES}})
    client.put("/series", {"settings": {"mode": "time_series", "routing_path": ["host"]},
                           "mappings": {"properties": PROPERTIES}})
    for index in ("plain", "series"):
        items = []
        for part in (points[:2000], points[2000:]):
            body = ndjson([line for point in part for line in ({"create": {}}, point)])
            items += client.post(f"/{index}/_bulk", body, refresh=True)["items"]
    return [item["create"]["_id"] for item in items]


def numbers(client, index, **body):
    hits = client.search(index, {"size": 3000, "_source": ["n"], **body})["hits"]["hits"]
    return sorted(hit["_source"]["n"] for hit in hits)


def test_dimensions_answer_as_in_a_plain_index(client, ids):
    aggs = {name: {"terms": {"field": name, "size": 50}} for name in DIMENSIONS}
    aggs["ports"] = {"stats": {"field": "port"}}
    for merged in (False, True):
        for query in [{"match_all": {}}, *QUERIES]:
            expected = numbers(client, "plain", query=query)
            assert expected and numbers(client, "series", query=query) == expected, query
            assert client.post("/series/_count", {"query": query})["count"] == len(expected), query
            plain, series = (client.search(index, {"size": 0, "query": query, "aggs": aggs})
                             for index in ("plain", "series"))
            assert series["aggregations"] == plain["aggregations"], query
        if not merged:
            gone = {"query": {"bool": {"should": [
                {"term": {"host": "h7"}}, {"range": {"n": {"gte": 1900, "lt": 2100}}}]}}}
            for index in ("plain", "series"):
                assert client.post(f"/{index}/_delete_by_query", gone, refresh=True)["deleted"]
                client.post(f"/{index}/_forcemerge", max_num_segments=1)


def test_derived_ids_are_searched_by_exact_values(client, ids):
    query = {"ids": {"values": [ids[2999], "other", ids[5], ids[5][:-1] + "!", ids[1500]]}}
    assert numbers(client, "series", query=query) == [5, 1500, 2999]
    assert client.post("/series/_count", {"query": query})["count"] == 3
    reply = client.request("POST", "/series/_search", {"query": {"prefix": {"_id": ids[0][:5]}}})
    assert reply.status == 400


def test_slices_and_chance_tell_points_apart(client, ids):
    slices = [len(client.post("/series/_search", {"size": 3000, "slice": {"id": number, "max": 2}},
                              scroll="1m")["hits"]["hits"]) for number in range(2)]
    assert sum(slices) == 3000 and min(slices) > 0
    query = {"function_score": {"random_score": {"seed": 1}}}
    hits = client.search("series", {"query": query})["hits"]["hits"]
    assert len({hit["_score"] for hit in hits}) > 5


def test_a_write_that_waits_for_a_refresh_is_visible(client, ids):
    client.put("/series/_settings", {"refresh_interval": "50ms"})
    client.post("/series/_doc", {"host": "late", "@timestamp": 1, "n": -1}, refresh="wait_for")
    assert numbers(client, "series", query={"term": {"host": "late"}}) == [-1]
