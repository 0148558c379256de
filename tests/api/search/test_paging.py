"""Points in time, slices, and the request options that shape which hits a search returns."""

from random import Random

import pytest

from harness import ndjson, until

FIELDS = {"n": {"type": "long"}, "g": {"type": "keyword"}, "k": {"type": "integer"},
          "text": {"type": "text"}}


def document(r):
    return {"n": r.randrange(50), "text": " ".join(r.choices("abcdef", k=r.randint(1, 6))),
            **({"g": f"g{int(r.paretovariate(0.6))}"} if r.random() < 0.9 else {}),
            **({"k": r.randrange(300)} if r.random() < 0.9 else {})}


@pytest.fixture
def docs(client):
    r, written = Random(1), {}
    for index, shards in (("a", 1), ("b", 3)):
        client.create(index, FIELDS, number_of_shards=shards)
        for count in (1300, 200):
            batch = {f"{index}{len(written) + n}": document(r) for n in range(count)}
            client.load(index, batch)
            written |= batch
    return written


def hits_of(client, body, index="a,b"):
    return client.post("/_search" if "pit" in body else f"/{index}/_search", body)["hits"]["hits"]


def walk(client, body, between=lambda: None):
    found = []
    while page := hits_of(client, body):
        found += page
        body = {**body, "search_after": page[-1]["sort"]}
        between()
    return found


def scroll(client, index, body):
    found, page = [], client.search(index, body, scroll="1m")
    while page["hits"]["hits"]:
        found += page["hits"]["hits"]
        page = client.post("/_search/scroll", {"scroll": "1m", "scroll_id": page["_scroll_id"]})
    return found


def ids(hits):
    return [hit["_id"] for hit in hits]


@pytest.mark.parametrize("sort", [["n"], ["_score"], ["_shard_doc"], [{"g": "desc"}]])
def test_paging_a_point_in_time_is_blind_to_writes_and_merges(client, docs, sort):
    pit = {"id": client.post("/a,b/_pit", keep_alive="1m")["id"]}
    victims = iter(docs)

    def disturb():
        client.delete(f"/a/_doc/{next(victims)}")
        client.post("/b/_doc", {"n": 1}, refresh=True)
        client.post("/a,b/_forcemerge", max_num_segments=1)

    found = walk(client, {"pit": pit, "sort": sort, "size": 700, "_source": False}, disturb)
    assert sorted(ids(found)) == sorted(docs)
    assert len({hit["sort"][-1] for hit in found}) == len(docs)
    assert client.delete("/_pit", pit) == {"succeeded": True, "num_freed": 4}
    assert client.error(404, "POST", "/_search", {"pit": pit})["type"] == (
        "search_context_missing_exception")


def test_a_point_in_time_expires_unless_it_is_kept_alive(client):
    client.create("a")

    def open_and_extend():
        point = client.post("/a/_pit", keep_alive="100ms")["id"]
        reply = client.request("POST", "/_search", {"pit": {"id": point, "keep_alive": "1h"}})
        return reply.status == 200 and point

    kept = until(open_and_extend)
    short = client.post("/a/_pit", keep_alive="100ms")["id"]
    until(lambda: client.get("/a/_stats")["_all"]["total"]["search"]["open_contexts"] <= 1)
    client.error(404, "POST", "/_search", {"pit": {"id": short}})
    assert client.post("/_search", {"pit": {"id": kept}})["pit_id"] == kept


@pytest.mark.parametrize("count, field", [(2, None), (3, None), (7, None), (4, "k"), (5, "g")])
def test_slices_share_out_every_document_once(client, docs, count, field):
    pit = {"id": client.post("/a,b/_pit", keep_alive="1m")["id"]}
    by_pit, by_scroll = [], []
    for number in range(count):
        body = {"slice": {"id": number, "max": count, **({"field": field} if field else {})},
                "size": 2000, "_source": False}
        by_pit += ids(walk(client, {**body, "pit": pit, "sort": ["_shard_doc"]}))
        by_scroll += ids(scroll(client, "a,b", body))
        # A document that is written again must stay in its slice.
        client.load("a", {name: docs[name] for name in list(docs)[:50]})
    assert sorted(by_pit) == sorted(by_scroll) == sorted(docs)


@pytest.mark.parametrize("order", ["asc", "desc"])
def test_paging_over_a_field_with_two_number_types(client, order):
    client.load("a", {"1.5": {"v": 1.5}, "2.0": {"v": 2.0}, "3.5": {"v": 3.5}})
    client.load("b", {"1": {"v": 1}, "3": {"v": 3}, "4": {"v": 4}})
    body = {"size": 1, "sort": [{"v": order}]}
    expected = sorted(["1", "1.5", "2.0", "3", "3.5", "4"], reverse=order == "desc")
    assert ids(scroll(client, "a,b", body)) == ids(walk(client, body)) == expected


@pytest.mark.parametrize("order", [{}, {"sort": [{"g": "desc"}, "k"], "track_scores": True},
                                   {"sort": ["_doc"]}])
def test_a_long_scroll_gives_the_hits_of_one_search(client, docs, order):
    body = {"query": {"match": {"text": "a b"}}, "_source": False, **order}
    assert scroll(client, "a,b", {**body, "size": 13}) == hits_of(client, {**body, "size": 3000})


def test_a_scroll_page_that_fails_is_not_skipped(start_server):
    loader = start_server()
    loader.client.load("a", [{"n": 0}, {"n": 1, "big": [0] * 300_000}, {"n": 2}])
    loader.stop()
    limit = {"indices.breaker.request.limit": "4mb"}
    client = start_server(settings=limit, data=loader.data).client
    page = client.search("a", {"size": 1, "sort": ["n"], "_source": ["n"]}, scroll="1m")
    for _ in range(2):
        client.error(429, "POST", "/_search/scroll",
                     {"scroll": "1m", "scroll_id": page["_scroll_id"]})


@pytest.mark.parametrize("field", ["g", "k"])
@pytest.mark.parametrize("order", [{}, {"sort": [{"n": "desc"}]}, {"sort": ["g", "n"]}])
@pytest.mark.parametrize("size", [1, 10, 120])
def test_collapse_keeps_the_best_hit_of_each_group(client, docs, field, order, size):
    body = {"query": {"match": {"text": "a b"}}, "_source": False, **order}
    best = {}
    for hit in hits_of(client, {**body, "size": 3000}):
        best.setdefault(docs[hit["_id"]].get(field), hit["_id"])
    collapsed = hits_of(client, {**body, "size": size, "collapse": {"field": field}})
    assert ids(collapsed) == list(best.values())[:size]


@pytest.mark.parametrize("field", ["g", "k"])
def test_a_collapsed_hit_shows_its_group(client, docs, field):
    inner = {"name": "rest", "size": 2, "sort": ["n"]}
    hits = hits_of(client, {"sort": [{field: {"missing": "_first"}}], "size": 3,
                            "collapse": {"field": field, "inner_hits": inner}})
    assert field not in hits[0]["_source"]
    for hit in hits:
        group = [doc["n"] for doc in docs.values() if doc.get(field) == hit["_source"].get(field)]
        shown = hit["inner_hits"]["rest"]["hits"]
        assert shown["total"]["value"] == len(group)
        assert [member["sort"][0] for member in shown["hits"]] == sorted(group)[:2]


def test_a_post_filter_spares_aggregations(client, docs):
    found = client.search("a,b", {"post_filter": {"term": {"n": 7}},
                                  "aggs": {"all": {"value_count": {"field": "n"}}}})
    assert found["hits"]["total"]["value"] == sum(doc["n"] == 7 for doc in docs.values())
    assert found["aggregations"]["all"]["value"] == len(docs)


def test_terminate_after_bounds_each_shard(client, docs):
    found = client.search("a,b", {"terminate_after": 5, "query": {"match": {"text": "a"}},
                                  "aggs": {"all": {"value_count": {"field": "n"}}}})
    assert found["terminated_early"]
    assert found["hits"]["total"]["value"] == found["aggregations"]["all"]["value"] == 20
    assert not client.search("a", {"terminate_after": 1500})["terminated_early"]


def test_rescore_reorders_only_its_window(client):
    client.load("a", [{"text": "x " * (6 - n) + "y " * n, "n": n} for n in range(6)])
    query = {"match": {"text": "x"}}
    first = hits_of(client, {"query": query}, "a")
    boosted = {"constant_score": {"filter": {"terms": {"n": [2, 4]}}, "boost": 10}}
    second = hits_of(client, {"query": query, "rescore": {"window_size": 3, "query": {
        "rescore_query": boosted, "query_weight": 2}}}, "a")
    assert ids(second) == ["2", "0", "1", "3", "4", "5"]
    assert [hit["_score"] for hit in second[:2]] == pytest.approx(
        [2 * first[2]["_score"] + 10, 2 * first[0]["_score"]])


def test_profile_shows_the_strategy_and_what_it_skipped(client):
    client.load("a", [{"n": n} for n in range(5000)])
    client.post("/a/_forcemerge", max_num_segments=1)
    client.post("/a/_refresh")
    [shard] = client.search("a", {"profile": True, "sort": [{"n": "desc"}]})["profile"]["shards"]
    strategy = shard["searches"][0]["strategy"]
    assert (strategy["ranking"], strategy["counting"]) == ("best_blocks_first", "statistics")
    assert strategy["blocks"] == 5 and strategy["blocks_skipped"] >= 1
    assert strategy["documents"] == 5000 and strategy["documents_skipped"] >= 900
    assert shard["time_in_nanos"] > 0


@pytest.mark.parametrize("body, reason", [
    ({"slice": {"id": 0, "max": 2}}, "[slice] can only be used with"),
    ({"sort": ["_shard_doc"]}, "without [point in time]"),
    ({"pit": {"id": "x"}}, "[indices] cannot be used with point in time"),
    ({"sort": ["n"], "rescore": {"query": {"rescore_query": {"match_all": {}}}}}, "[rescore]"),
    ({"collapse": {"field": "g"}, "sort": ["n"], "search_after": [1]}, "[collapse]"),
])
def test_options_that_do_not_go_together(client, body, reason):
    client.create("a", FIELDS)
    assert reason in client.error(400, "POST", "/a/_search", body)["reason"]


def test_min_score_drops_matches_everywhere(client, docs):
    steps = [{"constant_score": {"filter": {"range": {"n": {"lt": end}}}}} for end in (10, 20)]
    found = client.search("a,b", {"query": {"bool": {"should": steps}}, "min_score": 2,
                                  "aggs": {"top": {"max": {"field": "n"}}}})
    assert found["hits"]["total"]["value"] == sum(doc["n"] < 10 for doc in docs.values())
    assert found["aggregations"]["top"]["value"] == 9


def test_a_script_rescores_its_window(client):
    client.load("a", [{"n": n} for n in range(4)])
    rescore = {"window_size": 3, "script": {"script": "_score + doc['n'].value"}}
    hits = hits_of(client, {"rescore": rescore}, "a")
    assert [(hit["_id"], hit["_score"]) for hit in hits] == [("2", 3), ("1", 2), ("0", 1), ("3", 1)]


def test_a_point_in_time_takes_no_choice_of_indices(client):
    client.create("a")
    body = {"pit": {"id": client.post("/a/_pit", keep_alive="1m")["id"]}}
    error = client.error(400, "POST", "/_msearch", ndjson([{}, {}, {"index": "a"}, body]))
    assert "[indices] cannot be used" in error["reason"]
    error = client.error(400, "POST", "/_search", body, ignore_unavailable=True)
    assert "[indicesOptions] cannot be used" in error["reason"]


@pytest.mark.parametrize("name, least", [("batched_reduce_size", 2), ("pre_filter_shard_size", 1),
                                         ("max_concurrent_shard_requests", 1)])
def test_hints_have_a_least_value(client, name, least):
    client.get("/_search", **{name: least})
    error = client.error(400, "GET", "/_search", **{name: least - 1})
    assert f"must be >= {least}" in error["reason"]
