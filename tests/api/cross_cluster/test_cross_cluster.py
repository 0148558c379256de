"""Searches of remote clusters through links that count round trips, and that fail."""

import json
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from random import Random

import pytest

from harness import Server, encode_request, until
from harness.cluster import Node
from harness.link import Link
from harness.remotes import add_remote, configure, is_background, remove_remote

FIELDS = {"n": {"type": "long"}, "group": {"type": "keyword"}, "text": {"type": "text"},
          "padding": {"type": "text", "index": False}}
BY_NUMBER = {"sort": ["n"]}
GROUPED = {**BY_NUMBER, "collapse": {"field": "group", "inner_hits": {
    "name": "last", "size": 2, "sort": [{"n": "desc"}]}}}
DFS = {"search_type": "dfs_query_then_fetch"}
LARGE_HITS, LARGE_BYTES = 40, 100_000
# Each document takes long, so that a search of thousands outlasts any test that does not stop it.
SLOW = {"size": 0, "track_total_hits": True, "query": {"script": {
    "script": "long x = doc['n'].value; for (int i = 0; i < 900000; i++) { x += i } x > 0"}}}


def fill(client, index, numbers, shards=1, padding=0):
    noise = Random(index)
    client.create(index, FIELDS, number_of_shards=shards, number_of_replicas=0)
    client.load(index, {n: {"n": n, "group": f"g{n % 7}", "text": f"w{n % 5} sea",
                            "padding": noise.randbytes(padding // 2).hex()} for n in numbers})


def numbers(reply):
    return [hit["_source"]["n"] for hit in reply["hits"]["hits"]]


def statuses(reply):
    return {alias: entry["status"] for alias, entry in reply["_clusters"]["details"].items()}


def holdings(server):
    """What a search could leave behind."""
    node, = server.client.get("/_nodes/stats/indices,breaker")["nodes"].values()
    searches = server.client.get("/_tasks", actions="*search*", group_by="none")["tasks"]
    return (node["indices"]["search"]["open_contexts"], len(searches),
            node["breakers"]["request"]["estimated_size_in_bytes"])


@pytest.fixture(scope="module")
def servers():
    """The local cluster has the even numbers, and each index of the remote one has odd ones."""
    with Server() as local, Node("remote", {}) as remote:
        fill(local.client, "near", range(0, 200, 2), shards=2)
        fill(remote.client, "few", range(1, 200, 2), shards=5)
        fill(remote.client, "large", range(1, 2 * LARGE_HITS, 2), padding=LARGE_BYTES)
        yield local, remote


@pytest.fixture
def local(servers):
    return servers[0].client


@pytest.fixture
def remote(servers):
    return servers[1].client


@pytest.fixture
def connect(servers):
    """`connect(alias, round_trip_seconds, skip_unavailable=False)` gives a link to the remote.

    Afterwards both clusters must let go of everything, while the links are still there.
    """
    local, remote = servers
    before = [holdings(server) for server in servers]
    with ExitStack() as links:
        def make(alias, round_trip_seconds=0, **settings):
            link = links.enter_context(Link(remote.transport_port, round_trip_seconds,
                                            is_background=is_background))
            links.callback(remove_remote, local.client, alias)
            add_remote(local.client, alias, link.port, **settings)
            return link

        yield make
        until(lambda: [holdings(server) for server in servers] == before)
    for server in servers:
        server.check()


@pytest.fixture
def in_background(servers):
    """Sends a search on a connection of its own, and gives the future of its reply."""
    def search(indices, body, params):
        with servers[0].connect() as client:
            return client.request("POST", f"/{indices}/_search", body, **params)

    with ThreadPoolExecutor(8) as pool:
        yield lambda indices, body=None, **params: pool.submit(search, indices, body, params)


@contextmanager
def exactly(round_trips, link):
    """Needing more is a timeout, since the link holds those replies back."""
    with link.counting(round_trips) as traffic:
        yield traffic
    assert traffic.round_trips == round_trips


def is_down(client, alias):
    return client.get("/_remote/info")[alias]["link"]["down"]


@pytest.mark.parametrize("shards", [5, 500])
def test_round_trips_do_not_depend_on_the_number_of_shards(local, remote, connect, shards):
    fill(remote, "spread", range(1, 2000, 2), shards)
    link, both = connect("far", 0.1), "near,far:spread"
    summed = {**BY_NUMBER, "aggs": {"groups": {"terms": {"field": "group"}}}}
    for round_trips, params in [(1, {}), (1, {"ccs_minimize_roundtrips": True}),
                                (2, {"ccs_minimize_roundtrips": False}), (2, DFS)]:
        with exactly(round_trips, link):
            reply = local.search(both, summed, **params)
        assert (numbers(reply), reply["_shards"]["successful"]) == (list(range(10)), shards + 2)
    with exactly(2, link):
        first = local.search(both, GROUPED)["hits"]["hits"][0]
    assert numbers(first["inner_hits"]["last"]) == [1995, 1981]
    with exactly(1, link):
        assert local.count(both) == 1100

    with exactly(1, link):
        page = local.search(both, BY_NUMBER, scroll="1m")
    with exactly(1, link):
        page = local.post("/_search/scroll", {"scroll_id": page["_scroll_id"], "scroll": "1m"})
    assert numbers(page) == list(range(10, 20))
    local.delete("/_search/scroll", {"scroll_id": page["_scroll_id"]})

    with exactly(1, link):
        point = local.open_point_in_time(both)
    with exactly(1, link):
        assert numbers(local.post("/_search", {**BY_NUMBER, "pit": {"id": point}}))[-1] == 9
    local.close_point_in_time(point)
    remote.delete("/spread")


def test_the_choice_follows_the_bytes_at_stake(local, connect):
    link = connect("far", 0.02)
    deep = {**BY_NUMBER, "from": 2 * LARGE_HITS - 4, "size": 2, "profile": True}
    with exactly(1, link) as everything:
        local.search("near,far:large", deep, ccs_minimize_roundtrips=True)
    with exactly(2, link) as winners:
        local.search("near,far:large", deep, ccs_minimize_roundtrips=False)
    assert winners.reply_bytes < 2 * LARGE_BYTES < everything.reply_bytes / 5
    # The remote's winners lie among the hits that it sends unasked, across their end, and past it.
    for start, size in [(0, 1), (0, 4), (1, 70), (60, 6)]:
        with link.counting() as traffic:
            reply = local.search("near,far:large", {**deep, "from": start, "size": size})
        choice = reply["profile"]["clusters"]["far"]
        assert numbers(reply) == list(range(start, start + size))
        assert (choice["chosen_by_cost"], choice["round_trips"]) == (True, traffic.round_trips)


def test_remotes_are_asked_side_by_side(connect, in_background):
    links = [connect(alias) for alias in ("a", "b", "c")]
    for body, params, round_trips in [(BY_NUMBER, {}, 1), (BY_NUMBER, DFS, 2), (GROUPED, {}, 2),
                                      (BY_NUMBER, {"ccs_minimize_roundtrips": False}, 2)]:
        for held in range(1, round_trips + 1):
            with ExitStack() as counts:
                traffic = [counts.enter_context(link.counting(held - 1)) for link in links]
                reply = in_background("*:few", body, **params)
                # Each has this request before any has answered it.
                until(lambda: all(each.deepest_request == held for each in traffic))
            assert reply.result().json["_clusters"]["successful"] == 3


def expect_left_out(response, alias):
    reply = response.json
    assert statuses(reply) == {"(local)": "successful", alias: "skipped"}
    assert numbers(reply) == list(range(0, 20, 2))
    assert (reply["hits"]["total"]["value"], reply["_shards"]["total"]) == (100, 2)
    return reply["_clusters"]["details"][alias]["failures"][0]["reason"]


def expect_failure(response, alias):
    assert response.status >= 500
    assert f"[{alias}]" in response.json["error"]["reason"]
    return response.json["error"]


EXPECTATIONS = {True: expect_left_out, False: expect_failure}


def test_a_remote_that_is_down_or_hangs(local, connect, in_background):
    """All at once, since noticing a hang takes seconds."""
    cases = {f"{failure}-{after}-{skips}": (failure, after, skips)
             for failure in ("down", "hung") for after in (0, 300) for skips in (True, False)}
    links = {alias: connect(alias, skip_unavailable=skips)
             for alias, (_, _, skips) in cases.items()}
    with ExitStack() as failures:
        for alias, (failure, after, _) in cases.items():
            failures.enter_context(links[alias].failing(failure, after))
        for _ in ("unnoticed", "noticed"):
            replies = {alias: in_background(f"near,{alias}:few", BY_NUMBER) for alias in cases}
            for alias, (_, _, skips) in cases.items():
                EXPECTATIONS[skips](replies[alias].result(), alias)
            until(lambda: all(is_down(local, alias) for alias in cases))
    until(lambda: not any(is_down(local, alias) for alias in cases))
    assert local.search("*:few")["_clusters"]["successful"] == len(cases)


@pytest.mark.parametrize("skips", [True, False])
def test_a_slow_remote_misses_its_deadline(local, connect, in_background, skips):
    link = connect("far", skip_unavailable=skips)
    configure(local, "far", deadline="100ms")
    with link.counting(allowed_round_trips=0):
        reply = in_background("near,far:few", BY_NUMBER).result()
    assert EXPECTATIONS[skips](reply, "far")["type"] == "timeout_exception"


@pytest.mark.parametrize("skips", [True, False])
@pytest.mark.parametrize("body, params", [
    (BY_NUMBER, {"ccs_minimize_roundtrips": False}), (BY_NUMBER, DFS), (GROUPED, {})])
def test_a_remote_dies_between_two_round_trips(connect, in_background, body, params, skips):
    link = connect("far", skip_unavailable=skips)
    with ExitStack() as later:
        with link.counting(allowed_round_trips=1) as traffic:
            reply = in_background("near,far:few", {**body, "size": 10}, **params)
            until(lambda: traffic.deepest_request == 2)
            later.enter_context(link.failing("down"))
        if skips and body is GROUPED:
            assert numbers(reply.result().json) == list(range(0, 14, 2))
        else:
            EXPECTATIONS[skips](reply.result(), "far")


def test_a_remote_lost_after_the_first_byte_aborts_the_reply(connect, in_background):
    cases = [(failure, skips) for failure in ("down", "hung") for skips in (True, False)]
    with ExitStack() as failures:
        replies = []
        for number, (failure, skips) in enumerate(cases):
            link = connect(f"far{number}", skip_unavailable=skips)
            failures.enter_context(link.failing(failure, LARGE_HITS * LARGE_BYTES // 3))
            replies.append(in_background(f"near,far{number}:large", {**BY_NUMBER, "size": 100}))
        for reply in replies:
            with pytest.raises(ConnectionResetError):
                reply.result()


def test_a_scroll_loses_no_page_with_its_remote(local, connect):
    link = connect("far", skip_unavailable=True)
    scroll = {"scroll_id": local.search("near,far:few", BY_NUMBER, scroll="1m")["_scroll_id"]}
    with link.failing("down", after_reply_bytes=300):
        expect_failure(local.request("POST", "/_search/scroll", scroll, scroll="1m"), "far")
    until(lambda: local.search("far:few")["_clusters"]["successful"])
    assert numbers(local.post("/_search/scroll", scroll, scroll="1m")) == list(range(10, 20))
    local.delete("/_search/scroll", scroll)


def test_a_missing_remote_index(local, connect):
    connect("lax", skip_unavailable=True)
    connect("strict")
    reason = expect_left_out(local.request("POST", "/near,lax:none/_search", BY_NUMBER), "lax")
    assert reason["type"] == "index_not_found_exception"
    assert local.error(404, "GET", "/near,strict:none/_search")["index"] == "strict:none"
    empty = local.search("near,strict:none*", GROUPED)
    assert (statuses(empty)["strict"], numbers(empty)) == ("successful", list(range(0, 14, 2)))


@pytest.mark.parametrize("by_leaving", [True, False])
def test_cancellation_reaches_the_remote(servers, local, remote, connect, by_leaving):
    fill(remote, "endless", range(20_000))
    connect("far", skip_unavailable=True)
    idle = holdings(servers[1])
    with socket.create_connection(("127.0.0.1", local.port)) as searcher:
        searcher.sendall(encode_request("POST", "/far:endless/_search", json.dumps(SLOW).encode()))
        until(lambda: holdings(servers[1]) != idle)
        if not by_leaving:
            local.post("/_tasks/_cancel", actions="*search", wait_for_completion=True)
            assert searcher.recv(12) == b"HTTP/1.1 400"
    until(lambda: holdings(servers[1]) == idle)
    # Only a search that ran to its end is counted.
    assert remote.get("/endless/_stats")["_all"]["total"]["search"]["query_total"] == 0
    remote.delete("/endless")


def test_a_client_that_leaves_mid_stream_frees_the_remote(local, connect):
    link = connect("far")
    body = json.dumps({**BY_NUMBER, "size": 100}).encode()
    with link.failing("hung", LARGE_HITS * LARGE_BYTES // 3):
        with socket.create_connection(("127.0.0.1", local.port)) as leaver:
            leaver.sendall(encode_request("POST", "/near,far:large/_search", body))
            assert leaver.recv(12) == b"HTTP/1.1 200"


@pytest.mark.parametrize("minimize", [True, False])
def test_differing_mappings(local, remote, connect, minimize):
    connect("far")
    remote.create("other", {"n": {"type": "double"}, "group": {"type": "long"},
                            "only": {"type": "keyword"}})
    remote.load("other", [{"n": 0.5, "group": 1, "only": "x"}, {"n": 2.5, "group": 1}])
    mode, both = {"ccs_minimize_roundtrips": minimize}, "near,far:other"
    reply = local.search(both, {
        "size": 4, "sort": [{"n": {"numeric_type": "double"}}],
        "aggs": {"only": {"terms": {"field": "only"}}, "sum": {"sum": {"field": "n"}}}}, **mode)
    assert numbers(reply) == [0, 0.5, 2, 2.5]
    assert reply["aggregations"]["only"]["buckets"] == [{"key": "x", "doc_count": 1}]
    assert reply["aggregations"]["sum"]["value"] == 9903
    for body in ({"sort": ["group"]}, {"aggs": {"g": {"terms": {"field": "group"}}}}):
        local.error(400, "POST", f"/{both}/_search", body, **mode)
    reply = local.search("near,far:other,far:few", {"query": {"term": {"group": "g1"}}}, **mode)
    assert (statuses(reply)["far"], reply["hits"]["total"]["value"]) == ("partial", 29)
    assert [failure["index"] for failure in reply["_shards"]["failures"]] == ["far:other"]
    remote.delete("/other")


def test_a_series_continues_in_another_cluster(local, remote, connect):
    connect("far")
    properties = {"@timestamp": {"type": "date"},
                  "pod": {"type": "keyword", "time_series_dimension": True},
                  "sent": {"type": "long", "time_series_metric": "counter"}}
    for client, seconds in ((local, range(5)), (remote, range(5, 10))):
        client.create("series", properties, mode="time_series", routing_path=["pod"])
        samples = ({"@timestamp": 1_700_000_000_000 + 1000 * second, "pod": pod,
                    "sent": second * rate} for pod, rate in (("a", 3), ("b", 7))
                   for second in seconds)
        assert not client.bulk("series", (line for sample in samples
                                          for line in ({"create": {}}, sample)),
                               refresh=True)["errors"]
    reply = local.search("series,far:series", {"size": 0, "aggs": {"pods": {
        "time_series": {"keyed": False}, "aggs": {"rate": {"rate": {"field": "sent"}}}}}})
    assert [(bucket["key"]["pod"], bucket["doc_count"], bucket["rate"]["value"])
            for bucket in reply["aggregations"]["pods"]["buckets"]] == [("a", 10, 3), ("b", 10, 7)]
    for client in (local, remote):
        client.delete("/series")


def test_an_index_is_named_with_its_alias(local, connect):
    connect("a")
    connect("z")
    reply = local.search("near,*:few", {
        "query": {"terms": {"n": [0, 1]}}, "sort": [{"_index": "desc"}], "fields": ["_index"],
        "aggs": {"homes": {"terms": {"field": "_index"}}}})
    names = ["z:few", "near", "a:few"]
    assert ([(hit["_index"], hit["sort"], hit["fields"]["_index"]) for hit in reply["hits"]["hits"]]
            == [(name, [name], [name]) for name in names])
    assert [bucket["key"] for bucket in reply["aggregations"]["homes"]["buckets"]] == names[::-1]
    for query, count in [({"term": {"_index": "a:few"}}, 100), ({"term": {"_index": "few"}}, 0),
                         ({"wildcard": {"_index": "*:f*"}}, 200)]:
        assert local.count("near,*:few", query) == count


def test_look_ups_in_another_cluster(local, connect):
    link = connect("far", skip_unavailable=True)

    def group_of(index, id):
        return {"terms": {"group": {"index": index, "id": id, "path": "group"}}}

    with exactly(1, link):
        assert local.count("near", group_of("far:few", "3")) == 14
    with exactly(1, link):
        assert local.count("far:few", group_of("near", "8")) == 15
    with exactly(2, link):
        assert local.count("near,far:few", group_of("far:few", "3")) == 29
    like = {"more_like_this": {"like": [{"_index": "far:few", "_id": "3"}], "fields": ["text"],
                               "min_term_freq": 1, "min_doc_freq": 1, "stop_words": ["sea"]}}
    found = numbers(local.search("near,far:few", {**BY_NUMBER, "query": like, "size": 100}))
    assert found == list(range(8, 200, 5))
    with link.failing("down"):
        expect_failure(local.request("POST", "/near/_count", {"query": group_of("far:few", "3")}),
                       "far")
