"""The term, phrase and completion suggesters."""

import re
from random import Random

import pytest

TITLES = ["nobel prize", "nobel prize winner", "noble warriors", "novel price"]


@pytest.fixture
def books(client):
    client.put("/books", {
        "settings": {"analysis": {"analyzer": {"pairs": {
            "tokenizer": "standard", "filter": ["lowercase", "shingle"]}}}},
        "mappings": {"properties": {"title": {"type": "text", "fields": {
            "pairs": {"type": "text", "analyzer": "pairs"}}}}}})
    client.load("books", [{"title": title} for title in TITLES])
    return client


def options(client, index, **suggester):
    return client.search(index, {"suggest": {"s": suggester}})["suggest"]["s"][0]["options"]


def texts(client, index, **suggester):
    return [option["text"] for option in options(client, index, **suggester)]


def test_terms_are_ranked_by_edits_and_then_frequency(books):
    reply = books.search("books", suggest_field="title", suggest_text="😀 Nobol", typed_keys="true")
    assert reply["hits"]["hits"] == []
    assert reply["suggest"]["term#title"][-1] == {
        "text": "nobol", "offset": 3, "length": 5, "options": [
            {"text": "nobel", "score": 0.8, "freq": 2}, {"text": "noble", "score": 0.6, "freq": 1},
            {"text": "novel", "score": 0.6, "freq": 1}]}


@pytest.mark.parametrize("mode, expected", [
    ("missing", []), ("popular", ["nobel"]), ("always", ["nobel", "novel"])])
def test_suggest_modes(books, mode, expected):
    term = {"field": "title", "suggest_mode": mode}
    assert texts(books, "books", text="noble", term=term) == expected


@pytest.mark.parametrize("smoothing", [
    {"stupid_backoff": {}}, {"laplace": {"alpha": 0.7}},
    {"linear": {"unigram_lambda": 0.1, "bigram_lambda": 0.5, "trigram_lambda": 0.4}}])
def test_a_phrase_follows_the_shingles(books, smoothing):
    best = options(books, "books", text="noble prize", phrase={
        "field": "title.pairs", "smoothing": smoothing,
        "direct_generator": [{"field": "title", "suggest_mode": "always"}],
        "highlight": {"pre_tag": "<", "post_tag": ">"}})[0]
    assert (best["text"], best["highlighted"]) == ("nobel prize", "<nobel> prize")


def test_collate(books):
    collate = {"query": {"source": {"match_phrase": {"{{in}}": "{{suggestion}}"}}},
               "params": {"in": "title"}}
    phrase = {"field": "title", "collate": collate}
    assert texts(books, "books", text="nobol price", phrase=phrase) == ["novel price"]
    collate["prune"] = True
    marked = options(books, "books", text="nobol price", phrase=phrase)
    assert [option["collate_match"] for option in marked] == [False, False, True]


def test_completions_are_the_heaviest_live_matches(client):
    r = Random(1)
    client.put("/names", {"settings": {"number_of_shards": 2},
                          "mappings": {"properties": {"name": {"type": "completion"}}}})
    names = {str(n): {"input": "".join(r.choices("abc", k=r.randint(1, 7))), "weight": weight}
             for n, weight in enumerate(r.sample(range(10**6), 3000))}
    client.load("names", {key: {"name": name} for key, name in names.items()})
    gone = r.sample(sorted(names), 1000)
    client.bulk("names", [{"delete": {"_id": key}} for key in gone], refresh="true")
    live = sorted(names.keys() - set(gone), key=lambda key: -names[key]["weight"])
    for kind, text in [*(("prefix", "".join(r.choices("abc", k=n % 6 + 1))) for n in range(30)),
                       ("regex", "[bc]a+c"), ("regex", ".*ccb"), ("regex", "x")]:
        found = options(client, "names", **{kind: text}, completion={"field": "name", "size": 20})
        assert [option["_id"] for option in found] == [
            key for key in live if re.match(text, names[key]["input"])][:20]


def test_separators_fuzziness_duplicates_and_multi_fields(client):
    client.create("bands", {"name": {"type": "completion", "fields": {
        "raw": {"type": "keyword"},
        "joined": {"type": "completion", "preserve_separators": False}}}})
    client.load("bands", [{"name": {"input": ["Foo Fighters"], "weight": 3}},
                          {"name": "Foo Fighters"}])
    assert texts(client, "bands", prefix="foof", completion={"field": "name"}) == []
    assert len(texts(client, "bands", prefix="foof", completion={"field": "name.joined"})) == 2
    near = options(client, "bands", prefix="foo fih",
                   completion={"field": "name", "fuzzy": {}, "skip_duplicates": True})
    assert [(option["text"], option["_score"]) for option in near] == [("Foo Fighters", 18)]
    assert client.count("bands", {"term": {"name.raw": "Foo Fighters"}}) == 2


def test_contexts_and_alias_filters(client):
    client.create("places", {"kind": {"type": "keyword"}, "name": {
        "type": "completion", "contexts": [{"name": "kind", "type": "category", "path": "kind"},
                                           {"name": "at", "type": "geo", "precision": 4}]}})
    client.load("places", [
        {"kind": "cafe", "name": {"input": "Tea A", "weight": 3, "contexts": {"at": [4.9, 52.4]}}},
        {"kind": "canteen", "name": {"input": "Tea B", "weight": 2}}])

    def within(index="places", **contexts):
        return texts(client, index, prefix="t", completion={"field": "name", "contexts": contexts})

    assert within(kind=["cafe", {"context": "canteen", "boost": 2}]) == ["Tea B", "Tea A"]
    assert within(kind={"context": "ca", "prefix": True}) == ["Tea A", "Tea B"]
    assert within(at={"lat": 52.4, "lon": 5.2}) == ["Tea A"]
    assert within(at={"lat": 52.4, "lon": 9}) == []
    client.put("/places/_alias/canteens", {"filter": {"term": {"kind": "canteen"}}})
    assert within("canteens", kind=["cafe", "canteen"]) == ["Tea B"]


@pytest.mark.parametrize("suggester, reason", [
    ({"term": {"field": "title"}}, "text option is missing"),
    ({"text": "a", "term": {"field": "title", "colour": 1}}, "[colour]"),
    ({"text": "a", "term": {"field": "absent"}}, "no mapping found"),
    ({"text": "a", "completion": {"field": "title"}}, "not a completion suggest field"),
])
def test_refusals(books, suggester, reason):
    assert reason in str(books.error(400, "POST", "/books/_search", {"suggest": {"s": suggester}}))


def test_the_multi_fields_of_a_point_get_its_geohash(client):
    client.create("spots", {"at": {"type": "geo_point", "fields": {"c": {"type": "completion"}}}})
    client.load("spots", [{"at": {"lat": 57.64911, "lon": 10.40744}}])
    assert texts(client, "spots", prefix="u", completion={"field": "at.c"})[0][:11] == "u4pruydqqvj"
