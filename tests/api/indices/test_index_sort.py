"""Indices whose segments are sorted."""

from random import Random

import pytest

PROPERTIES = {"host": {"type": "keyword"}, "at": {"type": "long"}, "text": {"type": "text"},
              "notes": {"type": "nested", "properties": {"by": {"type": "keyword"}}}}
ORDER = [{"host": "asc"}, {"at": "desc"}]


def test_pages_in_the_order_of_the_index(client):
    client.create("sorted", PROPERTIES,
                  **{"sort.field": ["host", "at"], "sort.order": ["asc", "desc"]})
    r = Random(1)
    times = r.sample(range(10**6), 9000)
    documents = {}
    for _ in range(3):
        batch = {str(r.randrange(8000)): {"host": r.choice("aaab"), "at": times.pop()}
                 for _ in range(3000)}
        client.load("sorted", batch)
        documents |= batch
    expected = sorted(documents, key=lambda id: (documents[id]["host"], -documents[id]["at"]))
    for merged in False, True:
        for start in 0, 1023, 2500, len(expected) - 5:
            last = documents[expected[start]]
            body = {"sort": ORDER, "search_after": [last["host"], last["at"]]}
            assert client.ids("sorted", body) == expected[start + 1:start + 11]
        assert client.ids("sorted", {"sort": ORDER}) == expected[:10]
        assert client.ids("sorted", {"sort": [{"host": "desc"}, "at"]}) == expected[:-11:-1]
        hits = client.search("sorted", {"sort": ["_doc"], "size": 10000})["hits"]["hits"]
        assert ([hit["_id"] for hit in hits] == expected) == merged
        assert {hit["_id"]: hit["_source"] for hit in hits} == documents
        client.post("/sorted/_forcemerge", max_num_segments=1)


@pytest.mark.parametrize("options, ids", [
    ({}, "abc"), ({"mode": "max"}, "bac"), ({"order": "desc"}, "abc"),
    ({"order": "desc", "mode": "min", "missing": "_first"}, "cba"),
])
def test_modes_and_missing_values(client, options, ids):
    client.create("sorted", PROPERTIES, sort={"field": "at", **options})
    client.load("sorted", {"c": {}, "b": {"at": 5}, "a": {"at": [9, 1]}})
    assert "".join(client.ids("sorted", {"sort": ["_doc"]})) == ids


@pytest.mark.parametrize("sort, words", [
    ({"field": "none"}, "unknown index sort field:[none]"),
    ({"field": "text"}, "docvalues not found"),
    ({"field": "notes.by"}, "under nested object [notes]"),
    ({"field": ["host", "at"], "order": "asc"}, "size mismatch"),
    ({"field": "at", "mode": "avg"}, "[avg]"),
    ({"order": "asc"}, "requires [index.sort.field]"),
])
def test_bad_settings(client, sort, words):
    body = {"settings": {"sort": sort}, "mappings": {"properties": PROPERTIES}}
    assert words in client.error(400, "PUT", "/sorted", body)["reason"]
