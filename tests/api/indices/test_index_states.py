"""Closing, blocking and resizing indices, and the reports on their shards."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

REQUESTS = {"get": ("GET", "/books/_doc/1", None), "search": ("GET", "/books/_search", None),
            "write": ("PUT", "/books/_doc/1", {}), "describe": ("GET", "/books/_mapping", None),
            "map": ("PUT", "/books/_mapping", {"_meta": {}})}


def refused(client, status):
    statuses = {name: client.request(*request).status for name, request in REQUESTS.items()}
    assert set(statuses.values()) <= {200, status}
    return {name for name in statuses if statuses[name] == status}


@pytest.mark.parametrize("block, expected", [
    ("write", {"write"}), ("read", {"get", "search"}), ("read_only", {"write", "map"}),
    ("metadata", {"describe", "map"})])
def test_blocks(client, block, expected):
    client.load("books", {"1": {}})
    client.put(f"/books/_block/{block}")
    assert refused(client, 403) == expected
    if "map" in expected:
        client.error(403, "DELETE", "/books")
    client.delete(f"/books/_block/{block}")
    assert refused(client, 403) == set()


def test_a_closed_index_stays_closed_and_keeps_its_documents(start_server):
    server = start_server()
    server.client.put("/books/_doc/1", {"title": "Sea"})
    server.client.post("/books/_close")
    server.kill()
    server.start()
    client = server.client
    assert refused(client, 400) == {"get", "search", "write"}
    assert client.count("b*") == 0
    client.error(400, "PUT", "/books/_settings", {"number_of_shards": 2})
    client.post("/books/_open")
    assert client.ids("books") == ["1"]
    assert client.get("/books/_recovery")["books"]["shards"][0]["type"] == "EXISTING_STORE"


@pytest.mark.concurrent
def test_nothing_is_written_once_a_block_is_acknowledged(server, client):
    client.create("books")
    started = threading.Event()

    def write():
        with server.connect() as writer:
            written = 0
            while not writer.bulk("books", [{"index": {}}, {"n": 1}] * 3000)["errors"]:
                written += 3000
                started.set()
            return written

    with ThreadPoolExecutor() as pool:
        writers = [pool.submit(write) for _ in range(3)]
        assert started.wait(60)
        client.put("/books/_block/write")
        client.post("/books/_refresh")
        assert client.count("books") == sum(writer.result() for writer in writers)


@pytest.mark.parametrize("api, shards", [("_clone", 4), ("_shrink", 2), ("_split", 12)])
def test_resizing_keeps_documents_versions_and_routing(client, api, shards):
    client.create("old", number_of_shards=4)
    client.load("old", {str(n): {"n": n} for n in range(1500)})
    client.delete("/old/_doc/7")
    client.put("/old/_doc/8", {"n": -8})
    client.put("/old/_doc/routed", {"n": -1}, routing="nike")
    body = {"settings": {"number_of_shards": shards, "blocks.write": None}}
    client.error(400, "POST", f"/old/{api}/new", body)
    client.put("/old/_block/write")
    client.error(400, "POST", f"/old/{api}/new", {"settings": {"number_of_shards": 5}})
    client.post(f"/old/{api}/new", body)
    assert client.count("new") == 1500
    assert sorted(client.ids("new", {"query": {"range": {"n": {"lt": 0}}}})) == ["8", "routed"]
    docs = client.post("/new/_mget", {"ids": list(range(1500))})["docs"]
    assert [doc["_id"] for doc in docs if not doc["found"]] == ["7"]
    assert client.get("/new/_doc/routed", routing="nike")["found"]
    assert client.put("/new/_doc/8", {})["_version"] == 3


def test_a_shrink_that_would_lose_a_document_is_refused(client):
    client.create("old", number_of_shards=2)
    for routing in ("1", "42"):
        client.put("/old/_doc/twin", {}, routing=routing)
    client.put("/old/_block/write")
    assert "[twin]" in client.error(400, "POST", "/old/_shrink/new")["reason"]
    client.error(404, "GET", "/new")


def test_reports(client):
    client.load("books", {"1": {"title": "Sea"}, "2": {"title": "Sky"}})
    client.search("books", {"stats": ["a", "b"], "sort": "_id"})
    client.search("books", stats="a")
    total = client.get("/books/_stats", groups="*", fields="*")["_all"]["total"]
    assert {name: group["query_total"] for name, group in total["search"]["groups"].items()} == {
        "a": 2, "b": 1}
    assert total["fielddata"] == {"memory_size_in_bytes": 0, "evictions": 0, "fields": {}}
    assert client.get("/_cat/fielddata", format="json") == []
    for committed in (False, True):
        shard = client.get("/books/_segments")["indices"]["books"]["shards"]["0"][0]
        assert [(s["num_docs"], s["committed"]) for s in shard["segments"].values()] == [
            (2, committed)]
        client.post("/books/_flush")
    assert list(client.get("/books/_mapping/field/t*")["books"]["mappings"]) == [
        "title", "title.keyword"]
