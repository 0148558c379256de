"""Breakers, the cap on one request, indexing pressure and bounded queues."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import pytest

from harness import ndjson, until
from harness.pressure.trial import ALLOWED_SHARE, Trial, await_idle

MB = 1 << 20
WIDE = {"tag": [f"t{n}" for n in range(2000)], "n": list(range(2000))}
WIDE_FIELDS = {"tag": {"type": "keyword"}, "n": {"type": "long"}}
GREEDY = {"size": 0, "aggs": {"t": {"terms": {"field": "tag", "size": 2000}, "aggs": {
    "c": {"cardinality": {"field": "n", "precision_threshold": 40_000}}}}}}


@pytest.fixture
def server(start_server):
    """Not the shared one, whose breakers may hold what other tests left."""
    return start_server()


@contextmanager
def changed(client, settings):
    client.put("/_cluster/settings", {"transient": settings})
    try:
        yield
    finally:
        client.put("/_cluster/settings", {"transient": dict.fromkeys(settings)})


def node_stats(client, metric, section=None):
    [node] = client.get(f"/_nodes/_local/stats/{metric}")["nodes"].values()
    return node[section or metric]


def breakers(client, figure):
    return {name: row[figure] for name, row in node_stats(client, "breaker", "breakers").items()}


def test_limits_follow_the_total(client):
    with changed(client, {"indices.breaker.total.limit": "1000mb"}):
        limits = breakers(client, "limit_size_in_bytes")
        assert [limits[name] // MB for name in ("parent", "request", "inflight_requests")] == [
            1000, 600, 500]
        assert node_stats(client, "indexing_pressure")["memory"]["limit_in_bytes"] == 100 * MB
        for given, expected in [("10%", 100 * MB), ("7mb", 7 * MB), ("-1", 1000 * MB)]:
            with changed(client, {"indices.breaker.request.limit": given}):
                assert breakers(client, "limit_size_in_bytes")["request"] == expected
    error = client.error(400, "PUT", "/_cluster/settings",
                         {"transient": {"indices.breaker.request.overhead": 2}})
    assert "[indices.breaker.request.overhead] supports only [1.0]" in error["reason"]


def test_a_greedy_request_meets_its_own_cap_and_is_told_what_to_change(client):
    client.create("wide", WIDE_FIELDS)
    client.load("wide", [WIDE])
    trips = breakers(client, "tripped")["request"]
    with changed(client, {"indices.breaker.request.limit": "8mb"}):
        response = client.request("POST", "/wide/_search", GREEDY)
    error = response.json["error"]
    assert (response.status, response.headers["retry-after"]) == (429, "1")
    assert error["bytes_wanted"] > error["bytes_limit"] == 4 * MB
    assert (error["type"], error["durability"]) == ("circuit_breaking_exception", "PERMANENT")
    for words in ("[distinct values]", "single_request.limit", "[precision_threshold]"):
        assert words in error["reason"]
    assert breakers(client, "tripped")["request"] > trips
    await_idle(client)


@pytest.mark.parametrize("tokenizer", ["standard", "whitespace", "letter", "pattern", "ngram"])
def test_tokens_are_refused_before_their_memory_is_spent(client, tokenizer):
    with changed(client, {"indices.breaker.single_request.limit": "4mb"}):
        error = client.error(429, "POST", "/_analyze",
                             {"tokenizer": tokenizer, "text": "a " * 300_000})
    assert error["bytes_wanted"] < 8 * MB and "Send shorter texts" in error["reason"]


def test_a_full_node_can_still_be_watched_and_relieved(client):
    client.load("a", [{}])
    with changed(client, {"indices.breaker.total.limit": "1b"}):
        error = client.error(429, "GET", "/a/_search")
        assert error["bytes_wanted"] > error["bytes_limit"]
        for path in ("/", "/_cluster/health", "/_nodes/stats", "/_cat/circuit_breaker"):
            assert client.request("GET", path).status == 200
        client.delete("/a")


def test_write_buffers_count_and_follow_the_total(client):
    client.create("a", refresh_interval="-1")
    client.load("a", [{"text": f"word{n} " * 20} for n in range(20_000)], refresh=False)
    assert breakers(client, "estimated_size_in_bytes")["indexing"] > 3 * MB
    with changed(client, {"indices.breaker.total.limit": "20mb"}):
        until(lambda: breakers(client, "estimated_size_in_bytes")["indexing"] <= 2 * MB)


def test_merges_stay_within_their_share(start_server):
    client = start_server(settings={"indices.breaker.total.use_real_memory": False,
                                    "indices.breaker.total.limit": "4mb"}).client
    client.create("a")
    body = ndjson([{"index": {}}, {"n": 1}] * 1000)
    for _ in range(80):
        assert not client.post("/a/_bulk", body, refresh=True)["errors"]
    client.post("/a/_forcemerge")
    sizes = [int(row["docs.count"]) for row in client.get("/_cat/segments", format="json")]
    assert sum(sizes) == 80_000 and 5000 < max(sizes) < 40_000
    assert "Raise [max_num_segments]" in client.request(
        "POST", "/a/_forcemerge", max_num_segments=1).text
    with changed(client, {"indices.breaker.total.limit": "100mb"}):
        client.post("/a/_forcemerge", max_num_segments=1)
    assert len(client.get("/_cat/segments", format="json")) == 1


def test_indexing_pressure_refuses_a_bulk_whole(client):
    body = ndjson([{"index": {}}, {"text": "x" * 1000}] * 100)
    before = node_stats(client, "indexing_pressure")["memory"]["total"]
    with changed(client, {"indexing_pressure.memory.limit": f"{len(body)}b"}):
        for path in ("/a/_bulk", "/a/_doc"):
            error = client.error(429, "POST", path, body + b"\n")
            assert "rejected execution of coordinating operation" in error["reason"]
        assert not client.post("/a/_bulk", body, refresh=True)["errors"]
    assert client.count("a") == 100
    total = node_stats(client, "indexing_pressure")["memory"]["total"]
    assert total["coordinating_rejections"] - before["coordinating_rejections"] == 2
    assert total["all_in_bytes"] - before["all_in_bytes"] == len(body)
    assert total["primary_in_bytes"] > before["primary_in_bytes"]
    await_idle(client)


@pytest.mark.concurrent
def test_tasks_show_their_bytes(server, client):
    client.create("a", refresh_interval="-1")
    body = ndjson([{"index": {}}, {"text": "x " * 100_000}])
    with ThreadPoolExecutor() as pool, server.connect() as writer:
        written = pool.submit(writer.post, "/a/_bulk", body, refresh="wait_for")
        try:
            [task] = until(lambda: client.get("/_tasks", actions="*bulk", group_by="none")["tasks"])
        finally:
            until(lambda: client.post("/a/_refresh") and written.done())
    assert len(body) < task["memory_in_bytes"] < 100 * len(body)


@pytest.mark.concurrent
def test_a_full_queue_refuses_all_but_health_checks(start_server):
    server = start_server(settings={"node.processors": 1, "thread_pool.cpu.queue_size": 0})
    client = server.client
    until(lambda: client.request("PUT", "/wide/_doc/1?refresh", WIDE).status == 201)
    slow = {"script": {"script": "long s; for (int i = 0; i < 100000; i++) "
                                 "{ s += i + doc['n'].value } return s > 0"}}
    refusals = []

    def search():
        with server.connect() as own:
            while not refusals:
                response = own.request("POST", "/wide/_count", {"query": slow})
                if response.status != 200:
                    refusals.append(response)

    with ThreadPoolExecutor() as pool:
        searches = [pool.submit(search) for _ in range(3)]
        try:
            until(lambda: client.get("/_cluster/health") and refusals)
        finally:
            refusals.append(None)
    assert [future.result() for future in searches] == [None] * 3
    assert (refusals[0].status, refusals[0].headers["retry-after"]) == (429, "1")
    assert "thread_pool.cpu.queue_size" in refusals[0].json["error"]["reason"]
    assert node_stats(client, "thread_pool")["cpu"]["rejected"] > 0


def test_surplus_connections_are_told_so(start_server):
    server = start_server(settings={"http.max_connections": 3})
    with ExitStack() as stack:
        first, second, third, surplus = (stack.enter_context(server.connect()) for _ in range(4))
        for client in (first, second, third):
            client.get("/_search")
        surplus.get("/_cluster/health")
        first.get("/_search")
        assert "http.max_connections" in surplus.error(429, "GET", "/_search")["reason"]
        third.close()
        until(lambda: node_stats(first, "http")["current_open"] == 2)
        surplus.get("/_search")


def test_indenting_a_large_reply_takes_no_more_memory(client):
    client.load("steps", [{"n": n} for n in range(20_000)])
    aggs = {"h": {"histogram": {"field": "n", "interval": 1}}}
    for _ in range(30):
        aggs = {"all": {"filter": {"match_all": {}}, "aggs": aggs}}
    body = {"size": 0, "aggs": aggs}
    compact, pretty = (client.request("POST", "/steps/_search", body, pretty=it)
                       for it in (False, True))
    assert len(pretty.body) > 8 * len(compact.body) and "content-length" not in pretty.headers
    assert pretty.json["aggregations"] == compact.json["aggregations"]


def test_moving_percentiles_keep_no_sketch_for_each_bucket(client):
    client.load("steps", [{"n": n} for n in range(3000)])
    inner = {"p": {"percentiles": {"field": "n", "percents": [0, 100]}},
             "m": {"moving_percentiles": {"buckets_path": "p", "window": 1400, "shift": 1}}}
    body = {"size": 0, "aggs": {"h": {"histogram": {"field": "n", "interval": 1}, "aggs": inner}}}
    with changed(client, {"indices.breaker.single_request.limit": "12mb"}):
        buckets = client.search("steps", body)["aggregations"]["h"]["buckets"]
    assert [list(bucket["m"]["values"].values()) for bucket in buckets] == [
        [max(n - 1399, 0), n] for n in range(3000)]


@pytest.mark.parametrize("parent", [
    {"sampler": {"shard_size": 1000}},
    {"terms": {"field": "tag", "size": 1000, "collect_mode": "breadth_first"}},
    {"global": {}},
])
def test_children_that_are_collected_late_heed_the_timeout(client, parent):
    """They have billions of values to count, so no machine finishes in time."""
    client.create("wide", WIDE_FIELDS)
    client.load("wide", [WIDE] * 50)
    leaves = {f"s{n}": {"extended_stats": {"field": "n"}} for n in range(20)}
    steps = {"histogram": {"field": "n", "interval": 4}, "aggs": leaves}
    children = leaves if "terms" in parent else {"steps": steps}
    reply = client.search("wide", {"size": 0, "timeout": "30ms",
                                   "aggs": {"it": {**parent, "aggs": children}}})
    assert reply["timed_out"]


@pytest.mark.concurrent
def test_trips_on_other_nodes_keep_their_figures_and_replicas_are_never_refused(start_cluster):
    cluster = start_cluster(1)
    tight = cluster.add({"indices.breaker.request.limit": "8mb",
                         "indexing_pressure.memory.limit": "1kb"})
    client, on_tight = cluster[0].client, {"routing.allocation.require._id": tight.id}
    client.create("wide", WIDE_FIELDS, number_of_replicas=0,
                  **{"routing.allocation.require._id": cluster[0].id})
    client.load("wide", [WIDE])
    client.put("/wide/_settings", {"number_of_replicas": 1, "routing.allocation.require._id": None})
    client.create("far", number_of_replicas=0, **on_tight)
    cluster.wait_for_green()
    assert client.put("/wide/_doc/1", WIDE, refresh=True)["_shards"]["successful"] == 2
    error = client.error(429, "PUT", "/far/_doc/1", WIDE)
    assert "rejected execution of primary operation" in error["reason"]
    total = node_stats(tight.client, "indexing_pressure")["memory"]["total"]
    assert (total["replica_in_bytes"] > 10_000, total["primary_rejections"]) == (True, 1)
    error = client.error(429, "POST", "/wide/_search", GREEDY, preference=f"_only_nodes:{tight.id}")
    assert error["bytes_wanted"] > error["bytes_limit"] == 4 * MB
    await_idle(client)


@pytest.mark.concurrent
def test_overload_gives_only_right_answers_and_refusals(start_server):
    limit = 96 * MB
    server = start_server(settings={"indices.breaker.total.limit": f"{limit}b"})
    outcome = Trial([server], limit, seed=1, cores=2).run(seconds=3)
    assert outcome.answered and outcome.refused
    assert outcome.peak_bytes <= ALLOWED_SHARE * limit
