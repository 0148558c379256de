"""`fields`, `docvalue_fields`, `stored_fields` and `script_fields`."""

from typing import Any

import pytest

from harness.client import Client

KEYWORD = {"type": "keyword"}


@pytest.fixture
def boats(client: Client) -> Client:
    client.create("boats", {
        "name": {"type": "text", "store": True, "copy_to": "all",
                 "fields": {"raw": {**KEYWORD, "ignore_above": 5}}},
        "all": {"type": "text"},
        "called": {"type": "alias", "path": "name"},
        "flags": {**KEYWORD, "null_value": "none"},
        "built": {"type": "date", "store": True},
        "draft": {"type": "float"},
        "masts": {"type": "integer", "ignore_malformed": True},
        "extra": {"type": "object", "enabled": False},
        "owner": {"properties": {"town": KEYWORD}},
        "crew": {"type": "nested", "properties": {"role": {**KEYWORD, "store": True},
                                                  "age": {"type": "long"}}},
    }, **{"index.max_docvalue_fields_search": 3, "index.max_script_fields": 2})
    client.load("boats", {"1": {
        "name": ["Tern", "Albatross"], "flags": ["z", None, ["a", "z"]], "built": 86400000,
        "draft": "1.1", "masts": [2, "many", "3"], "extra": {"paint": [{"hue": "red"}]},
        "owner": [{"town": "Hull"}], "owner.town": "Oban",
        "crew": [{"role": "cook", "age": 30}, {"age": 41}, {"role": "mate"}]}})
    return client


def hit(client: Client, **body: Any) -> Any:
    return client.search("boats", body)["hits"]["hits"][0]


def test_fields_are_shown_as_the_mapping_reads_them(boats: Client) -> None:
    found = hit(boats, fields=["*", "_id", {"field": "built", "format": "yyyy/MM/dd"}])
    names = ["Tern", "Albatross"]
    assert found["fields"] == {
        "_id": ["1"], "name": names, "all": names, "called": names, "name.raw": ["Tern"],
        "flags": ["z", "none", "a", "z"], "built": ["1970/01/02"], "draft": [1.1], "masts": [2, 3],
        "owner.town": ["Hull", "Oban"],
        "crew": [{"role": ["cook"], "age": [30]}, {"age": [41]}, {"role": ["mate"]}]}
    assert found["ignored_field_values"] == {"masts": ["many"], "name.raw": ["Albatross"]}
    assert found["_ignored"] == ["masts", "name.raw"]


def test_only_what_is_asked_for_and_present_is_shown(boats: Client) -> None:
    assert hit(boats, fields=["crew.age"])["fields"] == {"crew": [{"age": [30]}, {"age": [41]}]}
    assert "fields" not in hit(boats, fields=["extra.*", "absent", "owner"])
    unmapped = {"field": "extra.*", "include_unmapped": True}
    assert hit(boats, fields=[unmapped])["fields"] == {"extra.paint.hue": ["red"]}


def test_doc_values_are_sorted_and_formatted(boats: Client) -> None:
    found = hit(boats, docvalue_fields=["fl*", "draft", {"field": "masts", "format": "0.0"}])
    assert found["fields"] == {
        "flags": ["a", "none", "z"], "draft": [1.100000023841858], "masts": ["2.0", "3.0"]}
    assert boats.search("boats", docvalue_fields="masts")["hits"]["hits"][0]["fields"] == {
        "masts": [2, 3]}


def test_a_field_that_two_options_name_is_written_once(boats: Client) -> None:
    body = {"fields": ["built"], "docvalue_fields": ["built"], "stored_fields": ["built"]}
    assert boats.request("POST", "/boats/_search", body).body.count(b'"built"') == 1


def test_stored_fields_in_search_get_and_mget(boats: Client) -> None:
    stored = {"name": ["Tern", "Albatross"], "built": ["1970-01-02T00:00:00.000Z"]}
    got = boats.get("/boats/_doc/1", stored_fields="name,built,draft,_ignored")
    many = boats.post("/boats/_mget", {"docs": [{"_id": "1", "stored_fields": ["name", "built"]}]})
    for found in hit(boats, stored_fields=["n*", "built", "draft"]), got, many["docs"][0]:
        assert found["fields"] == stored and "_source" not in found
    assert got["_ignored"] == ["masts", "name.raw"]
    assert "_source" in hit(boats, stored_fields=["_source"], _source=False)


def test_fields_of_inner_hits(boats: Client) -> None:
    inner = {"fields": ["crew.role", "_id"], "docvalue_fields": ["crew.age"],
             "stored_fields": ["crew.role"], "highlight": {"fields": {"crew.role": {}}}}
    found = hit(boats, query={"nested": {
        "path": "crew", "query": {"term": {"crew.role": "cook"}}, "inner_hits": inner}})
    [cook] = found["inner_hits"]["crew"]["hits"]["hits"]
    assert cook["fields"] == {
        "crew": [{"role": ["cook"]}], "_id": ["1"], "crew.age": [30], "crew.role": ["cook"]}
    assert cook["highlight"] == {"crew.role": ["<em>cook</em>"]}


@pytest.mark.parametrize("body, reason", [
    ({"fields": [{"field": "fl*", "format": "yyyy"}]}, "[flags] which matched [fl*]"),
    ({"fields": ["_seq_no"]}, "internal field [_seq_no]"),
    ({"fields": [{"format": "yyyy"}]}, "Required [field]"),
    ({"fields": [{"field": "name", "bold": True}]}, "unknown field [bold]"),
    ({"docvalue_fields": ["name"]}, "Fielddata is disabled on [name]"),
    ({"docvalue_fields": ["flags", "built", "draft", "masts"]}, "max_docvalue_fields_search"),
])
def test_refusals(boats: Client, body: Any, reason: str) -> None:
    assert reason in boats.error(400, "POST", "/boats/_search", body)["root_cause"][0]["reason"]


def test_script_fields(boats: Client) -> None:
    def script(source: str, **options: Any) -> Any:
        return {"script": {"source": source, "params": {"by": 10}}, **options}

    found = hit(boats, script_fields={"sails": script("doc['masts'].value * params.by"),
                                      "names": script("params._source.name")})
    assert found["fields"] == {"sails": [20], "names": ["Tern", "Albatross"]}
    assert "_source" not in found
    failing = "params.by / (doc['masts'].value - 2)"
    assert "fields" not in hit(boats, script_fields={"x": script(failing, ignore_failure=True)})
    error = boats.error(400, "POST", "/boats/_search", {"script_fields": {"x": script(failing)}})
    assert error["root_cause"][0]["type"] == "script_exception"
    error = boats.error(400, "POST", "/boats/_search",
                        {"script_fields": {name: script("1") for name in "abc"}})
    assert "index.max_script_fields" in error["root_cause"][0]["reason"]


def test_a_source_filter_of_many_names(client):
    client.load("wide", [{"a": {"b": 1, "c": 2}, "d.e": 3, "d.f": 4, "gh": 5, "i": 6}])
    absent = [f"no{n}" for n in range(20)]
    wanted = {"includes": [*absent, "a", "d", "g*"], "excludes": [*absent, "a.c", "d.f"]}
    hit = client.search("wide", {"_source": wanted})["hits"]["hits"][0]
    assert hit["_source"] == {"a": {"b": 1}, "d.e": 3, "gh": 5}
