"""What each cluster resolves for a search across clusters, and what it keeps between requests."""

from itertools import cycle

import pytest

from harness import until
from harness.cluster import Cluster, Node
from harness.etcd import free_port
from harness.link import Link
from harness.remotes import add_remote, configure, remove_remote

FIELDS = {"n": {"type": "long"}, "tag": {"type": "keyword"}}
BOTH = "logs,far:logs"


@pytest.fixture(scope="module")
def near():
    with Cluster(2) as started:
        yield started


@pytest.fixture(scope="module")
def clusters(near):
    """Two nodes with the even numbers below 20, and a remote with the odd ones."""
    with Node("far", {}) as far:
        for client, first in ((near[0].client, 0), (far.client, 1)):
            client.create("logs", FIELDS, number_of_shards=2, number_of_replicas=0)
            client.load("logs", {n: {"n": n, "tag": f"t{n % 4}"} for n in range(first, 20, 2)})
        add_remote(near[0].client, "far", far.transport_port)
        add_remote(far.client, "back", near[0].transport_port)
        configure(near[0].client, "gone", mode="proxy", proxy_address=f"127.0.0.1:{free_port()}")
        yield near[0].client, near[1].client, far.client
        until(lambda: open_contexts(near[0].client) == open_contexts(far.client) == 0)


def open_contexts(client):
    return client.get("/_stats")["_all"]["total"]["search"]["open_contexts"]


def numbers(reply):
    return [hit["_source"]["n"] for hit in reply["hits"]["hits"]]


def skipped(reply):
    details = reply["_clusters"]["details"]
    return [alias for alias, entry in details.items() if entry["status"] == "skipped"]


def store(client, name, source):
    client.put(f"/_scripts/{name}", {"script": {"lang": "painless", "source": source}})


def test_any_node_goes_on_with_a_scroll_and_names_what_it_left_out(clusters):
    first, second, far = clusters
    page = first.search(f"{BOTH},gone:logs", {"size": 3, "sort": ["tag"]}, scroll="1m")
    assert open_contexts(far) == 2
    seen = []
    while page["hits"]["hits"]:
        assert skipped(page) == ["gone"]
        seen += numbers(page)
        page = (first, second)[len(seen) % 2].post(
            "/_search/scroll", {"scroll_id": page["_scroll_id"], "scroll": "1m"})
    assert seen == numbers(first.search(BOTH, {"size": 20, "sort": ["tag"]}))
    assert second.delete("/_search/scroll", {"scroll_id": page["_scroll_id"]})["num_freed"] == 4
    assert open_contexts(far) == open_contexts(first) == 0
    first.error(404, "POST", "/_search/scroll", {"scroll_id": page["_scroll_id"]})


def test_a_scroll_that_fails_or_is_not_renewed_keeps_nothing(clusters):
    near, _, far = clusters
    near.error(404, "POST", "/none,far:logs/_search", scroll="1m")
    until(lambda: open_contexts(far) == 0)
    page = near.search(BOTH, {"size": 3}, scroll="1m")
    assert len(numbers(near.post("/_search/scroll", {"scroll_id": page["_scroll_id"]}))) == 3
    until(lambda: open_contexts(far) == open_contexts(near) == 0)


def test_a_scroll_keeps_the_document_that_a_remote_looked_up(clusters):
    near, _, far = clusters
    far.create("liked", FIELDS)
    far.load("liked", {n: {"n": n, "tag": "same"} for n in range(5)})
    like = {"like": [{"_id": "0"}], "fields": ["tag"], "min_term_freq": 1, "min_doc_freq": 1}
    page = near.search("far:liked", {"size": 2, "sort": ["n"], "query": {"more_like_this": like}},
                       scroll="1m")
    far.load("liked", {0: {"n": 0, "tag": "other"}})
    assert numbers(near.post("/_search/scroll", {"scroll_id": page["_scroll_id"]})) == [3, 4]


def test_a_point_in_time_pages_through_ties(clusters):
    first, second, _ = clusters
    opened = first.post(f"/{BOTH},gone:logs/_pit", keep_alive="1m")
    assert (opened["_shards"]["total"], skipped(opened)) == (4, ["gone"])
    all_tie = [{"none": {"unmapped_type": "long"}}]
    body, seen = {"size": 3, "sort": all_tie, "pit": {"id": opened["id"]}}, []
    while (page := second.post("/_search", body))["hits"]["hits"]:
        assert skipped(page) == ["gone"]
        seen += numbers(page)
        body["search_after"] = page["hits"]["hits"][-1]["sort"]
    assert seen == numbers(first.search(BOTH, {"size": 20, "sort": all_tie}))
    assert second.delete("/_pit", {"id": opened["id"]}) == {"succeeded": True, "num_freed": 4}
    first.error(400, "POST", "/_search", {"pit": {"id": opened["id"][:-3]}})


def test_the_filter_of_a_point_in_time_sees_the_alias(clusters):
    near = clusters[0]
    opened = near.post(f"/{BOTH}/_pit", {"index_filter": {"term": {"_index": "far:logs"}}},
                       keep_alive="1m")
    assert numbers(near.post("/_search", {"pit": {"id": opened["id"]}, "sort": ["n"]})) == list(
        range(1, 20, 2))
    near.close_point_in_time(opened["id"])


def test_the_two_calls_of_a_search_may_reach_different_nodes(near, clusters):
    ports = cycle(near[at].transport_port for at in (0, 1))

    class Balancer(Link):
        target_port = property(lambda _: next(ports), lambda *_: None)

    far = clusters[2]
    with Balancer(0) as balancer:
        add_remote(far, "balanced", balancer.port)
        for params in 4 * [{"ccs_minimize_roundtrips": False},
                           {"search_type": "dfs_query_then_fetch"}]:
            assert numbers(far.search("logs,balanced:logs", {"sort": ["n"]}, **params)) == list(
                range(10))
        remove_remote(far, "balanced")


def test_a_remote_leads_no_further(clusters):
    near, _, far = clusters
    assert far.count("back:logs") == 10
    assert near.request("POST", "/far:back:logs/_search").status == 400
    beyond = {"terms": {"tag": {"index": "far:back:logs", "id": "0", "path": "tag"}}}
    assert near.request("POST", "/logs/_count", {"query": beyond}).status in (400, 404)


def test_stored_scripts_are_found_where_they_run(clusters):
    near, _, far = clusters
    store(far, "small", "doc['n'].value < 6")
    store(far, "add", "state.n += doc['n'].value")
    store(near, "twice", "params.most * 2")
    store(near, "total", "long n = 0; for (s in states) { n += s } n")
    reply = near.search("far:logs", {"query": {"script": {"script": {"id": "small"}}}, "aggs": {
        "sum": {"scripted_metric": {
            "init_script": "state.n = 0L", "map_script": {"id": "add"},
            "combine_script": "state.n", "reduce_script": {"id": "total"}}},
        "tags": {"terms": {"field": "tag"}, "aggs": {
            "most": {"max": {"field": "n"}},
            "twice": {"bucket_script": {"buckets_path": {"most": "most"},
                                        "script": {"id": "twice"}}}}}}})["aggregations"]
    assert reply["sum"]["value"] == 9
    assert [bucket["twice"]["value"] for bucket in reply["tags"]["buckets"]] == [10, 6]


def test_only_this_cluster_limits_buckets(clusters):
    near, _, far = clusters
    body = {"aggs": {"n": {"terms": {"field": "n", "size": 20}}}}
    far.put("/_cluster/settings", {"persistent": {"search.max_buckets": 1}})
    assert len(near.search(BOTH, body)["aggregations"]["n"]["buckets"]) == 20
    refusal = far.error(400, "POST", "/back:logs/_search", body)
    assert refusal["type"] == "too_many_buckets_exception"
    far.put("/_cluster/settings", {"persistent": {"search.max_buckets": None}})


def test_a_boost_is_for_the_cluster_that_it_names(clusters):
    def scores(indices, *boosts):
        reply = clusters[0].search(indices, {"size": 20, "indices_boost": list(boosts)})
        return {hit["_index"]: hit["_score"] for hit in reply["hits"]["hits"]}

    assert scores(BOTH, {"far:lo*": 3}, {"logs": 2}) == {"far:logs": 3, "logs": 2}
    assert scores(BOTH, {"logs": 2}) == {"far:logs": 1, "logs": 2}
    assert scores("far:logs", {"logs": 2}) == {"far:logs": 2}
    assert scores("logs", {"far:logs": 2}) == {"logs": 1}


@pytest.mark.parametrize("searcher, indices", [(0, BOTH), (2, "logs,back:logs")])
def test_a_hit_that_cannot_be_fetched_matters_only_if_it_wins(clusters, searcher, indices):
    def search(size):
        return clusters[searcher].request("POST", f"/{indices}/_search", {
            "size": size, "sort": ["n"], "_source": True,
            "script_fields": {"x": {"script": "10 / (doc['n'].value / 2 - 3)"}}},
            ccs_minimize_roundtrips=True)

    assert numbers(search(6).json) == list(range(6))
    assert search(8).status == 400


def test_a_count_never_hides_a_cluster_that_was_left_out(clusters):
    near = clusters[0]
    reply = near.get(f"/{BOTH},gone:logs/_count")
    assert (reply["count"], skipped(reply)) == (20, ["gone"])
    assert "[gone]" in near.error(503, "GET", "/_cat/count/logs,gone:logs")["reason"]
    assert near.search("gone:logs", {"aggs": {"n": {"max": {"field": "n"}}}})["hits"]["hits"] == []
