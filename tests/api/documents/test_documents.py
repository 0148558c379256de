"""Index, get, update, delete, mget and bulk."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import until

CONFLICT = "version_conflict_engine_exception"


def outcomes(reply):
    return [next(iter(item.values())) for item in reply["items"]]


def test_life_of_a_document(client):
    created = client.request("PUT", "/books/_doc/a%2Fb", {"title": "one"})
    assert (created.status, created.json) == (201, {
        "_index": "books", "_id": "a/b", "_version": 1, "result": "created",
        "_shards": {"total": 2, "successful": 1, "failed": 0}, "_seq_no": 0, "_primary_term": 1})
    assert client.put("/books/_doc/a%2Fb", {"title": "two"})["result"] == "updated"
    assert client.get("/books/_doc/a%2Fb") == {
        "_index": "books", "_id": "a/b", "_version": 2, "_seq_no": 1, "_primary_term": 1,
        "found": True, "_source": {"title": "two"}}
    assert client.request("HEAD", "/books/_doc/a%2Fb").status == 200
    assert client.delete("/books/_doc/a%2Fb")["result"] == "deleted"
    missing = client.request("GET", "/books/_doc/a%2Fb")
    assert (missing.status, missing.json["found"]) == (404, False)
    again = client.request("DELETE", "/books/_doc/a%2Fb")
    assert (again.status, again.json["result"]) == (404, "not_found")
    assert client.put("/books/_doc/a%2Fb", {}, refresh=True)["_version"] == 5


def test_source_comes_back_byte_for_byte_from_log_and_segment(client):
    source = b'{ "b" : 1.50,\n"a":"\\u00e9" }'
    client.put("/books/_doc/1", source)
    assert client.request("GET", "/books/_source/1").body == source
    client.post("/books/_refresh")
    assert client.request("GET", "/books/_source/1").body == source
    assert client.get("/books/_source/1", _source_includes="b") == {"b": 1.5}
    assert client.error(404, "GET", "/books/_source/2")["reason"] == (
        "Document not found [books]/[2]")


def test_only_a_refresh_shows_writes_to_searches(client):
    client.create("books", refresh_interval=-1)
    generated = client.post("/books/_doc", {"n": 1})["_id"]
    client.post("/books/_flush")
    assert client.get(f"/books/_doc/{generated}")["_source"] == {"n": 1}
    assert client.request("GET", f"/books/_doc/{generated}", realtime=False).status == 404
    assert client.count("books") == 0
    assert client.put("/books/_doc/2", {"n": 2}, refresh=True)["forced_refresh"]
    assert client.ids("books") == [generated, "2"]


def test_wait_for_returns_once_the_write_shows(client, server):
    client.create("books", refresh_interval="20ms")
    assert "forced_refresh" not in client.put("/books/_doc/1", {}, refresh="wait_for")
    assert client.count("books") == 1

    client.create("still", refresh_interval=-1)
    with ThreadPoolExecutor() as pool, server.connect() as other:
        waiting = pool.submit(other.put, "/still/_doc/1", {}, refresh="wait_for")
        until(lambda: client.request("HEAD", "/still/_doc/1").status == 200)
        assert not waiting.done()
        client.post("/still/_refresh")
        assert waiting.result()["result"] == "created"


def test_generated_ids_sort_by_time_and_can_be_updated_at_once(client):
    ids = [item["_id"] for _ in range(3)
           for item in outcomes(client.bulk("logs", [{"index": {}}, {"n": 0}] * 100))]
    assert ids == sorted(set(ids))
    assert client.post(f"/logs/_update/{ids[7]}", {"doc": {"n": 1}})["_version"] == 2
    client.delete(f"/logs/_doc/{ids[8]}", refresh=True)
    assert client.count("logs") == 299


def test_conflicts_change_nothing(client):
    first = client.put("/books/_create/1", {"n": 1})
    error = client.error(409, "PUT", "/books/_create/1", {"n": 2})
    assert (error["type"], error["index"], error["reason"]) == (
        CONFLICT, "books", "[1]: version conflict, document already exists (current version [1])")
    assert client.error(409, "PUT", "/books/_doc/1", {}, if_seq_no=7, if_primary_term=1)[
        "reason"] == ("[1]: version conflict, required seqNo [7], primary term [1]. "
                      "current document has seqNo [0] and primary term [1]")
    client.error(409, "DELETE", "/books/_doc/2", if_seq_no=0, if_primary_term=1)
    client.error(409, "GET", "/books/_doc/1", version=2)
    client.post("/books/_refresh")
    assert client.get("/books/_stats")["_all"]["primaries"]["docs"]["deleted"] == 0
    assert client.delete("/books/_doc/1", if_seq_no=first["_seq_no"], if_primary_term=1)[
        "_seq_no"] == 1


def test_external_versions_outlive_a_delete_for_gc_deletes(client):
    external = {"version_type": "external"}
    assert client.put("/books/_doc/1", {}, version=5, **external)["_version"] == 5
    client.error(409, "PUT", "/books/_doc/1", {}, version=5, **external)
    client.put("/books/_doc/1", {}, version=5, version_type="external_gte")
    client.delete("/books/_doc/1", version=9, refresh=True, **external)
    client.error(409, "PUT", "/books/_doc/1", {}, version=8, **external)
    client.put("/books/_settings", {"gc_deletes": "0s"})
    assert client.put("/books/_doc/1", {}, version=8, **external)["result"] == "created"


def test_routing(client):
    client.put("/books", {"settings": {"number_of_shards": 5},
                          "mappings": {"_routing": {"required": True}}})
    assert client.error(400, "PUT", "/books/_doc/1", {})["reason"] == (
        "routing is required for [books]/[1]")
    client.put("/books/_doc/1", {"n": 1}, routing="5")
    client.post("/books/_update/1", {"doc": {"n": 2}}, routing="5", refresh=True)
    assert client.get("/books/_doc/1", routing="5")["_routing"] == "5"
    assert client.request("GET", "/books/_doc/1", routing="4").status == 404
    client.error(400, "GET", "/books/_doc/1")


def test_update(client):
    path = "/books/_update/1"
    assert client.error(404, "POST", path, {"doc": {}})["type"] == "document_missing_exception"
    client.post(path, {"doc": {"x": 0}, "upsert": {"a": {"b": 1}, "tags": [1, 2]}})
    reply = client.post(path, {"doc": {"a": {"c": 2}, "tags": [3]}, "_source": True})
    assert reply["get"]["_source"] == {"a": {"b": 1, "c": 2}, "tags": [3]}
    noop = client.post(path, {"doc": {"a": {"b": 1}}})
    assert (noop["result"], noop["_version"], noop["_shards"]["total"]) == ("noop", 2, 0)
    assert client.post(path, {"doc": {}, "detect_noop": False})["_version"] == 3
    client.error(409, "POST", path, {"doc": {}}, if_seq_no=0, if_primary_term=1)
    client.error(400, "POST", path, {"doc": {"tags": "no number"}})
    reply = client.post("/books/_update/2", {"doc": {"p": 1, "q": 2}, "doc_as_upsert": True},
                        _source_excludes="p")
    assert (reply["result"], reply["get"]["_source"]) == ("created", {"q": 2})


def test_concurrent_updates_of_one_document_all_take_effect(client, server):
    client.put("/books", {"mappings": {"dynamic": False}})

    def add_fields(writer):
        with server.connect() as own:
            for n in range(40):
                own.post("/books/_update/1", {"doc": {f"f{writer}_{n}": n}, "doc_as_upsert": True},
                         retry_on_conflict=1000, refresh=n % 3 == 0)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(add_fields, range(4)))
    stored = client.get("/books/_doc/1", refresh=True)
    assert (len(stored["_source"]), stored["_version"], client.count("books")) == (160, 160, 1)


@pytest.mark.parametrize("method, path, body, words", [
    ("PUT", "/books/_doc/1?version=2", {}, "internal versioning can not be used"),
    ("PUT", "/books/_doc/1?version_type=external", {}, "illegal version value [-3]"),
    ("PUT", "/books/_doc/1?version_type=force&version=1", {}, "No version type match [force]"),
    ("PUT", "/books/_doc/1?if_seq_no=1", {}, "primary term is [0]"),
    ("PUT", "/books/_doc/1?op_type=upsert", {}, "[upsert]"),
    ("PUT", "/books/_doc/1?refresh=soon", {}, "[soon]"),
    ("PUT", "/books/_doc/1?timeout=5", {}, "timeout"),
    ("PUT", "/books/_doc/1?wait_for_active_shards=most", {}, "[most]"),
    ("PUT", "/books/_doc/1?pipeline=clean", {}, "[clean]"),
    ("PUT", "/books/_doc/" + "x" * 513, {}, "no longer than 512 bytes but was: 513"),
    ("POST", "/books/_update/1", {"script": "1", "doc": {}}, "both script and doc"),
    ("POST", "/books/_update/1", {"dac": {}}, "unknown field [dac]"),
    ("POST", "/books/_update/1", {}, "script or doc is missing"),
    ("POST", "/_mget", {"ids": [1]}, "index is missing for doc 0"),
    ("POST", "/_bulk", '{"index":{}}\n{}\n', "index is missing"),
    ("POST", "/books/_bulk", '{"index":{}}\n{}', "terminated by a newline"),
    ("POST", "/books/_bulk", '{"index":{}}\n{}\n{"index":{}}\n', "line [3] is not followed"),
    ("POST", "/books/_bulk", '{"index":{}}\n{}\n\n{"index":\n{}\n', "line [4]"),
    ("POST", "/books/_bulk", '{"upsert":{}}\n{}\n', "but found [upsert]"),
    ("POST", "/books/_bulk", '{"index":{"_type":"t"}}\n{}\n', "unknown parameter [_type]"),
    ("POST", "/books/_bulk", '{"delete":{}}\n', "id is missing"),
    ("POST", "/books/_bulk", "\n\n", "no requests added"),
])
def test_a_bad_request_is_named_and_does_nothing(client, method, path, body, words):
    assert words in client.error(400, method, path, body)["reason"]
    assert client.get("/_all") == {}


def test_more_active_copies_than_there_are(client):
    client.put("/books/_doc/1", {}, wait_for_active_shards=1, timeout="1s")
    error = client.error(503, "PUT", "/books/_doc/2", {}, wait_for_active_shards="all",
                         timeout="10ms")
    assert error["type"] == "unavailable_shards_exception"
    assert "(have 1, needed 2). Timeout: [10ms]" in error["reason"]
    client.put("/books/_settings", {"number_of_replicas": 0})
    assert client.put("/books/_doc/2", {}, wait_for_active_shards="all")["result"] == "created"


def test_mget_streams_documents_and_errors(client):
    client.load("books", [{"n": n, "text": "x" * 500} for n in range(2000)], refresh=False)
    docs = client.post("/books/_mget", {"ids": list(range(2001))})["docs"]
    assert [doc["_source"]["n"] for doc in docs[:-1]] == list(range(2000))
    assert docs[-1] == {"_index": "books", "_id": "2000", "found": False}
    wanted = [{"_index": "none", "_id": "1"}, {"_index": "books", "_id": "1", "_source": "n"}]
    docs = client.post("/_mget", {"docs": wanted})["docs"]
    assert docs[0]["error"]["type"] == "index_not_found_exception"
    assert docs[1]["_source"] == {"n": 1}


def test_bulk_items_fail_alone(client):
    client.create("books", {"n": {"type": "long"}})
    lines = [b'\xef\xbb\xbf{"index":{"_id":"\\u0031"}}', b'{"n":1}', b"",
             b'{"create":{"_id":1}}', b'{"n":2}',
             b'{"index":{}}', b'{"n":"two"}',
             b'{"index":{}}', b'{"n":',
             b'{"index":{"_index":"BAD"}}', b"{}",
             b'{"update":{"_id":"1"}}', b'{"doc":{"n":3}}',
             b'{"update":{"_id":"9"}}', b'{"doc":{}}',
             b'{"delete":{"_index":"none","_id":"1"}}', b'{"delete":{"_id":"9"}}', b""]
    reply = client.request("POST", "/books/_bulk", b"\r\n".join(lines), refresh=True)
    assert b',"errors":true,"items":[' in reply.body
    assert [item["status"] for item in outcomes(reply.json)] == [
        201, 409, 400, 400, 400, 200, 404, 404, 404]
    assert list(client.get("/_all")) == ["books"]
    assert [hit["_source"] for hit in client.search("books")["hits"]["hits"]] == [{"n": 3}]


@pytest.mark.parametrize("shards", [1, 3])
def test_a_large_bulk_keeps_the_order_of_each_id(client, shards):
    client.create("books", number_of_shards=shards)
    lines, expected = [], {}
    for n in range(12000):
        key = str(n * n % 1013)
        if n % 7 == 0:
            lines.append({"delete": {"_id": key}})
            expected.pop(key, None)
        elif n % 3 == 0:
            lines += [{"update": {"_id": key}}, {"doc": {"u": n}, "doc_as_upsert": True}]
            expected.setdefault(key, {})["u"] = n
        else:
            lines += [{"index": {"_id": key}}, {"i": n}]
            expected[key] = {"i": n}
    assert not client.bulk("books", lines, refresh=True)["errors"]
    hits = client.search("books", {"size": 2000})["hits"]["hits"]
    assert len(hits) == len(expected)
    assert {hit["_id"]: hit["_source"] for hit in hits} == expected


def test_the_first_document_of_a_large_bulk_decides_a_type(client):
    for attempt in range(5):
        index = f"books{attempt}"
        client.create(index, {"text": {"type": "text"}})
        docs = [{"text": "some words " * 5}] * 400 + [{"price": 0.5}] + [{"price": 1}] * 8000
        client.load(index, docs)
        assert client.get(f"/{index}/_mapping")[index]["mappings"]["properties"]["price"] == {
            "type": "float"}


def test_a_small_bulk_and_single_writes_keep_their_order_through_merges(client):
    client.load("books", [{}] * 500)
    for n in range(500, 700):
        client.put(f"/books/_doc/{n}", json.dumps({}), refresh=True)
    assert client.ids("books", {"size": 700}) == [str(n) for n in range(700)]
    assert client.get("/books/_stats")["_all"]["primaries"]["segments"]["count"] < 60
