"""Patterns, prefix forms, searches across fields, intervals, spans and similar documents."""

import math
import random
import re
import socket
import time

import pytest

from harness import until
from harness.client import encode_body
from harness.connection import encode_request

FIELDS = {"title": {"type": "text"}, "body": {"type": "text"}, "tag": {"type": "keyword"},
          "year": {"type": "integer"}}
BOOKS = {
    "a": {"title": "white whale", "body": "the big bad wolf met the white whale", "tag": "Åsa-007"},
    "b": {"title": "whale oil", "body": "the big wolf sold white paint", "tag": "ab-12"},
    "c": {"title": "white fang", "body": "while a wolf waits the whale is big", "tag": "abc"},
}


@pytest.fixture
def books(client):
    client.create("books", FIELDS)
    client.load("books", BOOKS)
    return client


def scores(client, query, index="books"):
    hits = client.search(index, {"query": query, "size": 500})["hits"]["hits"]
    return {hit["_id"]: hit["_score"] for hit in hits}


def check(client, cases, index="books"):
    for query, expected in cases:
        assert "".join(sorted(scores(client, query, index))) == expected, query


def regexp(value, **options):
    return {"regexp": {"tag": {"value": value, **options}}}


def simple(text, **options):
    return {"simple_query_string": {"query": text, "fields": ["body"], **options}}


def match(text, **options):
    return {"match": {"query": text, **options}}


def intervals(rule):
    return {"intervals": {"body": rule}}


def span(word):
    return {"span_term": {"body": word}}


def test_regular_expressions_agree_with_pythons(client):
    r = random.Random(1)
    values = sorted({"".join(r.choices("abé日1", k=r.randint(1, 4))) for _ in range(300)})
    client.create("books", FIELDS)
    client.load("books", {value: {"tag": value} for value in values})
    atoms = ["a", "é", ".", "[^b]", "[a-é]", "[é-日]", "(a|b日)", "\\d", "(.b)"]
    repeats = ["", "*", "+", "?", "{2}", "{1,}", "{0,2}"]
    for _ in range(60):
        one, other = ("".join(r.choice(atoms) + r.choice(repeats)
                              for _ in range(r.randint(1, 3))) for _ in range(2))
        first, second = ({v for v in values if re.fullmatch(p, v)} for p in (one, other))
        assert set(scores(client, regexp(one))) == first, one
        assert set(scores(client, regexp(f"{one}&~({other})"))) == first - second, (one, other)


def test_patterns(books):
    check(books, [
        (regexp("@-<1-20>"), "ab"), (regexp("@-<10-20>"), "b"), (regexp("#|abc"), "c"),
        (regexp("@", flags="NONE"), ""), (regexp("åSA.*", case_insensitive=True), "a"),
        ({"fuzzy": {"title": "wahle"}}, "ab"),
        ({"fuzzy": {"title": {"value": "wahle", "transpositions": False}}}, ""),
        ({"fuzzy": {"title": {"value": "shale", "prefix_length": 1}}}, ""),
        ({"fuzzy": {"body": {"value": "while", "max_expansions": 1}}}, "c"),
        ({"match": {"title": {"query": "Whyte fng", "fuzziness": "AUTO", "operator": "and"}}}, "c"),
        ({"query_string": {"query": "title:Fung~1 OR tag:/ab-.+/"}}, "bc"),
        ({"prefix": {"title": {"value": "wh", "rewrite": "top_terms_1"}}}, "ab"),
    ])


def test_fuzzy_terms_share_the_commonest_ones_idf(books):
    exact = scores(books, {"term": {"body": "wolf"}})
    assert scores(books, {"fuzzy": {"body": "wolv"}}) == pytest.approx(
        {key: score * 0.75 for key, score in exact.items()})
    # "while" is in one document and "white" in two.
    assert scores(books, {"fuzzy": {"body": "whixe"}})["c"] == pytest.approx(
        0.8 * scores(books, {"term": {"body": "white"}})["a"])


def test_prefix_forms_and_fields(books):
    across = {"query": "fang wolf", "fields": ["title", "body"], "operator": "and"}
    check(books, [
        ({"match_phrase_prefix": {"body": "big w"}}, "b"),
        ({"match_phrase_prefix": {"body": {"query": "big wo", "slop": 1}}}, "ab"),
        ({"match_phrase_prefix": {"title": {"query": "whale wha", "slop": 3}}}, ""),
        ({"match_bool_prefix": {"body": {"query": "wolf pa", "operator": "and"}}}, "b"),
        ({"multi_match": across}, ""), ({"multi_match": {**across, "type": "cross_fields"}}, "c"),
        ({"combined_fields": across}, "c"),
    ])


def test_combined_fields_score_as_the_joined_text(books):
    books.load("joined", {key: {"all": f"{book['title']} {book['title']} {book['body']}"}
                          for key, book in BOOKS.items()})
    combined = {"combined_fields": {"query": "fang wolf", "fields": ["title^2", "body"]}}
    assert scores(books, combined) == pytest.approx(
        scores(books, {"match": {"all": "fang wolf"}}, "joined"))


def test_simple_query_strings(books):
    check(books, [
        (simple("paint | waits + big"), "bc"), (simple('"big wolf"~1 +-paint'), "a"),
        (simple("wolf + (pai* | waitz~1)"), "bc"), (simple('((paint "'), "b"), (simple("*"), "abc"),
        (simple("pai*", flags="OR|AND"), ""),
        (simple("bad paint met", minimum_should_match=2), "a"),
        (simple("(" * 100_000 + "paint"), "b"), (simple(""), ""),
    ])


def test_many_alternatives_find_what_their_phrases_do(client):
    r = random.Random(5)
    texts = [[f"w{r.randrange(60)}" for _ in range(4)] for _ in range(2500)]
    pairs = {(f"w{r.randrange(70)}", f"w{r.randrange(70)}") for _ in range(150)}
    client.load("books", [{"body": " ".join(text)} for text in texts])
    expected = sum(any(pair in pairs for pair in zip(text, text[1:])) for text in texts)
    phrases = [match(" ".join(pair), ordered=True, max_gaps=0) for pair in pairs]
    spans = [{"span_near": {"clauses": list(map(span, pair))}} for pair in pairs]
    assert client.count("books", intervals({"any_of": {"intervals": phrases}})) == expected
    assert client.count("books", {"span_or": {"clauses": spans}}) == expected


def test_intervals_and_spans(books):
    either = {"any_of": {"intervals": [match("big"), match("big bad")]}}
    check(books, [
        (intervals(match("big wolf", ordered=True)), "ab"),
        (intervals(match("wolf big", max_gaps=0)), "b"), (intervals(match("the the")), "a"),
        (intervals({"all_of": {"intervals": [match("the"), either, match("wolf")],
                               "ordered": True, "max_gaps": 0}}), "ab"),
        (intervals(match("big wolf", filter={"not_containing": match("bad")})), "bc"),
        (intervals(match("bad", filter={"not_containing": match("big wolf")})), "a"),
        (intervals(match("whale", filter={"before": match("big")})), "c"),
        (intervals({"range": {"gt": "p", "lte": "paint"}}), "b"),
        ({"span_near": {"clauses": [span("big"), {"span_gap": {"body": 1}}, span("wolf")]}}, "a"),
        ({"span_first": {"match": {"span_multi": {"match": {"prefix": {"body": "wh"}}}},
                         "end": 1}}, "c"),
    ])
    assert scores(books, intervals(match("big wolf", ordered=True))) == pytest.approx(
        {"a": 1 / 3, "b": 1 / 2})


def test_more_like_this(books):
    like = {"fields": ["title"], "min_term_freq": 1, "min_doc_freq": 1}
    check(books, [
        ({"more_like_this": {**like, "like": {"_id": "b"}}}, "a"),
        ({"more_like_this": {**like, "like": {"_id": "b"}, "include": True}}, "ab"),
        ({"more_like_this": {**like, "like": "white oil", "max_query_terms": 1}}, "b"),
        ({"more_like_this": {**like, "like": {"doc": {"title": "white oil"}},
                             "unlike": {"_id": "b"}}}, "ac"),
    ])


def test_field_types_for_text(client):
    client.create("books", {
        "typed": {"type": "search_as_you_type"}, "plain": {"type": "match_only_text"},
        "hinted": {"type": "text", "index_prefixes": {}, "index_phrases": True}})
    client.load("books", {key: dict.fromkeys(["typed", "plain", "hinted"], book["body"])
                          for key, book in BOOKS.items()})
    for field in "typed", "plain", "hinted":
        check(client, [({"match_phrase": {field: "the big bad wolf"}}, "a"),
                       ({"match_phrase_prefix": {field: "the big wo"}}, "b"),
                       ({"prefix": {field: "pai"}}, "b")])
    check(client, [({"prefix": {"typed": "white p"}}, "b"),
                   ({"term": {"typed._3gram": "whale is big"}}, "c")])
    assert scores(client, {"match": {"plain": "wolf paint"}}) == {"a": 1, "b": 2, "c": 1}


def test_synonyms(client):
    client.put("/books", {
        "settings": {"analysis": {
            "filter": {"same": {"type": "synonym_graph",
                                "synonyms": ["ny, new york", "sea, ocean"]}},
            "analyzer": {"wide": {"tokenizer": "standard", "filter": ["same"]}}}},
        "mappings": {"properties": {"body": {"type": "text", "search_analyzer": "wide"}}}})
    client.load("books", {"a": {"body": "ny city sea"}, "b": {"body": "new york city"},
                          "c": {"body": "york new ocean"}})
    loose = {"query": "ny", "auto_generate_synonyms_phrase_query": False}
    check(client, [
        ({"match": {"body": "ny"}}, "ab"), ({"match": {"body": loose}}, "abc"),
        ({"match_phrase": {"body": "ny city"}}, "ab"), ({"match_phrase": {"body": "new sea"}}, "c"),
        ({"match_phrase_prefix": {"body": "ny ci"}}, "ab"),
        (intervals(match("ny city", ordered=True, max_gaps=0)), "ab"),
    ])
    idf = math.log(1 + 2.5 / 1.5)  # Of the commoner synonym, and not of both together.
    assert scores(client, {"match": {"body": "sea"}}) == pytest.approx({"a": idf, "c": idf})
    client.error(400, "POST", "/books/_search", {"query": {"match_phrase": {
        "body": {"query": "ny " * 40, "slop": 1}}}})


def test_refusals_name_their_cause(books):
    pairs = [{"any_of": {"intervals": [match("a b"), match("c d e")]}}] * 40
    deep = match("a")
    for _ in range(40):
        deep = {"any_of": {"intervals": [deep]}}
    for query, named in [
        (regexp("(a"), "expected ')'"), (regexp("a" * 1001), "index.max_regex_length"),
        (regexp("[ab]*a[ab]{20}"), "[10000]"), (regexp("((a{999}){999}){999}"), "limit"),
        (regexp("a{50}", max_determinized_states=20), "[20]"), (regexp("(" * 999), "[200]"),
        (regexp("a", flags="ODD"), "[ODD]"), ({"fuzzy": {"year": 1}}, "[year]"),
        ({"fuzzy": {"tag": {"value": "a", "fuzziness": 3}}}, "[3]"),
        ({"prefix": {"tag": {"value": "a", "rewrite": "odd"}}}, "[odd]"),
        ({"match_phrase_prefix": {"tag": "a"}}, "[tag]"),
        ({"multi_match": {"query": "a", "type": "phrase", "fuzziness": 1}}, "[phrase]"),
        ({"combined_fields": {"query": "a", "fields": ["tag"]}}, "[keyword]"),
        (simple("(" * 101 + "a" + ")" * 101), "[100]"), (simple("a+b|" * 200), "[200]"),
        (intervals({"all_of": {"intervals": pairs, "ordered": True, "max_gaps": 0}}), "4096"),
        (intervals(deep), "[30]"), (intervals(match("a", filter={"script": {}})), "[script]"),
        ({"span_or": {"clauses": [{"match_all": {}}]}}, "span query"),
        ({"more_like_this": {"like": "a", "fields": ["year"]}}, "[year]"),
    ]:
        error = books.error(400, "POST", "/books/_search", {"query": query})
        assert named in error["root_cause"][0]["reason"], (str(query)[:200], error)


def test_rules_times_positions_stop_at_the_memory_limit(start_server):
    client = start_server(settings={"indices.breaker.request.limit": "32mb"}).client
    client.load("long", [{"text": "a b " * 50_000}])
    rules = [{"match": {"query": "a b", "ordered": True, "max_gaps": n}} for n in range(1, 2000)]
    same = [{"span_term": {"text": "a"}}] * 4000
    for query in ({"intervals": {"text": {"any_of": {"intervals": rules}}}},
                  {"span_first": {"match": {"span_or": {"clauses": same}}, "end": 9}}):
        error = client.error(429, "POST", "/long/_search", {"query": query})
        assert error["root_cause"][0]["type"] == "circuit_breaking_exception"
        used = int(re.findall(r"\[(\d+)/", error["root_cause"][0]["reason"])[0])
        assert used < 128 << 20


def test_a_long_phrase_is_abandoned_within_one_document(server, client):
    def searching():
        return "indices:data/read/search" in client.request("GET", "/_tasks").text

    client.load("long", [{"text": "a b " * 2_000_000}])
    phrase = {"match_phrase": {"text": {"query": "a b " * 2000, "slop": 5}}}
    with socket.create_connection(("127.0.0.1", server.port)) as impatient:
        impatient.sendall(encode_request("POST", "/long/_search", encode_body({"query": phrase})))
        until(searching)
        time.sleep(0.1)  # Lets it get into the document.
    until(lambda: not searching())
    # Only a search that ran to its end is counted.
    assert client.get("/long/_stats")["_all"]["total"]["search"]["query_total"] == 0
