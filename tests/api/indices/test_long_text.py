"""A long text is analyzed in pieces, and a large store is compressed again. Neither may show."""

import re
from pathlib import Path
from random import Random

import pytest


def words(random, count):
    vocabulary = [f"{random.getrandbits(40):x}" for _ in range(8000)]
    return random.choices([*vocabulary, *["the"] * 400], k=count)


def peak_memory(server):
    status = Path(f"/proc/{server.pid}/status").read_text()
    return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) * 1024


@pytest.mark.parametrize("analyzer", ["standard", "english", "cjk"])
def test_positions_run_through_a_long_text_and_on_to_the_next_value(client, analyzer):
    text = words(Random(1), 30_000)
    client.create("t", {"body": {"type": "text", "analyzer": analyzer}})
    client.load("t", {"long": {"body": ["first", " ".join(text).upper(), "last"]},
                      "empty": {"body": "- " * 200_000}})

    def finds(phrase, slop=0):
        query = {"match_phrase": {"body": {"query": " ".join(phrase), "slop": slop}}}
        return client.ids("t", {"query": query}) == ["long"]

    for start in range(0, len(text), 400):
        assert finds(text[start:start + 410])
    assert finds(["first", text[0]], slop=100) and not finds(["first", text[0]], slop=99)
    assert finds([text[-1], "last"], slop=100) and not finds([text[-1], "last"], slop=99)
    assert client.count("t", {"exists": {"field": "body"}}) == 2


@pytest.mark.parametrize("option", ["include_in_parent", "include_in_root"])
def test_a_long_text_of_a_nested_object_is_included_word_by_word(client, option):
    text = words(Random(3), 30_000)
    parts = {"type": "nested", option: True, "properties": {"body": {"type": "text"}}}
    client.create("t", {"parts": parts})
    client.load("t", [{"parts": [{"body": body} for body in ("first", " ".join(text), "last")]}])

    def finds(phrase, slop=0):
        query = {"match_phrase": {"parts.body": {"query": " ".join(phrase), "slop": slop}}}
        return client.count("t", query) == 1

    assert all(finds(text[start:start + 410]) for start in range(0, len(text), 400))
    assert finds(["first", text[0]], slop=100) and not finds(["first", text[0]], slop=99)
    assert finds([text[-1], "last"], slop=100) and not finds([text[-1], "last"], slop=99)


@pytest.mark.parametrize("options", [
    {}, {"norms": False}, {"index_options": "docs"}, {"index_options": "freqs"},
    {"index_prefixes": {}}, {"index_phrases": True}, {"type": "match_only_text"},
    {"type": "search_as_you_type"}, {"analyzer": "english"}], ids=str)
def test_a_text_scores_the_same_whether_or_not_it_is_long(client, options):
    text = words(Random(4), 3000)
    client.create("t", {"body": {"type": "text", **options}})
    client.load("t", [{"body": " ".join(text)}, {"body": (" " * 100).join(text)}])
    for query in ({"match": {"body": " ".join(text[::100])}}, {"prefix": {"body": text[-1][:3]}}):
        short, long = client.search("t", {"query": query, "_source": False})["hits"]["hits"]
        assert short["_score"] == long["_score"]


def test_positions_may_be_too_wide_to_share_a_word_with_documents(client):
    client.create("t", {"body": {"type": "text", "position_increment_gap": 2_000_000_000}})
    client.load("t", [{"body": ["a b", "b a" if n % 2 else "a a b"]} for n in range(6)])
    assert client.ids("t", {"query": {"match_phrase": {"body": "b a"}}}) == ["1", "3", "5"]


@pytest.mark.plain
def test_a_long_text_takes_memory_in_proportion(start_server):
    server = start_server()
    server.client.create("t", {"body": {"type": "text"}})
    before, text = peak_memory(server), "Ab cd efg " * 1_000_000
    server.client.put("/t/_doc/1", {"body": text})
    assert peak_memory(server) - before < 10 * len(text)


def test_sources_shrink_in_a_merge_that_has_time(start_server):
    server = start_server()
    text = words(Random(2), 600_000)
    documents = {str(at): {"body": " ".join(text[at:at + 100])} for at in range(0, len(text), 100)}
    server.client.create("t", {"body": {"type": "text", "index": False}})
    server.client.load("t", documents)

    def size():
        segments = server.client.get("/_cat/segments/t", format="json", bytes="b")
        return sum(int(segment["size"]) for segment in segments)

    before = size()
    server.client.delete("/t/_doc/0")
    server.client.post("/t/_forcemerge", max_num_segments=1)
    assert size() < 0.8 * before
    del documents["0"]
    server.restart()
    hits = server.client.search("t", {"size": len(documents)})["hits"]["hits"]
    assert {hit["_id"]: hit["_source"] for hit in hits} == documents
