"""The syntax, options and errors of queries. The unit tests cover matching and scores at scale."""

import pytest

FIELDS = {"title": {"type": "text"}, "body": {"type": "text"}, "tag": {"type": "keyword"},
          "year": {"type": "integer"}, "price": {"type": "double"}, "at": {"type": "date"},
          "host": {"type": "ip"}, "sold": {"type": "boolean"},
          "author": {"properties": {"name": {"type": "keyword"}}},
          "hidden": {"type": "keyword", "index": False, "doc_values": False}}
BOOKS = {
    "a": {"title": "Quick brown fox", "body": "jumps over the lazy dog", "tag": "Wild Life",
          "year": 1990, "price": 1.5, "at": "2020-01-01T23:00:00Z", "host": "10.0.0.1",
          "sold": True, "author": {"name": "Åsa"}},
    "b": {"title": "Brown dog", "body": "quick as a fox", "tag": ["pets", "a*b"], "year": 2000,
          "price": -3, "at": "2020-01-02T12:00:00Z", "host": "10.0.1.1", "sold": False},
    "c": {"title": "Lazy fox, quick cat", "tag": "pets", "year": 2010, "host": "::1"},
    "d": {"title": "", "body": "1990"},
}


@pytest.fixture
def books(client):
    client.create("books", FIELDS)
    client.load("books", BOOKS)
    return client


def found(client, query):
    return "".join(sorted(client.ids("books", {"query": query})))


def scores(client, query):
    hits = client.search("books", {"query": query})["hits"]["hits"]
    return {hit["_id"]: hit["_score"] for hit in hits}


def string(text, **options):
    return {"query_string": {"query": text, **options}}


def test_queries_on_values(books):
    for query, expected in [
        ({"match_none": {}}, ""),
        ({"term": {"tag": "wild life"}}, ""),
        ({"term": {"tag": {"value": "wild life", "case_insensitive": True}}}, "a"),
        ({"term": {"year": "2000"}}, "b"),
        ({"term": {"year": 2000.5}}, ""),
        ({"term": {"sold": False}}, "b"),
        ({"term": {"host": "10.0.0.0/16"}}, "ab"),
        ({"term": {"at": "2020-01-02"}}, "b"),
        ({"term": {"_id": "c"}}, "c"),
        ({"term": {"_index": "boo*"}}, "abcd"),
        ({"term": {"nowhere": 1}}, ""),
        ({"terms": {"_index": ["x", "y"]}}, ""),
        ({"terms": {"host": ["::1", "10.0.1.0/24", "10.0.1.1"]}}, "bc"),
        ({"terms": {"sold": [True, "false"]}}, "ab"),
        ({"terms": {"price": [-3, 7]}}, "b"),
        ({"terms": {"tag": []}}, ""),
        ({"ids": {"values": ["a", "d", "a", "z"]}}, "ad"),
        ({"ids": {"values": "b"}}, "b"),
        ({"range": {"year": {"gt": 1990, "lte": None}}}, "bc"),
        ({"range": {"price": {}}}, "ab"),
        ({"range": {"tag": {"gte": "a", "lt": "pets"}}}, "b"),
        ({"range": {"sold": {"gt": False}}}, "a"),
        ({"range": {"at": {"gte": "02.01.2020", "format": "dd.MM.yyyy", "time_zone": "+02:00"}}},
         "ab"),
        ({"exists": {"field": "title"}}, "abcd"),
        ({"exists": {"field": "author"}}, "a"),
        ({"exists": {"field": "pr*"}}, "ab"),
        ({"exists": {"field": "_index"}}, "abcd"),
        ({"bool": {"must_not": {"term": {"tag": "pets"}}, "minimum_should_match": 1}}, "ad"),
        ({"prefix": {"tag": "Wi"}}, "a"),
        ({"prefix": {"_index": "bo"}}, "abcd"),
        ({"wildcard": {"author.name": "?sa"}}, "a"),
        ({"wildcard": {"author.name": "??sa"}}, ""),
        ({"wildcard": {"tag": "*\\**"}}, "b"),
        ({"wildcard": {"_index": "b?x"}}, ""),
    ]:
        assert found(books, query) == expected, query
        assert books.count("books", query) == len(expected), query


def test_queries_on_text(books):
    for query, expected in [
        ({"match": {"title": "DOG cat"}}, "bc"),
        ({"match": {"title": {"query": "fox brown", "operator": "AND"}}}, "a"),
        ({"match": {"title": {"query": "fox quick dog", "minimum_should_match": "-1"}}}, "ac"),
        ({"match": {"title": {"query": "fox", "minimum_should_match": 2}}}, "ac"),
        ({"match": {"title": "..."}}, ""),
        ({"match": {"title": {"query": "...", "zero_terms_query": "all"}}}, "abcd"),
        ({"match": {"title": {"query": "Brown", "analyzer": "whitespace"}}}, ""),
        ({"match": {"tag": {"query": "my PETS", "analyzer": "standard"}}}, "bc"),
        ({"match": {"year": {"query": "fox", "lenient": True}}}, ""),
        ({"match_phrase": {"title": "quick fox"}}, ""),
        ({"match_phrase": {"title": {"query": "quick fox", "slop": 1}}}, "a"),
        ({"match_phrase": {"title": {"query": "quick fox", "slop": 2}}}, "ac"),
        ({"multi_match": {"query": "1990"}}, "ad"),
        ({"multi_match": {"query": "pets"}}, "bc"),
        ({"multi_match": {"query": "lazy dog", "fields": ["t*e", "body"], "type": "phrase"}}, "a"),
        ({"multi_match": {"query": "brown lazy", "fields": ["title", "body"], "operator": "and"}},
         ""),
    ]:
        assert found(books, query) == expected, query


def test_query_string_syntax(books):
    for text, expected in [
        ("", ""), ("*", "abcd"), ("*:*", "abcd"), ("cat dog", "abc"), ("1990", "ad"),
        ("title:(cat dog)", "bc"), ("title:(+fox -cat)", "a"), ("title:fox AND body:dog", "a"),
        ("title:fox && !title:cat", "a"), ("NOT title:fox", "bd"), ("-(cat OR jumps)", "bd"),
        ("title:(dog OR cat AND fox)", "c"), ("title:(fox AND cat OR dog)", "c"),
        ("title:(brown OR NOT dog)", "a"), ("title:(cat AND ...)", "c"), ("cat - jumps", "ac"),
        ('"quick brown"', "a"), ('title:"quick fox"~1', "a"), ('tag:"Wild Life"', "a"),
        ("tag:Wild\\ Life", "a"), ("tag:(Wild Life)", "a"), ("tag:\\u0070ets", "bc"),
        ("tag:a\\*b", "b"), ("title:QUI*", "ac"), ("title:b?o*n", "ab"), ("*ump*", "a"),
        ("year:[1990 TO 2010}", "ab"), ("year:{1990 TO *]", "bc"), ("year:>=2000", "bc"),
        ("year:(>1990 AND <2010)", "b"), ("price:[-5 TO 0]", "b"), ("price:\\-3", "b"),
        ("title:[CAT TO DOG]", "bc"), ('host:["::" TO "::2"]', "c"), ("sold:true", "a"),
        ("_exists_:price", "ab"), ("NOT _exists_:tag", "d"), ("author:*", "a"),
        ("author.\\*:Åsa", "a"), ("_index:books AND _id:c", "c"), ("nowhere:fox", ""),
        ("year:fox", ""),
    ]:
        assert found(books, string(text)) == expected, text


def test_query_string_options(books):
    for query, expected in [
        (string("quick dog", default_field="title", default_operator="and"), ""),
        (string("cat OR dog", default_field="title", default_operator="and"), "bc"),
        (string("fox quick dog", default_field="title", minimum_should_match=2), "ac"),
        (string("jumps OR cat", fields=["title", "tag"]), "c"),
        (string("year:fox", default_field="title", lenient=True), ""),
        (string("title:lazy,ca*"), ""),
        (string("title:lazy,ca*", analyze_wildcard=True), "c"),
        (string('"quick fox"', default_field="title", phrase_slop=1), "a"),
        (string("(fox quick dog)^2", default_field="title", minimum_should_match=2), "ac"),
        (string("+fox", minimum_should_match=1), ""),
        (string("at:2020-01-02"), "b"),
        (string("at:2020-01-02", time_zone="+02:00"), "ab"),
    ]:
        assert found(books, query) == expected, query
    books.put("/books/_settings", {"index.query.default_field": ["body"]})
    assert found(books, string("fox")) == "b"


def test_scores_combine(books):
    title = scores(books, {"match": {"title": "dog fox"}})["b"]
    body = scores(books, {"match": {"body": "dog fox"}})["b"]
    both = {"query": "dog fox", "fields": ["title^2", "body"]}
    for query, expected in [
        ({"multi_match": both}, 2 * title),
        ({"multi_match": {**both, "tie_breaker": 0.5}}, 2 * title + body / 2),
        ({"multi_match": {**both, "type": "most_fields"}}, 2 * title + body),
        (string("title:dog^3 body:fox"), 3 * title + body),
        ({"match": {"title": "dog dog"}}, 2 * title),
        ({"bool": {"filter": {"match": {"title": "dog"}}}}, 0),
        ({"bool": {"must_not": {"match": {"title": "fox"}}}}, 0),
        ({"bool": {"boost": 3}}, 3),
        ({"terms": {"tag": ["pets"], "boost": 4}}, 4),
    ]:
        assert scores(books, query)["b"] == pytest.approx(expected, rel=1e-6), query


def nested(depth):
    return {"bool": {"must": nested(depth - 1)}} if depth > 1 else {"match_all": {}}


def test_refusals_name_their_cause(books):
    words = " ".join(f"w{n}" for n in range(4097))
    for query, named in [
        ({"term": {"tag": "a", "year": 1}}, "multiple fields"),
        ({"term": {"tag": ["a"]}}, "START_ARRAY"),
        ({"term": {"tag": None}}, "null"),
        ({"term": {"year": "fox"}}, "fox"),
        ({"term": {"hidden": "a"}}, "[hidden]"),
        ({"match_all": {"boost": -1}}, "[boost]"),
        ({"match_all": {}, "match_none": {}}, "malformed"),
        ({"bool": {"must": [{}]}}, "empty clause"),
        ({"bool": {"minimum_should_match": "some"}}, "[some]"),
        ({"match": {"title": {"query": "a", "analyzer": "odd"}}}, "[odd]"),
        ({"prefix": {"year": "19"}}, "[year]"),
        (string("title:(fox"), "column 11"),
        (string('"fox'), "column 1"),
        (string("AND fox"), "[AND]"),
        (string("year:[1 2]"), "[TO]"),
        (string("year:fox", default_field="title"), "fox"),
        (string("*ox", allow_leading_wildcard=False), "first character"),
        (string("fox", time_zone="Nowhere/Land"), "Nowhere/Land"),
        (nested(31), "[30]"),
        (string("(" * 100_000), "[100]"),
        ({"match": {"title": words}}, "4096"),
        (string(words.replace(" ", " OR ")), "4096"),
        ({"bool": {"should": [{"match_all": {}}] * 4097}}, "4096"),
        ({"terms": {"year": list(range(65537))}}, "index.max_terms_count"),
        ({"ids": {"values": list(range(10001))}}, "max result window is [10000]"),
        ({"prefix": {"tag": "a" * 1001}}, "index.max_regex_length"),
        ({"wildcard": {"tag": "*a" + "?" * 40}}, "too complex"),
        (string("*a" + "?" * 40), "too complex"),
    ]:
        error = books.error(400, "POST", "/books/_search", {"query": query})
        assert named in error["root_cause"][0]["reason"], (str(query)[:200], error)


def test_queries_at_the_limits_run(books):
    assert found(books, nested(30)) == "abcd"
    assert found(books, {"ids": {"values": ["b", *range(9999)]}}) == "b"
    assert found(books, string("(fox AND " * 100 + "cat" + ")" * 100, default_field="title")) == "c"
    assert found(books, {"match": {"title": "x " * 4095 + "cat"}}) == "c"
    assert found(books, {"terms": {"year": list(range(2001, 2001 + 65536))}}) == "c"
