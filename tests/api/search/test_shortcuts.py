"""Indexes and walks that save work give the answers of the plain way."""

import fnmatch
import random

import pytest

PIECES = ["ab", "abc", "Bc", "é", "日本", "/", "cab", "x", "*", "."]
OPERATORS = [".*", ".", "?", "*", "+", "{0,2}", "[a-c]", "[^x]", "(ab|x)", "(abc)?",
             "|", "\\w", "@"]
FEATURES = {"common": 0.9, "some": 0.3, "few": 0.04, "rare": 0.005}


def word(r, most=5):
    return "".join(r.choices(PIECES, k=r.randint(1, most)))


def found(client, query, size=5000, **body):
    hits = client.search("things", {"query": query, "size": size, "_source": False, **body})
    return [(hit["_id"], hit["_score"]) for hit in hits["hits"]["hits"]]


def ids(client, query):
    return {name for name, _ in found(client, query)}


def escaped(text):
    return text.replace("*", "\\*").replace(".", "\\.")


def test_a_wildcard_field_finds_what_a_keyword_does(client):
    r = random.Random(1)
    values = {str(n): [word(r) for _ in range(r.choice([0, 1, 1, 2]))] for n in range(1500)}
    client.create("things", {"text": {"type": "wildcard", "ignore_above": 12, "fields": {
        "plain": {"type": "keyword", "ignore_above": 12}}}})
    client.load("things", {name: {"text": texts} for name, texts in values.items()})
    matched = 0
    for _ in range(100):
        parts = [r.choice("**?") + word(r, 2) for _ in range(r.randint(1, 2))]
        glob = "".join(parts) + r.choice(["", "*"])
        expected = {name for name, texts in values.items()
                    if any(len(text) <= 12 and fnmatch.fnmatchcase(text, glob) for text in texts)}
        assert ids(client, {"wildcard": {"text": glob}}) == expected, glob
        assert ids(client, {"wildcard": {"text.plain": glob}}) == expected, glob
        matched += bool(expected)
        regexp = ".*" + r.choice(OPERATORS[6:10]).join(
            escaped(word(r, 2)) + r.choice(OPERATORS) + escaped(word(r, 1))
            for _ in range(r.choice([1, 1, 2]))) + ".*"
        for kind, options in [("regexp", {"value": regexp}),
                              ("wildcard", {"value": f"*{escaped(word(r, 3))}*"}),
                              ("wildcard", {"value": glob.upper(), "case_insensitive": True})]:
            assert ids(client, {kind: {"text": options}}) == ids(
                client, {kind: {"text.plain": options}}), options
    assert matched > 50


def edits(a, b):
    row = list(range(len(b) + 1))
    for i, x in enumerate(a, 1):
        before, row = row, [i]
        for j, y in enumerate(b):
            row.append(min(before[j] + (x != y), before[j + 1] + 1, row[j] + 1))
    return row[-1]


def test_a_fuzzy_walk_misses_no_term(client):
    r = random.Random(2)
    words = sorted({word(r, 4) for _ in range(1500)})
    client.create("things", {"text": {"type": "keyword"}})
    client.load("things", {str(n): {"text": text} for n, text in enumerate(words)})
    for value in r.sample(words, 24):
        most, kept = r.randint(1, 2), r.choice([0, 0, 2])
        assert ids(client, {"fuzzy": {"text": {
            "value": value, "fuzziness": most, "prefix_length": kept, "transpositions": False,
            "rewrite": "constant_score"}}}) == {
                str(n) for n, text in enumerate(words)
                if text.startswith(value[:kept]) and edits(value, text) <= most}


@pytest.mark.parametrize("order", [{}, {"sort.field": "place"}])
def test_named_features_score_and_prune_as_single_ones(client, order):
    r = random.Random(3)
    client.put("/things", {"settings": {"index": order}, "mappings": {"properties": {
        "all": {"type": "rank_features"}, "place": {"type": "long"},
        **{name: {"type": "rank_feature"} for name in FEATURES}}}})
    for first in (0, 2000):
        rows = [{name: r.lognormvariate(0, 1) for name, share in FEATURES.items()
                 if r.random() < share} for _ in range(2000)]
        client.load("things", {str(n): {"all": row, "place": r.randrange(10 ** 9), **row}
                               for n, row in enumerate(rows, first)})
    client.post("/things/_forcemerge", max_num_segments=1)
    client.post("/things/_refresh")
    curves = [{}, {"linear": {}}, {"log": {"scaling_factor": 2}},
              {"sigmoid": {"pivot": 2, "exponent": 0.6}}]
    for _ in range(16):
        chosen = [(name, r.choice(curves), r.uniform(0.5, 2))
                  for name in r.sample(list(FEATURES), r.randint(1, 4))]
        named, single = ({"bool": {"should": [
            {"rank_feature": {"field": prefix + name, "boost": boost, **curve}}
            for name, curve, boost in chosen]}} for prefix in ("all.", ""))
        expected = found(client, single)
        assert expected and found(client, named) == expected
        assert found(client, named, 10, track_total_hits=False) == expected[:10]


def test_null_values_and_aliases_reach_the_same_indexes(client):
    ranks = {f"rank{n}": {"type": "rank_feature", "null_value": 4} for n in range(50)}
    client.create("things", {"text": {"type": "wildcard", "null_value": "unknown"},
                             "other": {"type": "alias", "path": "text"}, **ranks})
    client.load("things", {"a": {"text": None, "rank7": None}, "b": {"text": "known"}})
    assert ids(client, {"wildcard": {"other": "*nkno*"}}) == {"a"}
    assert found(client, {"rank_feature": {"field": "rank7", "linear": {}}}) == [("a", 4)]
    hits = client.search("things", {"query": {"term": {"text": "known"}}, "fields": ["other"]})
    assert hits["hits"]["hits"][0]["fields"] == {"other": ["known"]}


@pytest.mark.parametrize("count", [9 * 1024 + 5, 9 * 1024 + 700])
def test_a_sparse_term_within_a_range(client, count):
    r = random.Random(count)
    # One tag fills a window, and is still sparse in the segment.
    rows = [{"tag": "burst" if 3100 < n < 3300 else r.choices(["burst", "a", "b", "c"],
                                                              [1, 0.2, 3, 96])[0],
             "price": r.randrange(90000) / 100, "serial": n, "wide": r.getrandbits(60)}
            for n in range(count)]
    rows[-1]["tag"] = "a"
    client.create("things", {"tag": {"type": "keyword"}, "price": {"type": "double"}})
    client.load("things", rows)
    client.post("/things/_forcemerge", max_num_segments=1)
    for _ in range(60):
        tag, field = r.choice(["burst", "a", "b"]), r.choice(["price", "serial", "wide"])
        low, high = sorted(row[field] for row in r.sample(rows, 1) + [r.choice(rows[-3:])])
        query = {"bool": {"filter": [{"term": {"tag": tag}},
                                     {"range": {field: {"gte": low, "lte": high}}}]}}
        expected = [str(n) for n, row in enumerate(rows)
                    if row["tag"] == tag and low <= row[field] <= high]
        assert ids(client, query) == set(expected), query
        assert client.ids("things", {"query": query, "sort": [{"serial": "desc"}],
                                     "track_total_hits": False}) == expected[::-1][:10], query


def test_spans_score_alike_with_and_without_positions(client):
    r = random.Random(5)
    client.create("things", {"text": {"type": "text"}})
    client.load("things", ({"text": " ".join(r.choices("abcde", [20, 5, 2, 1, 0.1],
                                                       k=r.randint(1, 9)))} for _ in range(2500)))

    def span(depth):
        if depth == 0:
            return {"span_term": {"text": r.choice("abcdez")}}
        one, other = span(r.randrange(depth)), span(r.randrange(depth))
        return r.choice([{"span_or": {"clauses": [one, other]}},
                         {"span_not": {"include": one, "exclude": other, "dist": 1}}])

    for _ in range(25):
        query = span(3)
        assert found(client, query) == found(client, {"span_first": {"match": query, "end": 99}})


def test_a_script_with_a_loop_sees_each_document_as_it_is(client):
    r = random.Random(6)
    rows = [{"tags": r.sample("abcde", r.randint(0, 3)), "n": r.randrange(-2, 3), "serial": n,
             "rare": r.choice("xy"), "wide": [r.getrandbits(30) for _ in range(r.randrange(4))]}
            for n in range(3000)]
    rows[2000]["tags"] = ["late"]
    client.create("things", {name: {"type": "keyword"} for name in ("tags", "rare")})
    client.load("things", rows)

    def passing(test):
        source = f"for (t in doc.tags) {{ if ({test}) return true }} return false"
        return ids(client, {"script": {"script": source}})

    for test, model in [
            ("t == 'a'", lambda row: "a" in row["tags"]),
            ("t == 'b' && doc.n.value < 0", lambda row: "b" in row["tags"] and row["n"] < 0),
            ("t == 'late' ? doc.rare.size() > 0 : t == 'c'",
             lambda row: {"late", "c"} & set(row["tags"])),
            ("doc.wide.size() > 0 && doc.wide.value % 2 == 0",
             lambda row: row["tags"] and row["wide"] and min(row["wide"]) % 2 == 0),
            ("doc.serial.value % 3 == 0", lambda row: row["tags"] and row["serial"] % 3 == 0)]:
        assert passing(test) == {str(n) for n, row in enumerate(rows) if model(row)}, test
    alike = {str(n) for n, row in enumerate(rows) if row["tags"] == ["a"]}
    assert set() < passing("Math.random() < 0.5") & alike < alike
    for source in ("randomScore(7)", "params._source.serial"):
        script = f"for (t in doc.tags) {{ return {source} }} return 0"
        scores = dict(found(client, {"script_score": {"query": {"match_all": {}},
                                                      "script": script}}))
        assert len({scores[name] for name in alike}) == len(alike)


def test_a_total_taken_from_a_common_word_leaves_out_deleted_documents(client):
    client.create("things", {"text": {"type": "text"}})
    client.load("things", {str(n): {"text": "common" if n < 100 else "rare"} for n in range(104)})
    for n in range(6):
        client.delete(f"/things/_doc/{n}")
    client.post("/things/_refresh")
    for options, matches in [({"query": "common"}, 94), ({"query": "common rare"}, 98),
                             ({"query": "common rare", "minimum_should_match": 2}, 0)]:
        for limit in range(90, 102):
            hits = client.search("things", {"query": {"match": {"text": options}},
                                            "track_total_hits": limit})["hits"]
            assert hits["total"] == {"value": min(matches, limit),
                                     "relation": "gte" if matches > limit else "eq"}
            assert len(hits["hits"]) == min(matches, 10)
