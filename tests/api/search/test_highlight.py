"""Highlighting."""

import re
from random import Random
from typing import Any

import pytest

from harness.client import Client

VECTORS = {"type": "text", "term_vector": "with_positions_offsets"}
STORY = "The north sea is cold. Boats sail north. A sea of cod, cod and more cod lies below."


def load(client: Client, *bodies: Any, **settings: Any) -> None:
    client.create("tales", {
        "body": {**VECTORS, "fields": {"spaced": {**VECTORS, "analyzer": "whitespace"}}},
        "note": {"type": "text"}, "tag": {"type": "keyword", "ignore_above": 9}}, **settings)
    client.load("tales", [body if isinstance(body, dict) else {"body": body} for body in bodies])


def marks(client: Client, query: Any, field: str = "body", **options: Any) -> Any:
    highlight = {"pre_tags": ["["], "post_tags": ["]"], "highlight_query": query,
                 "fields": {field: options}}
    return client.search("tales", {"highlight": highlight})["hits"]["hits"][0].get(
        "highlight", {}).get(field)


def match(text: str, kind: str = "match", **options: Any) -> Any:
    return {kind: {"body": {"query": text, **options}}}


def test_sentences_are_joined_cut_and_ranked(client: Client) -> None:
    load(client, STORY)
    both, cod = match("cod boats"), "A sea of [cod], [cod] and more [cod] lies below."
    assert marks(client, both, fragment_size=0) == ["[Boats] sail north.", cod]
    assert marks(client, both) == [f"[Boats] sail north. {cod}"]
    assert marks(client, both, fragment_size=0, order="score") == [cod, "[Boats] sail north."]
    assert marks(client, both, fragment_size=0, number_of_fragments=1) == [cod]
    assert marks(client, match("sea"), fragment_size=12) == ["The north [sea]", "A [sea] of cod,"]
    assert marks(client, match("boats"), boundary_scanner="word") == ["[Boats]"]
    assert marks(client, match("whale")) is None
    assert marks(client, match("whale"), no_match_size=6) == ["The north"]


def test_phrases(client: Client) -> None:
    load(client, "north sea, sea north, north cold sea")
    phrase = match("north sea", "match_phrase")
    rest = ", sea north, north cold sea"
    assert marks(client, phrase) == marks(client, phrase, type="fvh") == [f"[north sea]{rest}"]
    assert marks(client, phrase, type="plain") == [f"[north] [sea]{rest}"]
    assert marks(client, phrase, require_field_match=False) == [f"[north] [sea]{rest}"]
    assert marks(client, match("north sea", "match_phrase", slop=1)) == [
        "[north sea], sea north, [north cold sea]"]


@pytest.mark.parametrize("query, marked", [
    ({"prefix": {"body": "se"}}, "sea seal"),
    ({"wildcard": {"body": "?e?"}}, "sea net"),
    ({"terms": {"body": ["net", "cod", "eel"]}}, "cod net"),
    ({"range": {"body": {"gt": "cod", "lt": "seal"}}}, "sea net"),
    ({"query_string": {"query": "sea -cod", "default_field": "body"}}, "sea"),
    ({"bool": {"filter": match("net"), "must_not": match("sea")}}, "net"),
    ({"match": {"note": "sea"}}, ""),
])
def test_what_each_query_marks(client: Client, query: Any, marked: str) -> None:
    load(client, "sea cod seal net")
    assert re.findall(r"\[(.*?)\]", "".join(marks(client, query) or [])) == marked.split()


def test_plain_and_fvh_fragments(client: Client) -> None:
    load(client, STORY)
    assert marks(client, match("north"), type="plain", fragment_size=20) == [
        "The [north] sea is", " cold. Boats sail [north]"]
    assert marks(client, match("boats below"), type="fvh", fragment_size=18, pre_tags=["<", "("],
                 post_tags=[">", ")"]) == ["cold. <Boats> sail north", "cod lies (below)."]


def test_plain_keeps_overlapping_sloppy_phrases_whole(client: Client) -> None:
    load(client, "net of sea sea of the the boat the")
    assert marks(client, match("boat sea", "match_phrase", slop=4), type="plain",
                 fragment_size=15) == ["net of [sea] [sea] of the the [boat] the"]


@pytest.mark.parametrize("kind", ["unified", "plain", "fvh"])
def test_arrays_and_html(client: Client, kind: str) -> None:
    load(client, ["<b>sea</b> & 'é😀'", "dry", "north", "sea"])
    assert marks(client, match("sea"), type=kind, encoder="html") == [
        "&lt;b&gt;[sea]&lt;&#x2F;b&gt; &amp; &#x27;é😀&#x27;", "[sea]"]
    assert marks(client, match("north sea", "match_phrase"), type=kind) is None


def test_patterns_keywords_and_matched_fields(client: Client) -> None:
    load(client, {"body": "Sea, sea", "note": "sea", "tag": ["sea bed", "sea of storms"]})
    body = {"query": {"prefix": {"note": "sea"}},
            "highlight": {"require_field_match": False, "fields": {"*": {}}}}
    assert client.search("tales", body)["hits"]["hits"][0]["highlight"] == {
        "body": ["<em>Sea</em>, <em>sea</em>"], "body.spaced": ["Sea, <em>sea</em>"],
        "note": ["<em>sea</em>"], "tag": ["<em>sea bed</em>"]}
    assert marks(client, {"term": {"body.spaced": "Sea,"}}, matched_fields=["body.spaced"]) == [
        "[Sea,] sea"]


def test_long_text_is_refused_or_cut_short(client: Client) -> None:
    load(client, {"note": "sea and more sea"}, **{"index.highlight.max_analyzed_offset": 10})
    query = {"match": {"note": "sea"}}
    error = client.error(400, "POST", "/tales/_search",
                         {"query": query, "highlight": {"fields": {"note": {}}}})
    assert "index.highlight.max_analyzed_offset" in error["root_cause"][0]["reason"]
    assert marks(client, query, "note", max_analyzed_offset=-1) == ["[sea] and more sea"]


@pytest.mark.parametrize("options, reason", [
    ({"type": "fvh"}, "term vector"), ({"type": "bold"}, "bold"), ({"colour": 1}, "[colour]"),
    ({"pre_tags": ["<"]}, "post_tags"), ({"boundary_scanner": "chars"}, "chars"),
])
def test_refusals(client: Client, options: Any, reason: str) -> None:
    load(client, STORY)
    body = {"highlight": {"fields": {"note": options}}}
    error = client.error(400, "POST", "/tales/_search", body)
    assert reason in error["root_cause"][0]["reason"]


def test_fragments_of_random_text_are_parts_of_it(client: Client) -> None:
    r = Random(1)
    pieces = ["sea", "cod", "Sea", " ", " ", ". ", "-", "😀", "日本", "é", "\n", "!", "\u0301"]
    load(client, *([" ".join(r.choices(pieces, k=r.randrange(60))) for _ in range(r.randint(1, 3))]
                   for _ in range(20)))
    checked = 0
    for _ in range(60):
        options = {"type": r.choice(["unified", "plain", "fvh"]), "fragment_offset": 0,
                   "fragment_size": r.randint(1, 40), "no_match_size": r.randrange(9),
                   "number_of_fragments": r.randrange(4),
                   "boundary_scanner": r.choice(["word", "sentence"])}
        phrase = match("sea cod", "match_phrase", slop=r.choice([0, 200]))
        query = r.choice([match("sea 日"), phrase])
        body = {"size": 20, "highlight": {"highlight_query": query, "fields": {"body": options}}}
        for hit in client.search("tales", body)["hits"]["hits"]:
            for fragment in hit.get("highlight", {}).get("body", []):
                bare = re.sub("<em>(.+?)</em>", r"\1", fragment, flags=re.DOTALL)
                assert any(bare in value for value in hit["_source"]["body"]), options
                checked += 1
    assert checked > 1000
