"""Term filters, tuples of terms, rare and significant terms and samplers, against plain counts."""

import itertools
import math
import random
import re
from collections import Counter, defaultdict

import pytest

FIELDS = {"a": {"type": "keyword"}, "b": {"type": "keyword"}, "n": {"type": "long"},
          "x": {"type": "double"}, "when": {"type": "date"}, "id": {"type": "long"},
          "one": {"type": "keyword"}, "text": {"type": "text"}}
DAY = 86_400_000
TOTAL = {"total": {"sum": {"field": "id"}}}


def make_doc(r, number):
    pools = {"a": lambda: f"k{int(r.expovariate(0.05))}",
             "b": lambda: r.choice(["", "p", "p\0", "p\0q", "q"]),
             "n": lambda: r.choice([-2**63, 2**63 - 1, *range(-3, 4)]),
             "x": lambda: r.randrange(-20, 20) / 4, "when": lambda: r.randrange(5 * DAY)}
    doc = {name: [make() for _ in range(r.choice([0, 1, 1, 1, 3]))] for name, make in pools.items()}
    return {**doc, "id": number, "one": f"v{r.randrange(9)}",
            "text": " ".join(doc["a"] + doc["a"]).upper()}


@pytest.fixture(params=[1, 3])
def docs(client, request):
    """Several segments with deletions, on one shard and on three."""
    r = random.Random(7)
    made = {n: make_doc(r, n) for n in range(1500)}
    client.put("/t", {"settings": {"number_of_shards": request.param},
                      "mappings": {"properties": FIELDS}})
    for start, end in [(0, 1200), (1200, 1450), (1440, 1500)]:
        client.load("t", {n: made[n] for n in range(start, end)})
    return list(made.values())


def aggregate(client, agg, index="t", **body):
    reply = client.search(index, {"size": 0, "aggs": {"x": agg}, **body})
    assert reply["_shards"]["failed"] == 0, reply["_shards"]
    return reply["aggregations"]["x"]


def refusal(client, agg):
    return client.error(400, "POST", "/t/_search", {"aggs": {"x": agg}})["root_cause"][0]["reason"]


def group(docs, *readers):
    groups = defaultdict(list)
    for doc in docs:
        for key in itertools.product(*(set(read(doc)) for read in readers)):
            groups[key].append(doc["id"])
    return groups


def values(name):
    return lambda doc: doc[name]


def rows(result):
    return [(b["key"], b["doc_count"], b["total"]["value"]) for b in result["buckets"]]


def test_terms_and_rare_terms_are_filtered(client, docs):
    groups = {key: ids for (key,), ids in group(docs, values("a")).items()}
    for options, accepts in [
        ({}, lambda _: True),
        ({"include": "k1.*"}, lambda key: key.startswith("k1")),
        ({"include": "k[37][0-5]?", "exclude": ["k3", "no"]},
         lambda key: re.fullmatch("k[37][0-5]?", key) and key != "k3"),
        ({"include": ["k5", "k40", "zz", "k41"], "exclude": ".*1"}, lambda k: k in ("k5", "k40")),
        ({"exclude": "k.?"}, lambda key: len(key) > 2),
    ]:
        kept = [(key, len(ids), sum(ids)) for key, ids in sorted(groups.items()) if accepts(key)]
        best = sorted(kept, key=lambda row: -row[1])
        for mode in ("depth_first", "breadth_first"):
            terms = {"field": "a", "size": 7, "shard_size": 999, "collect_mode": mode, **options}
            result = aggregate(client, {"terms": terms, "aggs": TOTAL})
            assert rows(result) == best[:7]
            assert result["sum_other_doc_count"] == sum(row[1] for row in best[7:])
        rare = {"rare_terms": {"field": "a", "max_doc_count": 3, **options}, "aggs": TOTAL}
        assert rows(aggregate(client, rare)) == sorted((row for row in kept if row[1] <= 3),
                                                       key=lambda row: row[1])
    for field in ("a", "x"):
        parts = [[b["key"] for b in aggregate(client, {"terms": {
            "field": field, "size": 999,
            "include": {"partition": n, "num_partitions": 3}}})["buckets"]] for n in range(3)]
        assert all(parts)
        assert sorted(sum(parts, [])) == sorted(key for key, in group(docs, values(field)))


def test_composite_pages_through_every_combination(client, docs):
    kinds = [*(({"terms": {"field": name}}, values(name)) for name in "abnx"),
             ({"histogram": {"field": "x", "interval": 2}}, lambda d: [v // 2 * 2 for v in d["x"]]),
             ({"date_histogram": {"field": "when", "calendar_interval": "day"}},
              lambda d: [v - v % DAY for v in d["when"]]),
             ({"terms": {"field": "one"}}, lambda d: [d["one"]])]
    r = random.Random(1)
    for _ in range(12):
        sources, readers, orders = [], [], []
        for n, (source, read) in enumerate(r.sample(kinds, r.randint(1, 3))):
            (kind, body), = source.items()
            order, nulls = r.choice(["asc", "desc"]), r.choice([None, "default", "first", "last"])
            missing = {"missing_bucket": True, "missing_order": nulls} if nulls else {}
            sources.append({f"s{n}": {kind: {**body, "order": order, **missing}}})
            readers.append(lambda d, read=read, nulls=nulls: read(d) or [None] * bool(nulls))
            orders.append((order == "desc", nulls == "first" or nulls != "last" and order == "asc"))
        groups = group(docs, *readers)
        keys = list(groups)
        for n, (descends, nulls_first) in reversed(list(enumerate(orders))):
            nulls = [key for key in keys if key[n] is None]
            rest = sorted((k for k in keys if k[n] is not None), key=lambda k: k[n],
                          reverse=descends)
            keys = nulls + rest if nulls_first else rest + nulls
        composite, found = {"sources": sources, "size": len(keys) // 7 + 1}, []
        while (page := aggregate(client, {"composite": composite, "aggs": TOTAL}))["buckets"]:
            found += [(tuple(key.values()), *rest) for key, *rest in rows(page)]
            composite["after"] = page["after_key"]
            assert len(found) <= len(keys)
        assert found == [(key, len(groups[key]), sum(groups[key])) for key in keys], sources


def test_composite_of_map_tiles(client):
    client.create("t", {"place": {"type": "geo_point"}})
    places = [[[10, 10], [-10, -10], [20, 20]], [[-10, 10]], [], [[30, 30]]]
    client.load("t", {n: {"place": place} for n, place in enumerate(places)})
    source = {"geotile_grid": {"field": "place", "precision": 1, "missing_bucket": True}}
    for after, expected in [({}, [(None, 1), ("1/0/0", 1), ("1/0/1", 1), ("1/1/0", 2)]),
                            ({"after": {"t": "1/0/1"}}, [("1/1/0", 2)])]:
        page = aggregate(client, {"composite": {"sources": [{"t": source}], **after}})
        assert [(b["key"]["t"], b["doc_count"]) for b in page["buckets"]] == expected


def test_multi_terms(client, docs):
    for names in ("ab", "xa", "bna"):
        groups = sorted(group(docs, *map(values, names)).items())
        every = [(list(key), len(ids), sum(ids)) for key, ids in groups]
        for order, rank in [({"_count": "desc"}, lambda row: -row[1]), ({"_key": "asc"}, len),
                            ({"total": "desc"}, lambda row: -row[2])]:
            result = aggregate(client, {"aggs": TOTAL, "multi_terms": {
                "terms": [{"field": name} for name in names], "shard_size": 9999, "order": order}})
            best = sorted(every, key=rank)
            assert rows(result) == best[:10]
            assert result["sum_other_doc_count"] == sum(row[1] for row in best[10:])


def test_whole_and_real_numbers_share_tuples(client):
    for index, kind, numbers in [("t1", "long", [1, 2]), ("t2", "double", [1.5, 2])]:
        client.create(index, {"n": {"type": kind}, "a": FIELDS["a"]})
        client.load(index, {i: {"n": n, "a": "k"} for i, n in enumerate(numbers)})
    result = aggregate(client, {"multi_terms": {"terms": [{"field": "n"}, {"field": "a"}]}}, "t*")
    assert [(b["key_as_string"], b["doc_count"]) for b in result["buckets"]] == [
        ("2.0|k", 2), ("1.0|k", 1), ("1.5|k", 1)]
    composite, found = {"sources": [{"n": {"terms": {"field": "n"}}}], "size": 1}, []
    for _ in range(3):
        page = aggregate(client, {"composite": composite}, "t*")
        found.append((page["after_key"]["n"], page["buckets"][0]["doc_count"]))
        composite["after"] = page["after_key"]
    assert found == [(1, 1), (1.5, 1), (2, 2)]


def test_significant_terms_and_text(client):
    r = random.Random(3)
    docs = [make_doc(r, n) for n in range(1500)]
    client.create("t", FIELDS)
    client.load("t", dict(enumerate(docs)))
    client.load("t", dict(enumerate(docs[:50])))
    client.put("/t/_alias/early", {"filter": {"range": {"id": {"lt": 1400}}}})
    usual = Counter(key for doc in docs[:1400] for key in set(doc["a"]))
    for size in (4, 300):
        here = Counter(key for doc in docs[:size] for key in set(doc["a"]))
        shares = {key: (count / size, usual[key] / 1400) for key, count in here.items()}
        best = sorted((-(p - q) * (p / q), key) for key, (p, q) in shares.items() if p > q)[:10]
        for kind, field in [("significant_terms", "a"), ("significant_text", "text")]:
            result = aggregate(client, {kind: {"field": field, "min_doc_count": 1}}, "early",
                               query={"range": {"id": {"lt": size}}})
            assert (result["doc_count"], result["bg_count"]) == (size, 1400)
            assert result["buckets"] == [
                {"key": key, "doc_count": here[key], "bg_count": usual[key], "score": -score}
                for score, key in best]


def test_heuristics(client):
    client.create("t", FIELDS)
    client.load("t", {n: {"id": n, "a": "k" if n in (0, 1, 2, 9) else "z"} for n in range(10)})
    cells = [(3, 4, 4), (1, 4, 6), (1, 6, 4), (5, 6, 6)]
    for name, score in [
        ("jlh", 0.35 * 0.75 / 0.4), ("percentage", 0.75), ("chi_square", 10 * 14**2 / 24**2),
        ("gnd", math.exp(-math.log(4 / 3) / math.log(10 / 4))),
        ("mutual_information", sum(n / 10 * math.log2(10 * n / (a * b)) for n, a, b in cells)),
    ]:
        result = aggregate(client, {"significant_terms": {"field": "a", name: {}}},
                           query={"range": {"id": {"lt": 4}}})
        assert [(b["key"], b["score"]) for b in result["buckets"]] == [("k", pytest.approx(score))]


def test_empty_buckets_stay_within_an_alias(client):
    client.create("t", FIELDS)
    client.load("t", {n: {"id": n, "a": f"k{n}"} for n in range(3)})
    client.put("/t/_alias/early", {"filter": {"range": {"id": {"lt": 2}}}})
    result = aggregate(client, {"terms": {"field": "a", "min_doc_count": 0}}, "early",
                       query={"term": {"id": 1}})
    assert [(b["key"], b["doc_count"]) for b in result["buckets"]] == [("k1", 1), ("k0", 0)]


def test_samplers_take_the_best_documents(client):
    r = random.Random(5)
    docs = [{"id": n, "x": r.randrange(40), "one": f"v{r.randrange(30)}", "a": f"k{n % 3}"}
            for n in range(3000)]
    client.create("t", FIELDS)
    for start, end in [(0, 2500), (2500, 3000)]:
        client.load("t", {n: docs[n] for n in range(start, end)})
    query = {"function_score": {"field_value_factor": {"field": "x"}}}
    diverse = {"field": "one", "shard_size": 50}
    for share, agg in [(3000, {"sampler": {"shard_size": 50}}),
                       (1, {"diversified_sampler": diverse}),
                       (2, {"diversified_sampler": {**diverse, "max_docs_per_value": 2}})]:
        result = aggregate(client, {"terms": {"field": "a"}, "aggs": {"s": {**agg, "aggs": TOTAL}}},
                           query=query)
        assert len(result["buckets"]) == 3
        for bucket in result["buckets"]:
            seen, sample = Counter(), []
            for doc in sorted((d for d in docs if d["a"] == bucket["key"]), key=lambda d: -d["x"]):
                seen[doc["one"]] += 1
                sample += [doc["id"]] * (seen[doc["one"]] <= share)
            assert bucket["s"] == {"doc_count": len(sample[:50]),
                                   "total": {"value": sum(sample[:50])}}


def test_a_random_sample_is_repeatable_and_scaled(client):
    client.create("t", FIELDS)
    client.load("t", {n: {"n": 2, "a": "k"} for n in range(10_000)})
    children = {"a": {"terms": {"field": "a"}}, "n": {"stats": {"field": "n"}},
                "sum": {"sum": {"field": "n"}}, "count": {"value_count": {"field": "n"}}}
    for probability in (0.02, 0.1, 0.5):
        agg = {"random_sampler": {"probability": probability, "seed": 1}, "aggs": children}
        result = aggregate(client, agg)
        assert result == aggregate(client, agg)
        assert abs(result["doc_count"] - 10_000 * probability) < 5 * math.sqrt(10_000 * probability)
        scaled = round(result["doc_count"] / probability)
        assert result["a"]["buckets"] == [{"key": "k", "doc_count": scaled}]
        assert (result["count"]["value"], result["n"]["count"], result["n"]["avg"]) == (
            scaled, scaled, 2)
        assert result["sum"]["value"] == result["n"]["sum"] == pytest.approx(2 * scaled)


def test_a_document_with_very_many_values(client):
    client.create("t", FIELDS)
    client.load("t", {0: {"n": list(range(60_000))}})
    total = {"total": {"sum": {"field": "n"}}}
    result = aggregate(client, {"terms": {"field": "n", "size": 2}, "aggs": total})
    assert rows(result) == [(n, 1, sum(range(60_000))) for n in (0, 1)]
    sources = [{name: {"terms": {"field": "n"}}} for name in "pq"]
    page = aggregate(client, {"composite": {"sources": sources, "after": {"p": 7, "q": 59_995}}})
    assert page["after_key"] == {"p": 8, "q": 5}
    ordered = {"terms": {"field": "n", "order": {"total": "desc"}}, "aggs": total}
    assert "[33554432] values of one document" in refusal(client, ordered)
    pairs = {"multi_terms": {"terms": [{"field": "n"}] * 2}}
    assert "[2097152] values of one document" in refusal(client, pairs)


def test_a_timeout_ends_a_long_window(client):
    """In full, its one window would add up 10^11 values."""
    documents, values, sums = 100, range(5000), [f"s{n}" for n in range(40)]
    client.create("t", FIELDS)
    client.load("t", {n: {"n": list(values)} for n in range(documents)})
    agg = {"histogram": {"field": "n", "interval": 1},
           "aggs": {name: {"sum": {"field": "n"}} for name in sums}}
    reply = client.search("t", {"size": 0, "timeout": "20ms", "aggs": {"x": agg}})
    assert reply["timed_out"]
    total = sum(b[name]["value"] for b in reply["aggregations"]["x"]["buckets"] for name in sums)
    assert total < documents * len(values) * len(sums) * sum(values) / 2


def test_refusals(client):
    client.create("t", FIELDS)
    source = {"s": {"terms": {"field": "a"}}}
    for agg, words in [
        ({"terms": {"field": "n", "include": "1.*"}}, "only be applied to string fields"),
        ({"terms": {"field": "a", "include": "a" * 1001}}, "max_regex_length"),
        ({"terms": {"field": "a", "include": {"partition": 2, "num_partitions": 2}}}, "Partition"),
        ({"composite": {"sources": [source, source]}}, "unique"),
        ({"composite": {"sources": [source], "after": {"z": 1}}}, "after.s"),
        ({"composite": {"sources": [source], "size": 10**6}}, "too many buckets"),
        ({"terms": {"field": "a"}, "aggs": {"c": {"composite": {"sources": [source]}}}}, "parent"),
        ({"multi_terms": {"terms": [{"field": "a"}]}}, "at least 2"),
        ({"rare_terms": {"field": "x"}}, "floating point"),
        ({"significant_terms": {"field": "a", "script_heuristic": {}}}, "script_heuristic"),
        ({"significant_text": {"field": "text", "filter_duplicate_text": True}}, "duplicate_text"),
    ]:
        assert words in refusal(client, agg)
