"""Searches through any node of a cluster: one node's answers, also while copies are lost."""

import json
import socket
from itertools import islice

import pytest

from harness.client import ndjson
from harness.connection import encode_request
from harness.faults.network import WiredCluster
from harness.scenario.features import features_for
from harness.scenario.runner import Remote, play
from harness.scenario.script import Scenario
from harness.streaming import Download
from harness.waiting import until

FIELDS = {"n": {"type": "long"}, "group": {"type": "keyword"}, "text": {"type": "text"},
          "padding": {"type": "text", "index": False}}
GROUPS = {"field": "group", "inner_hits": [
    {"name": "last", "sort": [{"n": "desc"}], "size": 2, "from": 1}, {"name": "best", "size": 1}]}
BODIES = [
    {"query": {"match": {"text": "w1 w2"}}, "highlight": {"fields": {"text": {}}}},
    {"sort": ["n"], "from": 40, "size": 100},
    {"sort": ["n"], "from": 500, "size": 100},
    {"size": 0, "aggs": {"g": {"terms": {"field": "group", "size": 3},
                               "aggs": {"top": {"top_hits": {"size": 2, "sort": ["n"]}}}}}},
    {"sort": ["n"], "collapse": GROUPS, "from": 1, "query": {"match": {"text": "w1 w3"}}},
    {"sort": ["n"], "collapse": GROUPS, "terminate_after": 5},
    {"query": {"terms": {"group": {"index": "a", "id": "3", "path": "group"}}}, "size": 50},
    {"query": {"match": {"text": "w1"}}, "indices_boost": [{"a": 2}],
     "rescore": {"window_size": 200, "query": {"rescore_query": {"match": {"text": "w4"}}}}},
    {"suggest": {"s": {"text": "w11", "term": {"field": "text", "min_word_length": 2}}}},
]


def fill(client, count=200, padding=10, **settings):
    client.create("a", FIELDS, **{"number_of_shards": 3, "number_of_replicas": 0, **settings})
    client.load("a", ({"n": n, "group": f"g{n % 7}", "text": f"w{n % 5} " * (n % 3 + 1) + "w4",
                       "padding": "x" * padding} for n in range(count)))
    client.put("/a/_alias/low", {"filter": {"range": {"n": {"lt": 150}}}})


def timeless(reply):
    return {key: value for key, value in reply.items() if key != "took"}


def numbers(reply):
    return [hit["_source"]["n"] for hit in reply["hits"]["hits"]]


def open_contexts(client):
    return client.get("/a/_stats")["_all"]["total"]["search"]["open_contexts"]


class Spread(Remote):
    """Gives each shard a single copy, so that most are on other nodes."""

    def create(self, scenario):
        for index in scenario.shards:
            definition = scenario.definition(index)
            definition.setdefault("settings", {})["number_of_replicas"] = 0
            self.client.put(f"/{index}", definition)


@pytest.mark.parametrize("seed", range(4))
def test_random_searches_equal_those_of_one_node(cluster, client, seed):
    scenario = Scenario(seed, 150, 120, features=list(features_for("model").values()))
    differences = list(islice(play(scenario, Spread(cluster[seed % 3].client), Remote(client)), 3))
    assert not differences, "\n".join(differences)


def test_every_node_answers_as_a_lone_node_does(cluster, client):
    fill(client)
    fill(cluster.client)
    match = {"query": {"match": {"text": "w2"}}}
    requests = [("/low/_search", body, {"search_type": kind, "rest_total_hits_as_int": as_int})
                for body in BODIES
                for kind, as_int in (("query_then_fetch", False), ("dfs_query_then_fetch", True))]
    requests += [
        ("/a/_search", BODIES[1], {"preference": "_shards:1"}),
        ("/a/_search", {"sort": ["n"], "from": 5}, {"preference": "_shards:2"}),
        ("/low/_count", match, {}),
        ("/a/_explain/2", match, {"_source": True}),
        ("/low/_validate/query", match, {"explain": True, "all_shards": True}),
        ("/a/_field_caps", {"index_filter": {"term": {"n": 7}}},
         {"fields": "*", "include_empty_fields": False}),
        ("/a/_field_caps", {"index_filter": {"range": {"n": {"gt": 999}}}}, {"fields": "*"})]
    lines = "".join(f"{{}}\n{json.dumps(body)}\n" for body in BODIES)
    for node in cluster:
        for path, body, params in requests:
            assert (timeless(node.client.post(path, body, **params))
                    == timeless(client.post(path, body, **params))), (path, body, params)
        assert ([timeless(one) for one in node.client.post("/a/_msearch", lines)["responses"]]
                == [timeless(one) for one in client.post("/a/_msearch", lines)["responses"]])
        assert node.client.get("/a/_shard_skew") == client.get("/a/_shard_skew")
        broken = {"query": {"term": {"n": "x"}}}
        assert (node.client.error(400, "POST", "/a/_search", broken)
                == client.error(400, "POST", "/a/_search", broken))
    assert open_contexts(cluster.client) == 0


def test_large_hits_stream_and_a_client_that_leaves_frees_them(cluster):
    fill(cluster.client, count=60, padding=400_000)
    body = {"sort": ["n"], "size": 60}
    reply = cluster.client.search("a", body)
    assert numbers(reply) == list(range(60))
    assert {len(hit["_source"]["padding"]) for hit in reply["hits"]["hits"]} == {400_000}
    with socket.create_connection(("127.0.0.1", cluster.client.port)) as leaver:
        leaver.sendall(encode_request("POST", "/a/_search", json.dumps(body).encode(), None))
        assert leaver.recv(12) == b"HTTP/1.1 200"
    until(lambda: open_contexts(cluster.client) == 0)


def test_scroll_and_point_in_time_go_on_from_any_node(cluster):
    fill(cluster.client)
    point = cluster[1].client.open_point_in_time("low")
    page = cluster[0].client.search("low", {"sort": ["n"], "size": 40}, scroll="1m")
    assert cluster[2].client.post("/a/_delete_by_query", {"query": {"range": {"n": {"gte": 20}}}},
                                  slices=2, scroll_size=30, refresh=True)["deleted"] == 180
    seen, scroll = [], page["_scroll_id"]
    while numbers(page):
        assert page["hits"]["total"]["value"] == 150
        seen += numbers(page)
        page = cluster[len(seen) % 3].client.post("/_search/scroll",
                                                  {"scroll_id": scroll, "scroll": "1m"})
    assert seen == list(range(150))
    slices = [numbers(node.client.post("/_search", {"pit": {"id": point}, "size": 200,
                                                    "slice": {"id": number, "max": 3}}))
              for number, node in enumerate(cluster)]
    assert sorted(sum(slices, [])) == list(range(150))
    assert cluster[2].client.delete("/_pit", {"id": point})["num_freed"] == 3
    assert cluster[1].client.delete("/_search/scroll/_all")["num_freed"] == 3
    for node in cluster:
        node.client.error(404, "POST", "/_search", {"pit": {"id": point}})
        node.client.error(404, "POST", "/_search/scroll", {"scroll_id": scroll})
        node.client.error(400, "POST", "/_search", {"pit": {"id": point[:-4]}})
    cluster.client.post("/a/_pit", keep_alive="50ms")
    until(lambda: open_contexts(cluster.client) == 0)
    cluster.client.post("/_reindex", {"source": {"index": "a"}, "dest": {"index": "b"}},
                        refresh=True)
    assert numbers(cluster.client.search("b", {"sort": ["n"], "size": 50})) == list(range(20))


def test_a_lost_node_costs_only_the_shards_without_a_replica(start_cluster):
    cluster = start_cluster()
    client, victim = cluster.client, cluster[2]
    fill(client, number_of_shards=6, number_of_replicas=1)
    client.create("b", number_of_shards=3, number_of_replicas=0)
    cluster.wait_for_green()
    client.post("/a/_refresh")
    lost = [shard for shard in range(3) if cluster.primary("b", shard) is victim]
    assert 0 < len(lost) < 3
    toward = {"preference": f"_prefer_nodes:{victim.name}"}
    profile = client.search("a", {"profile": True}, **toward)["profile"]["shards"]
    assert victim.id in {shard["node_id"] for shard in profile}
    assert {len(copies) for copies in client.get("/a/_search_shards")["shards"]} == {2}
    point = client.open_point_in_time("b")
    victim.kill()
    for node in cluster.running:
        reply = node.client.search("a", {"sort": ["n"], "size": 200}, **toward)
        assert (reply["_shards"]["failed"], numbers(reply)) == (0, list(range(200)))
        for shards in (node.client.search("b")["_shards"],
                       node.client.post("/_search", {"pit": {"id": point}})["_shards"]):
            assert (shards["total"], shards["failed"]) == (3, len(lost))
            assert shards["failures"][0]["shard"] == lost[0]
        node.client.error(503, "GET", "/b/_search", allow_partial_search_results=False)


def test_a_job_that_ends_while_a_peer_is_cut_off_frees_its_views_there_later():
    with WiredCluster(2) as cluster:
        client, peer = cluster.client, cluster[1].client
        fill(client)
        task = client.post("/a/_update_by_query", scroll_size=1, requests_per_second=0.0001,
                           wait_for_completion=False)["task"]
        with cluster.network.cut(cluster.links_from(cluster[0]), "reset"):
            client.post(f"/_tasks/{task}/_cancel")
            until(lambda: open_contexts(peer) < 3)
            assert open_contexts(peer) > 0
        until(lambda: open_contexts(peer) == 0)


@pytest.mark.parametrize("settings, refusal", [
    ({"node.processors": 1, "thread_pool.cpu.queue_size": 0}, "es_rejected_execution_exception"),
    ({"network.breaker.inflight_requests.limit": "1b"}, "circuit_breaking_exception")],
    ids=["queue", "breaker"])
def test_an_overloaded_peer_refuses_only_what_no_other_copy_can_serve(start_cluster, settings,
                                                                      refusal):
    cluster = start_cluster(1)
    client = cluster.client
    fill(client, number_of_shards=1, number_of_replicas=1)
    busy = cluster.add(settings)
    client.create("b", number_of_replicas=0, **{"routing.allocation.require._name": busy.name})
    cluster.wait_for_green()
    slow = {"query": {"script": {"script": "long s; for (int i = 0; i < 200000; i++) "
                                           "{ s += i + doc['n'].value } return s > 0"}}}
    toward = {"preference": f"_prefer_nodes:{busy.name}", "allow_partial_search_results": False}

    def is_refused():
        assert numbers(client.search("a", {"sort": ["n"]}, **toward)) == list(range(10))
        client.close_point_in_time(client.post("/a/_pit", keep_alive="1m", **toward)["id"])
        response = client.request("POST", "/b/_search")
        return response.status == 429 and response.json["error"]["type"] == refusal

    with Download(busy.port, "/a/_msearch", ndjson([{}, slow] * 200)):
        for _ in range(3):
            until(is_refused)
