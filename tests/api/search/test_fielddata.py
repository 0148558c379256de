"""Sorting and aggregating on the words of text fields that have `fielddata`."""

import random
from collections import Counter

import pytest

WORDS = {"type": "text", "fielddata": True}


def buckets(result):
    return {bucket["key"]: bucket["doc_count"] for bucket in result["buckets"]}


@pytest.mark.parametrize("options", [{}, {"norms": False, "index_options": "docs"}])
def test_text_answers_like_a_keyword_with_the_same_words(client, options):
    client.create("notes", {"text": {**WORDS, **options}, "twin": {"type": "keyword"}},
                  number_of_shards=2)
    rng, documents = random.Random(5), {}
    for first, count in [(0, 2500), (2400, 300)]:
        lists = [[f"w{int(rng.paretovariate(0.4)) % 900}" for _ in range(rng.randrange(6))]
                 for _ in range(count)]
        batch = {n: {"n": n, "text": " ".join(words).upper(), "twin": words}
                 for n, words in enumerate(lists, first)}
        client.load("notes", batch)
        documents |= batch

    def ask(field, query):
        values = {"field": field}
        reply = client.search("notes", {
            "query": query, "size": 40, "docvalue_fields": [field], "_source": False,
            "sort": [{field: "desc"}, {field: {"order": "asc", "mode": "min"}}, "n"],
            "script_fields": {"count": {"script": f"doc['{field}'].size()"}},
            "aggs": {"words": {"terms": {**values, "size": 1000}},
                     "distinct": {"cardinality": values}, "none": {"missing": values},
                     "pages": {"composite": {"sources": [{"word": {"terms": values}}]}}}})
        hits = [(hit["sort"], hit["fields"].get(field), hit["fields"]["count"])
                for hit in reply["hits"]["hits"]]
        return hits, reply["aggregations"]

    for query in {"range": {"n": {"gte": 2000}}}, {"match_all": {}}:
        hits, aggregations = ask("text", query)
        assert (hits, aggregations) == ask("twin", query)
    assert buckets(aggregations["words"]) == Counter(
        word for document in documents.values() for word in set(document["twin"]))


def test_it_is_turned_on_later_and_shown_in_statistics(client):
    def fields(**text):
        return {"title": {"type": "text", **text, "fields": {"ahead": {"type": "completion"}}},
                "parts": {"type": "nested", "properties": {"name": WORDS}}}

    client.create("books", fields())
    client.load("books", [{"title": "Sea story", "parts": [{"name": "Calm sea"}, {"name": "Sea"}]},
                          {"title": "A story", "parts": {"name": "Rain"}}])
    assert "Fielddata is disabled" in str(client.error(400, "GET", "/books/_search?sort=title"))
    client.put("/books/_mapping", {"properties": fields(fielddata=True)})
    assert client.get("/books/_field_caps?fields=title")["fields"]["title"]["text"]["aggregatable"]
    assert client.get("/_cat/fielddata", format="json") == []
    assert client.ids("books", sort="title") == ["1", "0"]
    names = client.search("books", {"aggs": {"parts": {"nested": {"path": "parts"}, "aggs": {
        "names": {"terms": {"field": "parts.name"}}}}}})["aggregations"]["parts"]["names"]
    assert buckets(names) == {"sea": 2, "calm": 1, "rain": 1}

    rows = client.get("/_cat/fielddata", format="json", bytes="b")
    sizes = {row["field"]: int(row["size"]) for row in rows}
    assert sizes.keys() == {"title", "parts.name"} and min(sizes.values()) > 0
    total = client.get("/books/_stats", fields="title*")["_all"]["total"]
    assert total["fielddata"] == {"memory_size_in_bytes": sum(sizes.values()), "evictions": 0,
                                  "fields": {"title": {"memory_size_in_bytes": sizes["title"]}}}
    ahead = total["completion"].pop("fields")
    assert ahead == {"title.ahead": total["completion"]} and total["completion"]["size_in_bytes"]

    unindexed = {"mappings": {"properties": {"text": {**WORDS, "index": False}}}}
    assert "not indexed" in client.error(400, "PUT", "/other", unindexed)["reason"]
