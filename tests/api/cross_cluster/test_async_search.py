"""`_async_search`. A search is kept running by a remote cluster whose replies are held back."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import Server, until
from harness.etcd import free_port
from harness.link import Link
from harness.remotes import add_remote, configure, is_background, remove_remote

BODY = {"sort": ["n"], "aggs": {"sum": {"sum": {"field": "n"}}}}
PATIENT = {"wait_for_completion_timeout": "1m"}


def searches(client):
    nodes = client.get("/_tasks", actions="indices:data/read/search")["nodes"]
    return sum(len(node["tasks"]) for node in nodes.values())


@pytest.fixture(scope="module")
def far():
    port = free_port()
    with (Server("--transport-port", str(port)) as server,
          Link(port, is_background=is_background) as link):
        server.client.load("a", [{"n": 10}, {"n": 20}])
        yield link


@pytest.fixture
def near(client, far):
    client.load("a", [{"n": 1}, {"n": 2}, {"n": 3}])
    add_remote(client, "eu", far.port)
    yield client
    remove_remote(client, "eu")


def test_a_quick_search_is_kept_only_if_asked(near):
    expected = near.search("a", BODY, typed_keys=True) | {"took": 0}
    reply = near.post("/a/_async_search", BODY, typed_keys=True, **PATIENT)
    assert "id" not in reply and not reply["is_running"] and not reply["is_partial"]
    assert reply["response"] | {"took": 0} == expected

    kept = near.post("/a/_async_search", BODY, keep_on_completion=True, **PATIENT)
    path = f"/_async_search/{kept['id']}"
    assert kept["expiration_time_in_millis"] - kept["start_time_in_millis"] == 5 * 86400_000
    assert near.get(path) == kept
    status = near.get(f"/_async_search/status/{kept['id']}")
    response = kept.pop("response")
    assert status == kept | {"_shards": response["_shards"], "completion_status": 200}
    assert "typed_keys" in near.error(400, "GET", path, typed_keys=True)["reason"]
    assert near.get(path, keep_alive="9d")["expiration_time_in_millis"] > (
        kept["expiration_time_in_millis"])
    assert near.delete(path) == {"acknowledged": True}
    for method in ("GET", "DELETE"):
        assert near.error(404, method, path)["type"] == "resource_not_found_exception"


def test_bad_requests_and_failed_searches(near):
    assert "invalid id" in near.error(400, "GET", "/_async_search/x")["reason"]
    near.error(404, "GET", "/_async_search/" + "x" * 44)
    near.error(400, "POST", "/a/_async_search", {"query": {"nonsense": {}}})
    assert "scroll" in near.error(400, "POST", "/a/_async_search", scroll="1m")["reason"]
    assert "keep_alive" in near.error(400, "POST", "/a/_async_search", keep_alive="1ms")["reason"]
    missing = near.error(404, "POST", "/b/_async_search", **PATIENT)
    assert missing["type"] == "index_not_found_exception"
    failed = near.request("POST", "/a/_async_search", {"query": {"term": {"n": "x"}}},
                          keep_on_completion=True, **PATIENT).json
    assert failed["is_partial"] and failed["response"]["_shards"]["failed"] == 1
    error = near.error(400, "GET", f"/_async_search/{failed['id']}")
    assert error["type"] == "search_phase_execution_exception"
    assert near.get(f"/_async_search/status/{failed['id']}")["completion_status"] == 400


def test_results_grow_as_clusters_finish(near, far):
    with far.counting(allowed_round_trips=0):
        started = near.post("/a,eu:a/_async_search", BODY, wait_for_completion_timeout="0ms")
        path = f"/_async_search/{started['id']}"
        until(lambda: near.get(path)["response"].get("_clusters", {}).get("successful"))
        partial = near.get(path)
        assert partial["is_running"] and partial["is_partial"]
        assert partial["response"]["aggregations"]["sum"]["value"] == 6
        details = near.get(f"/_async_search/status/{started['id']}")["_clusters"]["details"]
        assert {alias: details[alias]["status"] for alias in details} == {
            "(local)": "successful", "eu": "running"}
    whole = near.get(path, **PATIENT)
    assert not whole["is_running"] and not whole["is_partial"]
    assert whole["response"]["aggregations"]["sum"]["value"] == 36
    assert whole["response"]["hits"] == near.search("a,eu:a", BODY)["hits"]


def test_a_skipped_cluster_leaves_the_result_partial(near):
    configure(near, "eu", skip_unavailable=True)
    reply = near.post("/a,eu:missing/_async_search", BODY, **PATIENT)
    assert reply["is_partial"] and reply["response"]["_clusters"]["skipped"] == 1


@pytest.mark.parametrize("expires", [False, True])
def test_deletion_and_expiry_end_the_search(near, far, expires):
    with far.counting(allowed_round_trips=0):
        started = near.post("/eu:a/_async_search", wait_for_completion_timeout="0ms")
        path = f"/_async_search/{started['id']}"
        until(lambda: searches(near) == 1)
        if expires:
            near.get(path, keep_alive="1s")
        else:
            near.delete(path)
        until(lambda: searches(near) == 0)
        near.error(404, "GET", path)


def test_results_are_bounded(start_server):
    client = start_server(settings={"search.max_async_search_response_size": "50kb",
                                    "search.max_async_search_total_size": "100kb"}).client
    client.load("a", [{"text": "x" * 40_000}] * 2)
    error = client.error(400, "POST", "/a/_async_search", **PATIENT)
    assert "search.max_async_search_response_size" in error["reason"]
    params = {"size": 1, "keep_on_completion": True, **PATIENT}
    kept = [client.post("/a/_async_search", **params) for _ in range(2)]
    assert "[async_search]" in client.error(429, "POST", "/a/_async_search", **params)["reason"]
    client.delete(f"/_async_search/{kept[0]['id']}")
    until(lambda: client.request("POST", "/a/_async_search", **params).status == 200)


def test_any_node_answers(start_cluster):
    first, second = (node.client for node in start_cluster(2))
    first.load("a", [{"n": 1}])
    kept = first.post("/a/_async_search", BODY, keep_on_completion=True, **PATIENT)
    path = f"/_async_search/{kept['id']}"
    assert second.get(path) == kept
    second.delete(path)
    first.error(404, "GET", path)


def test_a_search_that_its_node_stops_is_no_fault_of_the_request(start_server):
    server = start_server()
    server.client.load("a", [{"n": n} for n in range(20_000)])
    slow = {"size": 0, "track_total_hits": True, "query": {"script": {
        "script": "long x = doc['n'].value; for (int i = 0; i < 200000; i++) { x += i } x > 0"}}}
    with ThreadPoolExecutor(1) as pool, server.connect() as client:
        reply = pool.submit(client.request, "POST", "/a/_async_search", slow, **PATIENT)
        until(lambda: searches(server.client))
        server.stop()
        assert reply.result().status == 503 and "is stopping" in reply.result().text
