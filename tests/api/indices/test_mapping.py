"""Mappings, field types and analysis, through the REST API."""

from concurrent.futures import ThreadPoolExecutor
from random import Random

import pytest

DYNAMIC_TEXT = {"type": "text", "fields": {"keyword": {"type": "keyword", "ignore_above": 256}}}


def properties(client, index="things"):
    return client.get(f"/{index}/_mapping")[index]["mappings"].get("properties", {})


def matches(client, query):
    return sorted(client.ids("things", {"query": query}))


def test_documents_create_the_mapping(client):
    client.load("things", [{"name": "Ada", "born": "1815-12-10", "size.cm": 165.5, "tags": []}])
    assert properties(client) == {
        "born": {"type": "date"},
        "name": DYNAMIC_TEXT,
        "size": {"properties": {"cm": {"type": "float"}}},
    }
    assert matches(client, {"term": {"name.keyword": "Ada"}}) == ["0"]


def test_a_refused_document_adds_no_fields_and_spares_its_neighbours(client):
    client.create("things", {"n": {"type": "byte"}})
    reply = client.bulk("things", [{"index": {"_id": "a"}}, {"new": 1, "n": 300},
                                   {"index": {"_id": "b"}}, {"n": "7"}], refresh=True)
    error = reply["items"][0]["index"]["error"]
    assert error["type"] == "document_parsing_exception"
    assert "failed to parse field [n] of type [byte] in document with id 'a'" in error["reason"]
    assert error["caused_by"]["reason"] == "Value [300] is out of range for a byte"
    assert list(properties(client)) == ["n"]
    assert matches(client, {"term": {"n": 7}}) == ["b"]


@pytest.mark.parametrize("seed", range(8))
def test_a_bulk_adds_the_fields_that_single_writes_would(client, seed):
    r = Random(seed)
    values = [1, 1, 1, 1.5, "x", "2020-01-01", {"in": 1}, {"in": "x"}, [1, "x"], None]
    documents = [{r.choice(["f{}", "f{}", "f{}.in", "t{}"]).format(r.randrange(40)):
                  r.choice(values[:3 + seed]) for _ in range(r.randrange(4))} for _ in range(40)]
    definition = {
        "settings": {"mapping.total_fields.limit": r.choice([30, 1000]),
                     "mapping.total_fields.ignore_dynamic_beyond_limit": seed % 2 == 1},
        "mappings": {"dynamic_templates": [{"t": {"match": "t*", "match_mapping_type": "object",
                                                  "mapping": {"type": "nested"}}}][:seed % 3]}}
    for index in ("things", "singly"):
        client.put(f"/{index}", definition)
    reply = client.bulk("things", [line for one in documents for line in ({"index": {}}, one)])
    assert [item["index"]["status"] for item in reply["items"]] == [
        client.request("POST", "/singly/_doc", one).status for one in documents]
    assert properties(client) == properties(client, "singly")


def test_racing_writers_agree_on_a_new_field(server, client):
    client.create("things")

    def write(value):
        with server.connect() as writer:
            for n in range(40):
                writer.post("/things/_doc", {f"f{n}": value})

    # Each value fits whichever type the other one chooses.
    with ThreadPoolExecutor() as pool:
        list(pool.map(write, [1, "1", 1.5]))
    client.post("/things/_refresh")
    assert len(properties(client)) == 40
    assert client.count("things") == 120


def test_strict_mapping_refuses_new_fields(client):
    client.put("/things", {"mappings": {"dynamic": "strict"}})
    error = client.error(400, "PUT", "/things/_doc/1", {"new": 1})
    assert error["type"] == "strict_dynamic_mapping_exception"


def test_updates_add_fields_but_never_change_a_type(client):
    client.create("things", {"a": {"type": "text"}})
    client.load("things", {"old": {"a": "X"}})
    client.put("/things/_mapping", {"properties": {"a": DYNAMIC_TEXT}})
    client.load("things", {"new": {"a": "X"}})
    assert matches(client, {"term": {"a.keyword": "X"}}) == ["new"]
    error = client.error(400, "PUT", "/things/_mapping", {"properties": {"a": {"type": "long"}}})
    assert error["reason"] == "mapper [a] cannot be changed from type [text] to [long]"


def test_an_unknown_parameter_is_named(client):
    body = {"mappings": {"properties": {"a": {"type": "keyword", "colour": "red"}}}}
    error = client.error(400, "PUT", "/things", body)
    assert error["type"] == "mapper_parsing_exception"
    assert "[colour]" in error["reason"]


@pytest.mark.parametrize("index", [True, False])
@pytest.mark.parametrize("kind, values, query, expected", [
    ("integer", [1, 2, 3], {"range": {"f": {"gt": 1.5, "lt": 1e30}}}, ["1", "2"]),
    ("long", [1, 2], {"term": {"f": 1.5}}, []),
    ("float", [0.1, 0.2], {"term": {"f": 0.1}}, ["0"]),
    ("boolean", [True, "false"], {"term": {"f": "false"}}, ["1"]),
    ("keyword", ["A", "a", ""], {"terms": {"f": ["a", ""]}}, ["1", "2"]),
    ("ip", ["10.0.0.1", "10.1.0.1", "::1"], {"term": {"f": "10.0.0.0/16"}}, ["0"]),
    ("date", ["2024-05-01T23:59:59Z", "2024-05-02"], {"term": {"f": "2024-05-01"}}, ["0"]),
    ("date", ["2024-04-30T21:59:59Z", "2024-04-30T22:00:00Z"],
     {"range": {"f": {"gte": "2024-05-17||/M", "time_zone": "Europe/Paris"}}}, ["1"]),
    ("date_nanos", ["2024-05-01T00:00:00.000000001Z", "2024-05-01T00:00:00.000000002Z"],
     {"range": {"f": {"gt": "2024-05-01T00:00:00.000000001Z"}}}, ["1"]),
])
def test_each_type_answers_queries(client, index, kind, values, query, expected):
    client.create("things", {"f": {"type": kind, "index": index}})
    client.load("things", [{"f": value} for value in values])
    assert matches(client, query) == expected


def test_a_phrase_does_not_span_values(client):
    client.create("things", {"o.t": {"type": "text", "copy_to": "all"}, "all": {"type": "text"}})
    client.load("things", [{"o": [{"t": "Red Fox"}, {"t": "runs"}]}, {"o.t": "a FOX runs"},
                           {"o.t": "..."}, {}])
    for field in ("o.t", "all"):
        assert matches(client, {"match_phrase": {field: "fox runs"}}) == ["1"]
        assert matches(client, {"exists": {"field": field}}) == ["0", "1", "2"]


def test_an_index_over_a_lowered_limit_survives_a_restart(start_server, tmp_path):
    first = start_server(data=tmp_path)
    with first.connect() as client:
        client.load("things", [{"a": 1, "b": 2}])
        client.put("/things/_settings", {"index.mapping.total_fields.limit": 1})
    first.stop()
    with start_server(data=tmp_path).connect() as client:
        assert matches(client, {"term": {"b": 2}}) == ["0"]
        error = client.error(400, "POST", "/things/_doc", {"c": 3})
        assert "Limit of total fields [1] has been exceeded" in error["reason"]
