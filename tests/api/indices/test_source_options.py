"""Mappings that keep part of each source, or none."""

import pytest

DOCUMENT = {"title": "Tides", "meta": {"by": "ann", "note": "hidden words"}, "body": "long text"}
SHOWN = {"title": "Tides", "meta": {"by": "ann"}}


@pytest.mark.parametrize("stored", [False, True])
@pytest.mark.parametrize("options", [{"excludes": ["body", "*.note"]},
                                     {"includes": ["title", "meta"], "excludes": ["meta.note"]}])
def test_what_is_left_out_is_searched_but_not_shown(client, options, stored):
    body = {"type": "text", "store": stored}
    client.put("/s", {"mappings": {"_source": options, "properties": {"body": body}}})
    client.put("/s/_doc/1", DOCUMENT)
    for _ in range(2):
        found = client.get("/s/_doc/1", stored_fields="body", _source=True)
        assert found["_source"] == SHOWN
        assert found.get("fields") == ({"body": ["long text"]} if stored else None)
        client.post("/s/_refresh")
    search = {"query": {"multi_match": {"query": "hidden text", "fields": ["body", "meta.note"]}},
              "fields": ["body", "title"], "highlight": {"fields": {"*": {}}}}
    hit, = client.search("s", search)["hits"]["hits"]
    assert (hit["_source"], hit["fields"]) == (SHOWN, {"title": ["Tides"]})
    assert hit.get("highlight") == ({"body": ["long <em>text</em>"]} if stored else None)
    assert client.get("/s/_mapping")["s"]["mappings"]["_source"] == options
    changed = client.error(400, "PUT", "/s/_mapping", {"_source": {"excludes": []}})
    assert "Cannot update parameter [excludes]" in changed["reason"]


def test_an_index_without_sources(start_server):
    server = start_server()
    server.client.put("/s", {"mappings": {"_source": {"enabled": False}}})
    server.client.put("/s/_doc/1", DOCUMENT)
    server.kill()
    client = server.start().client
    client.post("/s/_refresh")
    hit, = client.search("s", {"query": {"match": {"body": "text"}}})["hits"]["hits"]
    assert "_source" not in hit and "_source" not in client.get("/s/_doc/1")
    client.error(404, "GET", "/s/_source/1")
    refusal = client.error(400, "POST", "/s/_update/1", {"doc": {"a": 1}})
    assert refusal["type"] == "document_source_missing_exception"
    assert "didn't store _source" in client.error(400, "POST", "/s/_update_by_query")["reason"]
    client.put("/s/_block/write")
    assert "does not keep whole" in client.error(400, "POST", "/s/_clone/t")["reason"]


def test_what_is_left_out_takes_no_disk(client):
    documents = [{"blob": (7 ** i).to_bytes(2000, "big").hex()} for i in range(5000, 5100)]
    sizes = {}
    for name, enabled in ("with", True), ("without", False):
        client.put(f"/{name}", {"mappings": {"dynamic": False, "_source": {"enabled": enabled}}})
        client.load(name, documents)
        client.post(f"/{name}/_flush")
        stats = client.get(f"/{name}/_stats/store")
        sizes[name] = stats["_all"]["primaries"]["store"]["size_in_bytes"]
    assert sizes["without"] * 5 < sizes["with"]
