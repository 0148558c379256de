"""Look-ups, named queries, explanations, validation, and the statistics behind scores."""

import math

import pytest

PROPERTIES = {"text": {"type": "text"}, "tag": {"type": "keyword"}, "n": {"type": "long"}}
DOCUMENTS = {"1": {"text": "deep sea deep sea net", "tag": "a", "n": 1},
             "2": {"text": "sea", "tag": "b", "n": 2}, "3": {"text": "net", "tag": "c", "n": 3}}
SEA = {"match": {"text": "sea"}}


@pytest.fixture
def notes(client):
    client.create("notes", PROPERTIES)
    client.load("notes", DOCUMENTS)
    return client


def hits(client, index, body, **params):
    return {hit["_id"]: hit for hit in client.search(index, body, **params)["hits"]["hits"]}


def scores(client, index, body, **params):
    return {key: hit["_score"] for key, hit in hits(client, index, body, **params).items()}


def outline(node):
    return [node["description"], *map(outline, node["details"])]


def test_terms_lookup_reads_a_document_in_real_time(notes):
    notes.put("/lists/_doc/x", {"of": [{"tags": ["a", None]}, {"tags": "c"}], "of.tags": "z"})

    def lookup(**options):
        return {"terms": {"tag": {"index": "lists", "id": "x", "path": "of.tags", **options}}}

    assert notes.ids("notes", {"query": lookup()}) == ["1", "3"]
    assert notes.count("notes", lookup()) == 2
    assert notes.count("notes", lookup(id="none")) == notes.count("notes", lookup(path="of")) == 0
    reply = notes.search("notes", {"aggs": {"kept": {"filter": lookup()}}})
    assert reply["aggregations"]["kept"]["doc_count"] == 2
    assert notes.post("/notes/_explain/3", {"query": lookup()})["matched"]
    error = notes.error(404, "POST", "/notes/_search", {"query": lookup(index="none")})
    assert error["type"] == "index_not_found_exception"

    page = notes.search("notes", {"query": lookup(), "size": 1}, scroll="1m")
    notes.put("/lists/_doc/x", {"of": {"tags": "b"}})
    page = notes.post("/_search/scroll", {"scroll_id": page["_scroll_id"]})
    assert [hit["_id"] for hit in page["hits"]["hits"]] == ["3"]


def test_named_queries(notes):
    body = {"query": {"bool": {"should": [{"match": {"text": {"query": "sea", "_name": "words"}}},
                                          {"terms": {"tag": ["a"], "_name": "tag", "boost": 3}},
                                          {"ids": {"values": "3"}}]}}}
    found = hits(notes, "notes", body)
    assert [found[key].get("matched_queries") for key in "123"] == \
        [["words", "tag"], ["words"], None]
    found = hits(notes, "notes", body, include_named_queries_score=True)
    assert found["1"]["matched_queries"] == \
        {"words": scores(notes, "notes", {"query": SEA})["1"], "tag": 3}
    found = hits(notes, "notes", {"post_filter": {"match_all": {"_name": "after"}}})
    assert found["3"]["matched_queries"] == ["after"]


def test_named_queries_of_many_hits(client):
    client.load("many", ({"n": n, "odd": n % 2} for n in range(2500)))
    query = {"bool": {"must": {"match_all": {}},
                      "should": {"term": {"odd": {"value": 1, "_name": "odd"}}}}}
    found = hits(client, "many", {"query": query, "size": 2500, "sort": {"n": "desc"}})
    assert {key for key in found if "matched_queries" in found[key]} == \
        {str(n) for n in range(1, 2500, 2)}


def test_the_explanation_of_a_term(notes):
    hit = hits(notes, "notes", {"query": SEA}, explain=True)["1"]
    assert hit["_shard"] == "[notes][0]" and hit["_node"]
    assert outline(hit["_explanation"]) == [
        "weight(text:sea in 0) [PerFieldSimilarity], result of:",
        ["score(freq=2.0), computed as boost * idf * tf from:", ["boost"],
         ["idf, computed as log(1 + (N - n + 0.5) / (n + 0.5)) from:",
          ["n, number of documents containing term"], ["N, total number of documents with field"]],
         ["tf, computed as freq / (freq + k1 * (1 - b + b * dl / avgdl)) from:",
          ["freq, occurrences of term within document"], ["k1, term saturation parameter"],
          ["b, length normalization parameter"], ["dl, length of field"],
          ["avgdl, average length of field"]]]]
    factors = hit["_explanation"]["details"][0]["details"]
    assert math.prod(factor["value"] for factor in factors) == pytest.approx(hit["_score"])
    assert [fact["value"] for fact in factors[2]["details"]] == \
        pytest.approx([2, 1.2, 0.75, 5, 7 / 3])


def test_explaining_one_document(notes):
    query = {"bool": {"must": {"match_phrase": {"text": "deep sea"}},
                      "filter": {"range": {"n": {"lte": 2}}}, "should": {"prefix": {"tag": "a"}}}}
    reply = notes.post("/notes/_explain/1", {"query": query}, _source="n")
    tree = reply["explanation"]
    assert reply["matched"] and reply["get"]["_source"] == {"n": 1}
    assert tree["description"] == "sum of:"
    assert tree["value"] == scores(notes, "notes", {"query": query})["1"] == \
        pytest.approx(sum(detail["value"] for detail in tree["details"]))
    assert "phraseFreq=2.0" in str(tree)

    reply = notes.post("/notes/_explain/2", {"query": query})
    assert not reply["matched"]
    assert reply["explanation"]["details"][0]["description"] == \
        'no match on required clause (text:"deep sea")'
    reply = notes.request("GET", "/notes/_explain/9", q="text:sea")
    assert (reply.status, reply.json) == (404, {"_index": "notes", "_id": "9", "matched": False})
    assert "query is missing" in notes.error(400, "GET", "/notes/_explain/1")["reason"]


def test_validation(notes):
    def validate(query, **params):
        return notes.post("/notes/_validate/query", {"query": query}, **params)

    for query, description in [
        ({"match_all": {}}, "*:*"),
        ({"match": {"text": {"query": "sea absent", "boost": 2}}},
         "(text:sea)^2.0 (text:absent)^2.0"),
        ({"bool": {"must": SEA, "filter": {"range": {"n": {"gt": 1, "lt": 9}}},
                   "must_not": {"terms": {"tag": ["b", "a"]}}, "should": {"prefix": {"tag": "c"}}}},
         "+text:sea #n:[2 TO 8] -tag:(a b) tag:c*"),
        ({"dis_max": {"queries": [SEA, {"constant_score": {"filter": SEA}}], "tie_breaker": 0.5}},
         "(text:sea | ConstantScore(text:sea))~0.5"),
    ]:
        assert validate(query, explain=True)["explanations"] == \
            [{"index": "notes", "valid": True, "explanation": description}]
    assert validate(SEA) == {"_shards": {"total": 1, "successful": 1, "failed": 0}, "valid": True}
    assert validate({"nonsense": {}}) == {"valid": False}
    assert "unknown query [nonsense]" in validate({"nonsense": {}}, explain=True)["error"]
    reply = validate({"term": {"n": "x"}}, explain=True)
    assert not reply["valid"] and "failed to create query" in reply["explanations"][0]["error"]


def test_shared_statistics_score_as_one_shard_does(notes):
    notes.create("spread", PROPERTIES, number_of_shards=5)
    notes.load("spread", DOCUMENTS)
    body = {"query": {"bool": {"should": [SEA, {"match_phrase": {"text": "sea net"}},
                                          {"match_phrase": {"text": "deep net"}},
                                          {"term": {"tag": "c"}}]}}}
    expected = scores(notes, "notes", body)
    assert scores(notes, "spread", body) != expected
    shared = {"search_type": "dfs_query_then_fetch"}
    assert scores(notes, "spread", body, **shared) == expected
    assert scores(notes, "spread", body, **shared, scroll="1m") == expected
    reply = notes.get("/spread/_validate/query", rewrite=True, all_shards=True)
    assert [each["shard"] for each in reply["explanations"]] == [0, 1, 2, 3, 4]


def test_similarities(client):
    fields = {name: {"type": "text", "similarity": name} for name in ("flat", "boolean", "BM25")}
    client.create("tuned", {**fields, "plain": {"type": "text"}}, similarity={
        "flat": {"type": "BM25", "k1": 2, "b": 0}, "default": {"type": "boolean"}})
    client.load("tuned", [dict.fromkeys([*fields, "plain"], text) for text in ("a a b", "c")])

    def score(field, kind="match", text="a"):
        return scores(client, "tuned", {"query": {kind: {field: {"query": text, "boost": 3}}}})["0"]

    assert score("boolean") == score("plain") == score("boolean", "match_phrase", "a b") == 3
    assert score("flat") == pytest.approx(3 * 3 * math.log(2) * 2 / (2 + 2))
    assert score("BM25") == pytest.approx(3 * 2.2 * math.log(2) * 2 / (2 + 1.2 * 1.375))
    for body in ({"mappings": {"properties": {"f": {"type": "text", "similarity": "none"}}}},
                 {"settings": {"similarity": {"s": {"type": "BM25", "b": 2}}}},
                 {"settings": {"similarity": {"s": {"type": "DFR"}}}}):
        assert client.request("PUT", "/refused", body).status == 400


def test_indices_boost(notes):
    notes.load("more", {"9": {"n": 9}})
    body = {"indices_boost": [{"more": 3}, {"*": 0.5}]}
    assert scores(notes, "notes,more", body) == {"9": 3, "1": 0.5, "2": 0.5, "3": 0.5}
    notes.error(404, "POST", "/notes/_search", {"indices_boost": [{"none": 2}]})
