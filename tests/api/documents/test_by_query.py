"""Update by query, delete by query, reindex, and the tasks that they and searches run as."""

import json
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import until

EVERYTHING = {"query": {"match_all": {}}}
INCREMENT = {"script": "ctx._source.n += 1"}
# Each document takes long, so a search of thousands outlasts any test that does not stop it.
SLOW = {"size": 0, "track_total_hits": True, "query": {"script": {
    "script": "long x = doc['n'].value; for (int i = 0; i < 200000; i++) { x += i } x > 0"}}}


def numbers(client, count, index="from", **settings):
    client.create(index, {"n": {"type": "long"}}, **settings)
    client.load(index, [{"n": n} for n in range(count)])


def sources(client, index):
    hits = client.search(index, {"size": 10000})["hits"]["hits"]
    return {hit["_id"]: hit["_source"] for hit in hits}


def copy(source=None, dest=None, **more):
    return {"source": {"index": "from", **(source or {})},
            "dest": {"index": "to", **(dest or {})}, **more}


def listed(client, actions, **params):
    return client.get("/_tasks", actions=actions, group_by="none", **params)["tasks"]


def start_stalled(client, path, body=None, **params):
    """A background task that has done one round and waits for an hour."""
    task = client.post(path, body, wait_for_completion=False, requests_per_second=0.0001,
                       **params)["task"]
    until(lambda: client.get(f"/_tasks/{task}")["task"]["status"]["throttled_until_millis"])
    return task


def search_stats(client):
    return client.get("/from/_stats")["_all"]["total"]["search"]


def outcome(client, task):
    result = client.get(f"/_tasks/{task}", wait_for_completion=True)
    assert result["completed"]
    return result


@pytest.mark.parametrize("slices", [1, 2, 7, "auto"])
def test_each_match_is_updated_once(client, slices):
    numbers(client, 1500, number_of_shards=3)
    body = {**INCREMENT, "query": {"range": {"n": {"gte": 100}}}}
    reply = client.post("/from/_update_by_query", body, slices=slices, scroll_size=190,
                        refresh=True)
    assert (reply["total"], reply["updated"], reply["failures"]) == (1400, 1400, [])
    assert sources(client, "from") == {str(n): {"n": n + (n >= 100)} for n in range(1500)}
    parts = reply.get("slices", [reply])
    assert len(parts) == (3 if slices == "auto" else slices)
    assert sum(part["updated"] for part in parts) == 1400


def test_manual_slices_cover_the_index(client):
    numbers(client, 200)
    deleted = [client.post("/from/_delete_by_query", {**EVERYTHING, "slice": {"id": n, "max": 3}},
                           refresh=True)["deleted"] for n in range(3)]
    assert min(deleted) > 0 and sum(deleted) == 200 and client.count("from") == 0


@pytest.mark.parametrize("limit, deleted", [
    ({"max_docs": 25, "slices": 4}, 25), ({"terminate_after": 25}, 25)])
def test_limits_hold_over_batches_and_uneven_slices(client, limit, deleted):
    numbers(client, 400)
    reply = client.post("/from/_delete_by_query", q="n:<60", scroll_size=7, refresh=True, **limit)
    assert (reply["deleted"], client.count("from")) == (deleted, 400 - deleted)


def test_conflicts_abort_or_proceed(client):
    numbers(client, 10, refresh_interval=-1)
    client.put("/from/_doc/0", {"n": 50})
    reply = client.request("POST", "/from/_delete_by_query", EVERYTHING, scroll_size=2)
    assert (reply.status, reply.json["deleted"], reply.json["failures"][0]["id"]) == (409, 1, "0")
    reply = client.post("/from/_delete_by_query", EVERYTHING, conflicts="proceed", max_docs=3,
                        refresh=True)
    assert (reply["deleted"], reply["version_conflicts"]) == (3, 2)
    assert sources(client, "from")["0"] == {"n": 50}


def test_concurrent_jobs_lose_no_update(server, client):
    numbers(client, 300, number_of_shards=2)

    def increment(slices):
        with server.connect() as own:
            replies = [own.post("/from/_update_by_query", INCREMENT, conflicts="proceed",
                                slices=slices, scroll_size=40, refresh=True) for _ in range(3)]
        assert all(r["updated"] + r["version_conflicts"] == 300 for r in replies)
        return sum(reply["updated"] for reply in replies)

    with ThreadPoolExecutor(4) as pool:
        updated = sum(pool.map(increment, range(1, 5)))
    gained = sum(source["n"] - int(key) for key, source in sources(client, "from").items())
    assert gained == updated >= 300


def test_large_documents_make_smaller_batches(client):
    client.put("/from", {"mappings": {"dynamic": False}})
    client.load("from", [{"text": str(n) * 1_000_000} for n in range(10)])
    reply = client.post("/_reindex", copy())
    assert (reply["created"], reply["batches"]) == (10, 2)
    assert client.get("/to/_doc/9")["_source"] == {"text": "9" * 1_000_000}


def test_reindex_sorts_filters_and_limits(client):
    client.load("from", [{"n": n, "secret": "x"} for n in range(30)])
    source = {"sort": {"n": "desc"}, "_source": {"excludes": ["secret"]}, "size": 2}
    client.post("/_reindex", copy(source, max_docs=5), refresh=True)
    assert sources(client, "to") == {str(n): {"n": n} for n in range(25, 30)}


@pytest.mark.parametrize("rule, routing", [("keep", "a"), ("discard", None), ("=b", "b")])
def test_reindex_routing(client, rule, routing):
    client.put("/from/_doc/1", {}, routing="a", refresh=True)
    client.post("/_reindex", copy(dest={"routing": rule}), refresh=True)
    assert client.search("to")["hits"]["hits"][0].get("_routing") == routing


def test_a_routing_field_stays_with_its_index(client):
    client.create("from", {"n": {"type": "long"}, "tenant": {"type": "keyword"}},
                  number_of_shards=3, routing_field="tenant")
    client.create("to", number_of_shards=3)
    client.load("from", [{"n": n, "tenant": f"t{n % 4}"} for n in range(12)])
    assert client.post("/from/_update_by_query", INCREMENT, refresh=True)["updated"] == 12
    client.post("/_reindex", copy())
    assert [client.get(f"/to/_doc/{n}")["_source"]["n"] for n in range(12)] == list(range(1, 13))
    assert client.post("/from/_delete_by_query", EVERYTHING)["deleted"] == 12


def test_reindex_versions_and_creation(client):
    client.put("/from/_doc/1", {}, version=7, version_type="external", refresh=True)
    external = copy(dest={"version_type": "external"}, conflicts="proceed")
    assert client.post("/_reindex", external)["created"] == 1
    assert client.post("/_reindex", external)["version_conflicts"] == 1
    assert client.request("POST", "/_reindex", copy(dest={"op_type": "create"})).status == 409
    assert client.request("POST", "/_reindex", copy(), require_alias=True).status == 404
    assert client.get("/to/_doc/1")["_version"] == 7


def test_a_reindex_script_moves_and_skips(client):
    numbers(client, 3)
    script = ("if (ctx._id == '0') { ctx.op = 'noop' }"
              "else if (ctx._id == '1') { ctx._index += '-odd'; ctx._id = 'one' }")
    assert client.post("/_reindex", copy(script=script), refresh=True)["noops"] == 1
    assert sources(client, "to") == {"2": {"n": 2}}
    assert sources(client, "from-odd") == {"one": {"n": 1}}


@pytest.mark.parametrize("path, body, reason", [
    ("/_reindex", copy({"remote": {"host": "http://127.0.0.1:1"}}), "not whitelisted"),
    ("/_reindex", copy(dest={"index": "from"}), "reading from [from]"),
    ("/_reindex", copy(script="ctx._id = ''"), "id is missing"),
    ("/from/_update_by_query", {"script": "ctx._id = 'x'"}, "_id cannot be updated"),
    ("/from/_update_by_query", {"_source": ["other"]}, "_source"),
    ("/from/_delete_by_query", {}, "query is missing"),
    ("/from/_delete_by_query", {"query": {"term": {"n": "word"}}}, "word"),
])
def test_refusals_change_nothing(client, path, body, reason):
    numbers(client, 1)
    assert reason in client.error(400, "POST", path, body)["reason"]
    assert client.get("/from/_doc/0")["_version"] == 1
    assert listed(client, "indices:data/write/*") == []


def test_rethrottle_finishes_on_the_first_snapshot(client):
    numbers(client, 20)
    task = start_stalled(client, "/_reindex", copy({"size": 3}), slices=2, refresh=True)
    client.put("/from/_doc/late", {"n": 0}, refresh=True)
    tree = client.get("/_tasks", actions="*reindex", group_by="parents", detailed=True)["tasks"]
    assert tree[task]["description"] == "reindex from [from] to [to]"
    assert [child["status"]["created"] for child in tree[task]["children"]] == [3, 3]
    assert len(listed(client, "*", parent_task_id=task)) == 2
    assert task in [row["task_id"] for row in client.get("/_cat/tasks", format="json")]
    client.error(504, "GET", f"/_tasks/{task}", wait_for_completion=True, timeout="1ms")
    client.post(f"/_reindex/{task}/_rethrottle", requests_per_second=-1)
    assert outcome(client, task)["response"]["created"] == client.count("to") == 20
    assert client.count("*") == 41  # The stored result is hidden.


def test_cancelling_keeps_exact_counts(client):
    numbers(client, 20)
    task = start_stalled(client, "/from/_delete_by_query", EVERYTHING, scroll_size=5, refresh=True)
    assert search_stats(client)["open_contexts"] == 1
    client.post(f"/_tasks/{task}/_cancel")
    response = outcome(client, task)["response"]
    assert (response["canceled"], response["deleted"]) == ("by user request", 5)
    assert client.count("from") == 15
    assert search_stats(client)["open_contexts"] == 0


def test_a_task_frees_its_views_before_it_reports_its_end(client):
    """The index of results has too few copies, which holds the task at its last step."""
    numbers(client, 4)
    client.create(".tasks", number_of_replicas=1, **{"write.wait_for_active_shards": 2})
    task = client.post("/_reindex", copy(), wait_for_completion=False, slices=2)["task"]
    until(lambda: search_stats(client)["open_contexts"] == 0)
    assert not client.get(f"/_tasks/{task}")["completed"]
    client.delete("/.tasks")
    until(lambda: not listed(client, "*reindex"))


def test_a_job_does_not_touch_the_successor_of_its_index(client):
    numbers(client, 4)
    task = start_stalled(client, "/from/_delete_by_query", EVERYTHING, scroll_size=1)
    client.delete("/from")
    numbers(client, 4)
    client.post(f"/_delete_by_query/{task}/_rethrottle", requests_per_second=-1)
    failure, = outcome(client, task)["response"]["failures"]
    assert failure["reason"]["type"] == "index_not_found_exception"
    assert client.get("/from/_doc/3")["found"]


def test_shutdown_stops_a_task_and_keeps_its_result(start_server):
    server = start_server()
    with server.connect() as client:
        numbers(client, 10)
        task = start_stalled(client, "/from/_update_by_query", scroll_size=4)
    server.stop()
    with server.start().connect() as client:
        response = outcome(client, task)["response"]
        assert (response["canceled"], response["updated"]) == ("node is stopping", 4)


def test_a_search_is_listed_and_cancelled(server, client):
    numbers(client, 20000)
    with server.connect() as searcher, ThreadPoolExecutor(1) as pool:
        reply = pool.submit(searcher.request, "POST", "/from/_search", SLOW,
                            headers={"X-Opaque-Id": "report-7"})
        task, = until(lambda: listed(client, "*search", detailed=True))
        assert task["headers"] == {"X-Opaque-Id": "report-7"}
        assert task["description"].startswith("indices[from]")
        client.post("/_tasks/_cancel", actions="*search", wait_for_completion=True)
        assert reply.result().json["error"]["type"] == "task_cancelled_exception"
        assert reply.result().headers["x-opaque-id"] == "report-7"


def test_a_client_that_leaves_cancels_its_search(server, client):
    numbers(client, 20000)
    body = json.dumps(SLOW)
    with socket.create_connection(("127.0.0.1", server.port)) as leaver:
        leaver.sendall(f"POST /from/_search HTTP/1.1\r\nHost: localhost\r\nContent-Type: "
                       f"application/json\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode())
        until(lambda: listed(client, "*search"))
    until(lambda: not listed(client, "*search"))
    # Only a search that ran to its end is counted.
    assert search_stats(client)["query_total"] == 0
