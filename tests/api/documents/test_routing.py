"""Custom routing, partitions, the routing field, preference and the skew report."""

from concurrent.futures import ThreadPoolExecutor
from random import Random

import pytest

from harness.client import ndjson

TENANT = {"tenant": {"type": "keyword"}, "n": {"type": "long"}}


def shards_for(client, index, **params):
    shards = client.get(f"/{index}/_search_shards", **params)["shards"]
    return [copies[0]["shard"] for copies in shards]


def statuses(reply):
    return [next(iter(item.values()))["status"] for item in reply["items"]]


@pytest.fixture
def tenants(client):
    client.create("t", TENANT, number_of_shards=6, routing_field="tenant")
    client.load("t", [{"tenant": f"t{n % 20}", "n": n} for n in range(200)])
    return client


def test_a_routed_search_touches_only_its_shards(client):
    client.create("a", number_of_shards=6)
    assert shards_for(client, "a", routing="nike") == [1]
    assert shards_for(client, "a", routing="nike,hello,user1") == [1, 4]
    client.put("/a/_doc/1", {"x": 1}, routing="nike", refresh=True)
    found = client.search("a", routing="nike")
    assert (found["_shards"]["total"], found["hits"]["hits"][0]["_routing"]) == (1, "nike")
    assert client.ids("a", routing="user1") == []


def test_a_partition_spreads_a_tenant(client):
    client.put("/a", {"settings": {"number_of_shards": 6, "routing_partition_size": 3},
                      "mappings": {"_routing": {"required": True}}})
    assert shards_for(client, "a", routing="nike") == [1, 2, 3]
    client.bulk("a", [line for n in range(300) for line in (
        {"index": {"_id": str(n), "routing": "nike"}}, {})], refresh=True)
    docs = [shard["docs"] for shard in client.get("/a/_shard_skew")["indices"]["a"]["shards"]]
    assert [count > 60 for count in docs] == [False, True, True, True, False, False]
    assert client.ids("a", {"query": {"ids": {"values": ["1"]}}}, preference="_shards:3") == ["1"]
    assert client.get("/a/_doc/2", routing="nike")["found"]


@pytest.mark.parametrize("settings, reason", [
    ({"number_of_shards": 3, "routing_partition_size": 3}, "less than the number of shards"),
    ({"number_of_shards": 3, "routing_partition_size": 2}, "routing required"),
    ({"routing_field": "absent"}, "must be mapped as a keyword"),
])
def test_routing_settings_are_checked(client, settings, reason):
    assert reason in client.error(400, "PUT", "/a", {"settings": settings})["reason"]


def test_preference(client):
    client.create("a", number_of_shards=4)
    assert shards_for(client, "a", preference="_shards:2,0|_local") == [0, 2]
    assert shards_for(client, "a", preference="session-7") == [0, 1, 2, 3]
    for bad in ("_nonsense", "_only_nodes:elsewhere", "_shards:x"):
        client.error(400, "GET", "/a/_search", preference=bad)


def term(value):
    return {"term": {"tenant": value}}


@pytest.mark.parametrize("query, shards, total", [
    (term("t3"), 1, 10),
    ({"match": {"tenant": "t3"}}, 1, 10),
    ({"bool": {"must": {"range": {"n": {"lt": 100}}}, "filter": [term("t3")]}}, 1, 5),
    ({"constant_score": {"filter": {"terms": {"tenant": ["t3", "t3"]}}}}, 1, 10),
    ({"bool": {"should": [term("t3"), {"term": {"n": 4}}]}}, 6, 11),
    ({"bool": {"must": {"match_all": {}}, "should": term("t3")}}, 6, 200),
    ({"bool": {"must_not": term("t3")}}, 6, 190),
    ({"term": {"tenant": {"value": "T3", "case_insensitive": True}}}, 6, 10),
])
def test_a_filter_on_the_routing_field_routes_the_search(tenants, query, shards, total):
    found = tenants.search("t", {"query": query})
    assert (found["_shards"]["total"], found["hits"]["total"]["value"]) == (shards, total)


def test_aggregations_that_look_past_the_query_see_every_shard(tenants):
    found = tenants.search("t", {"query": term("t3"), "aggs": {
        "all": {"terms": {"field": "tenant", "min_doc_count": 0, "size": 50}}}})
    assert len(found["aggregations"]["all"]["buckets"]) == 20


def test_an_id_alone_finds_its_document(tenants):
    assert tenants.get("/t/_doc/43")["_routing"] == "t3"
    assert all(doc["found"] for doc in tenants.post("/t/_mget", {"ids": ["1", "2", "3"]})["docs"])
    assert tenants.post("/t/_update/43", {"doc": {"n": -1}})["result"] == "updated"
    assert tenants.get("/t/_doc/43", routing="t3")["_source"] == {"tenant": "t3", "n": -1}
    assert tenants.delete("/t/_doc/43")["result"] == "deleted"
    assert tenants.request("GET", "/t/_doc/43").status == 404
    tenants.post("/t/_update/new", {"doc": {"tenant": "t9"}, "doc_as_upsert": True})
    assert tenants.get("/t/_doc/new", routing="t9")["found"]


def test_a_document_keeps_its_routing_value(tenants):
    moved = {"tenant": "t4"}
    for path, body in [("/t/_doc/3", moved), ("/t/_update/3", {"doc": moved})]:
        assert "from [t3] to [t4]" in tenants.error(400, "POST", path, body)["reason"]
    tenants.error(409, "PUT", "/t/_create/3", {"tenant": "t4"})
    tenants.error(400, "PUT", "/t/_doc/3", {"tenant": "t3"}, routing="t4")
    for body in ({}, {"tenant": ["a", "b"]}, {"tenant": ""}):
        assert tenants.error(400, "POST", "/t/_doc", body)["type"] == "routing_missing_exception"
    move = tenants.bulk("t", [{"delete": {"_id": "3"}}, {"index": {"_id": "3"}}, {"tenant": "t4"}],
                        refresh=True)
    assert statuses(move) == [200, 201]
    hits = tenants.search("t", {"query": {"ids": {"values": ["3"]}}})["hits"]["hits"]
    assert [hit["_routing"] for hit in hits] == ["t4"]


def test_spellings_of_a_number_route_alike(client):
    client.create("a", {"o": {"properties": {"id": {"type": "long"}}}}, number_of_shards=6,
                  routing_field="o.id")
    client.load("a", [{"o": {"id": 7}}, {"o.id": "7"}, {"o": {"id": [7.0]}}])
    found = client.search("a", {"query": {"term": {"o.id": "7"}}})
    assert (found["_shards"]["total"], found["hits"]["total"]["value"]) == (1, 3)


@pytest.mark.concurrent
def test_racing_writers_never_leave_two_copies(server, client):
    client.create("a", TENANT, number_of_shards=6, routing_field="tenant")

    def write(seed):
        r = Random(seed)
        with server.connect() as own:
            for _ in range(15):
                lines = []
                for _ in range(12):
                    target = {"_id": str(r.randrange(10))}
                    lines += [{"delete": target}] if r.random() < 0.4 else [
                        {"index": target}, {"tenant": f"t{r.randrange(9)}"}]
                assert set(statuses(own.post("/a/_bulk", ndjson(lines)))) <= {200, 201, 400, 404}

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, range(4)))
    client.post("/a/_refresh")
    ids = client.ids("a", {"size": 100})
    assert ids and len(ids) == len(set(ids))


def test_the_skew_report_names_the_heaviest_values(tenants):
    tenants.load("t", {f"x{n}": {"tenant": "nike"} for n in range(400)})
    report = tenants.get("/t/_shard_skew", size=1)["indices"]["t"]
    heaviest = report["shards"][1]
    assert heaviest["heaviest_routing"] == [{"value": "nike", "docs": 400}]
    assert (report["docs"], report["skew"]) == (600, pytest.approx(heaviest["docs"] / 100))


def test_an_alias_filters_and_routes(tenants):
    tenants.post("/_aliases", {"actions": [
        {"add": {"index": "t", "alias": "three", "filter": term("t3")}},
        {"add": {"index": "t", "alias": "low", "filter": {"range": {"n": {"lt": 3}}}}}]})
    found = tenants.search("three")
    assert (found["_shards"]["total"], found["hits"]["total"]["value"]) == (1, 10)
    assert (tenants.count("three,low"), tenants.count("three,t")) == (13, 200)


def test_explain_finds_a_document_by_its_id_alone(tenants):
    for n in range(12):
        assert tenants.post(f"/t/_explain/{n}", {"query": term("t3")})["matched"] == (n == 3)


def test_a_write_under_another_routing_leaves_the_document_alone(tenants):
    tenants.put("/t/_alias/three", {"routing": "t3"})
    assert "[routing] is [t3]" in tenants.error(400, "DELETE", "/three/_doc/4")["reason"]
    tenants.error(400, "POST", "/t/_update/4", {"doc": {"n": 0}}, routing="t3")
    later = tenants.bulk("t", [{"index": {"_id": "4"}}, {"tenant": "t4"},
                               {"delete": {"_id": "4", "routing": "t3"}}])
    assert statuses(later) == [200, 400]
    assert tenants.get("/t/_doc/4")["found"]
    assert tenants.delete("/three/_doc/3")["result"] == "deleted"


def test_a_refused_create_does_not_let_the_routing_value_change(client):
    client.create("a", TENANT, routing_field="tenant")
    client.put("/a/_doc/1", {"tenant": "x"})
    assert statuses(client.bulk("a", [{"create": {"_id": "1"}}, {"tenant": "y"},
                                      {"index": {"_id": "1"}}, {"tenant": "y"}])) == [409, 400]


def test_a_copy_cannot_name_another_routing_field(tenants):
    tenants.put("/t/_settings", {"blocks.write": True})
    error = tenants.error(400, "POST", "/t/_clone/u", {"settings": {"routing_field": "n"}})
    assert "cannot become [n]" in error["reason"]
    tenants.post("/t/_shrink/u", {"settings": {"number_of_shards": 3}})
    assert tenants.search("u", {"query": term("t3")})["hits"]["total"]["value"] == 10


def test_a_nested_field_cannot_route(client):
    body = {"settings": {"routing_field": "o.tenant"},
            "mappings": {"properties": {"o": {"type": "nested", "properties": TENANT}}}}
    assert "nested" in client.error(400, "PUT", "/a", body)["reason"]


def test_shared_statistics_are_those_of_the_whole_index(client):
    docs = [{"tenant": f"t{n % 20}", "text": "b" if n % 7 else "a"} for n in range(200)]
    body = {"query": {"bool": {"must": {"match": {"text": "a"}}, "filter": term("t7")}},
            "collapse": {"field": "tenant", "inner_hits": {"name": "all"}}}
    scores = set()
    for index, shards in (("one", 1), ("six", 6)):
        client.create(index, TENANT, number_of_shards=shards, routing_field="tenant")
        client.load(index, docs)
        [hit] = client.search(index, body, search_type="dfs_query_then_fetch")["hits"]["hits"]
        scores |= {hit["_score"], hit["inner_hits"]["all"]["hits"]["max_score"]}
    assert len(scores) == 1
