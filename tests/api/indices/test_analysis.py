"""Analyzers, normalizers, token counts and term vectors."""

import pytest

SYNONYMS = ["tv, television set", "usa => united states"]
SETTINGS = {"analysis": {
    "filter": {"same": {"type": "synonym_graph", "synonyms": SYNONYMS}},
    "analyzer": {"default": {"type": "english", "stem_exclusion": ["skies"]},
                 "same": {"tokenizer": "standard", "filter": ["lowercase", "same"]}},
    "normalizer": {"plain": {"filter": ["lowercase", "asciifolding"]}}}}
PROPERTIES = {
    "body": {"type": "text", "term_vector": "with_positions_offsets",
             "fields": {"length": {"type": "token_count", "analyzer": "standard"}}},
    "title": {"type": "text", "analyzer": "same"},
    "city": {"type": "keyword", "normalizer": "plain"}}


def tokens(client, text, **body):
    return client.post("/_analyze", {"text": text, **body})["tokens"]


def through(*filters):
    return {"tokenizer": "whitespace", "filter": list(filters)}


@pytest.fixture
def shop(client):
    client.put("/shop", {"settings": SETTINGS, "mappings": {"properties": PROPERTIES}})
    client.put("/shop/_doc/1", {"body": "The foxes' running fox", "title": "A TV stand",
                                "city": "Zürich"})
    client.put("/shop/_doc/2", {"body": "skies", "title": "A book stand", "city": "Bern"})
    client.post("/shop/_refresh")
    return client


@pytest.mark.parametrize("body, text, expected", [
    ({"analyzer": "english"}, "The dog's relational skies", "dog@1 relat@2 ski@3"),
    ({"analyzer": "french"}, "l'avion des chevaux", "avion@0 cheval@2"),
    ({"analyzer": "german"}, "die Häuser", "haus@1"),
    ({"analyzer": "cjk"}, "東京都 x", "東京@0 京都@1 x@2"),
    ({"analyzer": "pattern"}, "“Both” ways", "both@0 ways@1"),
    ({"analyzer": "fingerprint"}, "b É a b", "a b e@0"),
    ({"tokenizer": "path_hierarchy"}, "/a/b", "/a@0 /a/b@1"),
    ({"tokenizer": "ngram"}, "éb", "é@0 éb@1 b@2"),
    ({"tokenizer": "uax_url_email"}, "to a@b.org http://c/d", "to@0 a@b.org@1 http://c/d@2"),
    (through("stop", "shingle"), "x the y", "x@0 x _@0 _ y@1 y@2"),
    (through("word_delimiter_graph"), "Wi-Fi's x2", "Wi@0 Fi@1 x@2 2@3"),
    (through("keyword_repeat", "porter_stem", "remove_duplicates"), "cats a", "cats@0 cat@0 a@1"),
    (through({"type": "synonym_graph", "synonyms": SYNONYMS}), "tv usa",
     "television@0 tv@0 set@1 united@2 states@3"),
    (through({"type": "synonym", "format": "wordnet", "expand": False,
              "synonyms": ["s(1,1,'it''s',n,1,0).", "s(1,2,'tis',n,1,0)."]}), "tis", "it's@0"),
])
def test_terms_and_positions(client, body, text, expected):
    found = tokens(client, text, **body)
    assert " ".join(f"{t['token']}@{t['position']}" for t in found) == expected


def test_offsets_count_utf16_units_of_the_unfiltered_text(client):
    found = tokens(client, "<p>😀 caf&eacute;</p>", tokenizer="standard",
                   char_filter=["html_strip"])
    assert [(t["token"], t["start_offset"], t["end_offset"]) for t in found] == [
        ("😀", 3, 5), ("café", 6, 17)]


@pytest.mark.parametrize("analysis, named", [
    ({"filter": {"f": {"type": "stop", "stopword": ["a"]}}}, "[stopword]"),
    ({"filter": {"f": {"type": "hunspell"}}}, "[hunspell]"),
    ({"filter": {"f": {"type": "ngram", "max_gram": 9}}}, "index.max_ngram_diff"),
    ({"filter": {"f": {"type": "multiplexer", "filters": ["f"]}}}, "nest more than"),
    ({"analyzer": {"a": {"type": "sorani"}}}, "[sorani]"),
    ({"normalizer": {"n": {"filter": ["stop"]}}}, "may not use filter [stop]"),
])
def test_bad_definitions_are_refused_by_name(client, analysis, named):
    assert named in str(client.error(400, "PUT", "/bad", {"settings": {"analysis": analysis}}))


def test_an_explosion_of_tokens_is_stopped(client):
    body = {"text": "x" * 50, **through(*["keyword_repeat"] * 40)}
    assert "produced too much" in str(client.error(400, "POST", "/_analyze", body))


@pytest.mark.parametrize("query, expected", [
    ({"match": {"body": "runs"}}, ["1"]),
    ({"match": {"body": "ski"}}, []),
    ({"match_phrase": {"title": "television set stand"}}, ["1"]),
    ({"term": {"city": "ZURICH"}}, ["1"]),
    ({"wildcard": {"city": "ZÜ*H"}}, ["1"]),
    ({"term": {"body.length": 4}}, ["1"]),
])
def test_fields_use_their_analysis(shop, query, expected):
    assert shop.ids("shop", {"query": query}) == expected


def test_stacked_tokens_add_no_length(client):
    analysis = {"filter": {"s": {"type": "synonym", "synonyms": ["a, b, c"]}},
                "analyzer": {"default": through("s")}}
    client.put("/stacked", {"settings": {"analysis": analysis}})
    client.load("stacked", {"1": {"t": "x a"}, "2": {"t": "x y"}})
    hits = client.post("/stacked/_search", {"query": {"match": {"t": "x"}}})["hits"]["hits"]
    assert hits[0]["_score"] == hits[1]["_score"]


def test_field_statistics_of_a_large_dictionary_stay_the_same(client):
    client.load("words", [{"t": " ".join(f"w{n} w{n}" for n in range(1500)), "u": "w0"}])
    for _ in range(2):
        vectors = client.get("/words/_termvectors/0", fields="t,u")["term_vectors"]
        assert [vectors[name]["field_statistics"]["sum_ttf"] for name in "tu"] == [3000, 1]


def test_term_vectors(shop):
    vector = shop.get("/shop/_termvectors/1", term_statistics="true")["term_vectors"]["body"]
    assert vector["field_statistics"] == {"sum_doc_freq": 3, "doc_count": 2, "sum_ttf": 4}
    assert vector["terms"]["fox"] == {"doc_freq": 1, "ttf": 2, "term_freq": 2, "tokens": [
        {"position": 1, "start_offset": 4, "end_offset": 9},
        {"position": 3, "start_offset": 19, "end_offset": 22}]}
    docs = shop.post("/shop/_mtermvectors", {"docs": [{"_id": "9"}, {"doc": {"new": "cats"}}]})
    assert docs["docs"][0]["found"] is False
    assert list(docs["docs"][1]["term_vectors"]["new"]["terms"]) == ["cat"]
