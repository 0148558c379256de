"""Metrics beyond the simple ones, against their definitions."""

import math
import statistics
from collections import Counter
from random import Random

import pytest

PROPERTIES = {
    "serial": {"type": "long"}, "n": {"type": "integer"}, "x": {"type": "double"},
    "group": {"type": "keyword"}, "name": {"type": "keyword"}, "when": {"type": "date"},
    "text": {"type": "text"},
}


def documents(count):
    r = Random(count)
    return [{"serial": serial, "n": r.randrange(1, 40), "x": r.randrange(1, 10**5) / 8,
             "group": f"g{r.randrange(3)}", "name": "".join(r.choices("abcé😀", k=r.randint(1, 5))),
             "when": 1_700_000_000_000 + serial * 1000,
             "text": " ".join(r.choices(["sea", "sky", "sand"], k=r.randint(1, 9)))}
            for serial in range(count)]


def fill(client, docs, shards=1, properties=PROPERTIES):
    client.put("/m", {"settings": {"number_of_shards": shards},
                      "mappings": {"properties": properties}})
    step = len(docs) // 3 + 1
    for start in range(0, len(docs), step):
        client.load("m", {str(start + at): doc for at, doc in enumerate(docs[start:start + step])})


def one(client, aggregation, **body):
    reply = client.post("/m/_search", {"size": 0, "aggs": {"a": aggregation}, **body})
    assert reply["_shards"]["failed"] == 0
    return reply["aggregations"]["a"]


def alone_and_grouped(client, docs, aggregation):
    """Each result, with the documents that it is of."""
    yield one(client, aggregation), docs
    for bucket in one(client, {"terms": {"field": "group"}, "aggs": {"m": aggregation}})["buckets"]:
        yield bucket["m"], [doc for doc in docs if doc["group"] == bucket["key"]]


def test_statistics_follow_their_definitions(client):
    docs = documents(1900)
    fill(client, docs, shards=2)

    def each(kind, **options):
        for result, own in alone_and_grouped(client, docs, {kind: options}):
            yield result, [doc["x"] for doc in own], [doc["n"] for doc in own]

    for got, xs, _ in each("extended_stats", field="x", sigma=3):
        assert got["sum_of_squares"] == pytest.approx(math.fsum(x * x for x in xs), rel=1e-13)
        assert got["variance_sampling"] == pytest.approx(statistics.variance(xs), rel=1e-12)
        assert got["std_deviation_bounds"]["lower"] == pytest.approx(
            statistics.fmean(xs) - 3 * statistics.pstdev(xs))
    for got, xs, ns in each("weighted_avg", value={"field": "x"}, weight={"field": "n"}):
        assert got["value"] == pytest.approx(sum(x * n for x, n in zip(xs, ns)) / sum(ns))
    for got, xs, _ in each("median_absolute_deviation", field="x"):
        median = statistics.median(xs)
        assert got["value"] == statistics.median(abs(x - median) for x in xs)
    for got, xs, _ in each("boxplot", field="x"):
        assert [got[q] for q in ("q1", "q2", "q3")] == statistics.quantiles(xs, method="inclusive")
    for got, xs, _ in each("percentiles", field="x", percents=[10, 90], hdr={}):
        for percent, value in got["values"].items():
            exact = sorted(xs)[int(float(percent) / 100 * len(xs) + 0.5) - 1]
            assert value == pytest.approx(exact, rel=1e-3)
    for got, xs, ns in each("matrix_stats", fields=["x", "n"]):
        x = next(field for field in got["fields"] if field["name"] == "x")
        mean, deviation = statistics.fmean(xs), statistics.pstdev(xs)
        for name, power in (("skewness", 3), ("kurtosis", 4)):
            assert x[name] == pytest.approx(
                statistics.fmean(((v - mean) / deviation) ** power for v in xs))
        assert x["covariance"]["n"] == pytest.approx(statistics.covariance(xs, ns))
        assert x["correlation"] == pytest.approx({"x": 1, "n": statistics.correlation(xs, ns)})
    request = {"string_stats": {"field": "name", "show_distribution": True}}
    for got, own in alone_and_grouped(client, docs, request):
        counts = Counter("".join(doc["name"] for doc in own))
        shares = {c: count / counts.total() for c, count in counts.items()}
        assert got["distribution"] == pytest.approx(shares)
        assert got["entropy"] == pytest.approx(-sum(p * math.log2(p) for p in shares.values()))
        assert got["avg_length"] == pytest.approx(
            statistics.fmean(len(doc["name"].encode("utf-16-le")) / 2 for doc in own))


def test_small_inputs_use_each_methods_interpolation(client):
    fill(client, [{"x": x} for x in (2, 10, 12, 14, 20, 300)])
    ranks = {"field": "x", "values": [1, 2, 10.5, 13, 300, 301]}
    assert list(one(client, {"percentile_ranks": ranks})["values"].values()) == pytest.approx(
        [0, 50 / 6, 190 / 6, 50, 550 / 6, 100])
    assert list(one(client, {"percentile_ranks": {**ranks, "hdr": {}}})["values"].values()) == (
        pytest.approx([0, 100 / 6, 200 / 6, 50, 100, 100]))
    # One digit makes 16 steps of a power of two, and the narrowest here is 2 / 16.
    hdr = {"field": "x", "percents": [0, 50, 100], "hdr": {"number_of_significant_value_digits": 1}}
    assert one(client, {"percentiles": hdr})["values"] == {
        "0.0": 2, "50.0": 12.5 - 0.125, "100.0": 304 - 0.125}
    assert one(client, {"boxplot": {"field": "x"}}) == {
        "min": 2, "max": 300, "q1": 10.5, "q2": 13, "q3": 18.5, "lower": 2, "upper": 20}
    typed = client.post("/m/_search?typed_keys=true", {"aggs": {
        "a": {"percentiles": hdr}, "b": {"percentile_ranks": ranks}}})["aggregations"]
    assert list(typed) == ["hdr_percentiles#a", "tdigest_percentile_ranks#b"]


def test_documents_with_no_value_or_several(client):
    fill(client, [{"x": [1, 3], "n": 2}, {"x": 10}, {"n": 5}, {"x": 4, "n": 4}])
    weighted = {"value": {"field": "x"}, "weight": {"field": "n"}, "format": "0.0"}
    assert one(client, {"weighted_avg": weighted}) == {"value": 3, "value_as_string": "3.0"}
    weighted["weight"]["missing"] = 8
    assert one(client, {"weighted_avg": weighted})["value"] == 104 / 16
    error = client.error(400, "POST", "/m/_search", {"aggs": {"a": {"weighted_avg": {
        "value": {"field": "n"}, "weight": {"field": "x"}}}}})
    assert "more than one weight" in str(error)
    matrix = one(client, {"matrix_stats": {"fields": ["x", "n"], "mode": "max",
                                           "missing": {"n": 0}}})
    assert {f["name"]: f["mean"] for f in matrix["fields"]} == pytest.approx({"x": 17 / 3, "n": 2})
    absent = {"field": "absent"}
    assert one(client, {"extended_stats": absent})["variance"] is None
    assert one(client, {"median_absolute_deviation": absent}) == {"value": None}
    assert one(client, {"string_stats": absent})["min_length"] is None
    assert one(client, {"matrix_stats": {"fields": ["absent"]}}) == {"doc_count": 0}


SCRIPT_SORT = {"_script": {"type": "string", "order": "desc", "script": "doc['name'].value"}}


def test_top_hits_are_the_hits_of_a_search_of_the_bucket(client):
    fill(client, documents(2500), shards=2)
    query = {"match": {"text": "sea"}}
    for options in (
            {}, {"sort": [{"when": "desc"}], "size": 1}, {"sort": ["n"], "from": 2, "size": 40},
            {"sort": [{"name": "desc"}, "x"], "track_scores": True, "size": 7},
            {"sort": [SCRIPT_SORT, "serial"], "_source": ["name"], "version": True},
            {"sort": ["n", "_score"], "highlight": {"fields": {"text": {}}}, "fields": ["when"]}):
        grouped = one(client, {"terms": {"field": "group"}, "aggs": {"top": {"top_hits": options}}},
                      query=query)
        assert len(grouped["buckets"]) == 3
        for bucket in grouped["buckets"]:
            expected = client.post("/m/_search", {
                "size": 3, **options, "query": query,
                "post_filter": {"term": {"group": bucket["key"]}}})["hits"]
            if "_score" in options.get("sort", []):
                expected["hits"] = [{**hit, "_score": None} for hit in expected["hits"]]
            assert bucket["top"]["hits"] == expected
    sampled = {"sampler": {"shard_size": 50}, "aggs": {"top": {"top_hits": {"size": 100}}}}
    scores = [hit["_score"] for hit in one(client, sampled, query=query)["top"]["hits"]["hits"]]
    assert len(scores) == 100 and min(scores) > 0
    rescore = {"window_size": 20, "query": {"rescore_query": {"match": {"text": "sky"}}}}
    reply = client.post("/m/_search", {"size": 3, "query": query, "rescore": rescore,
                                       "aggs": {"top": {"top_hits": {}}}})
    assert reply["aggregations"]["top"]["hits"] == reply["hits"]


def test_top_metrics_give_the_last_value_and_order_buckets(client):
    docs = documents(300)
    fill(client, docs, shards=2)
    last = {doc["group"]: doc for doc in docs}
    metrics = [{"field": "x"}, {"field": "name"}, {"field": "absent"}]
    buckets = one(client, {"terms": {"field": "group", "order": {"m.x": "desc"}}, "aggs": {
        "m": {"top_metrics": {"metrics": metrics, "sort": {"serial": "desc"}}}}})["buckets"]
    assert [bucket["m"]["top"] for bucket in buckets] == [
        [{"sort": [doc["serial"]], "metrics": {"x": doc["x"], "name": doc["name"], "absent": None}}]
        for doc in sorted(last.values(), key=lambda doc: -doc["x"])]
    first = {"top_metrics": {"metrics": {"field": "when"}, "sort": "when"}}
    date = "2023-11-14T22:13:20.000Z"
    assert one(client, first) == {"top": [{"sort": [date], "metrics": {"when": date}}]}
    eleven = {"top_metrics": {**first["top_metrics"], "size": 11}}
    assert "top_metrics_max_size" in str(
        client.error(400, "POST", "/m/_search", {"aggs": {"a": eleven}}))
    client.put("/m/_settings", {"index.top_metrics_max_size": 11})
    assert len(one(client, eleven)["top"]) == 11


def test_refusals_name_the_fault(client):
    fill(client, [{"x": -1, "name": "a"}])
    x = {"field": "x"}
    for aggregation, words in [
        ({"top_hits": {"size": 101}}, "Top hits result window is too large"),
        ({"top_hits": {"from": -1}}, "[from] must be greater"),
        ({"top_hits": {"collapse": {}}}, "[collapse]"),
        ({"top_metrics": {"metrics": x}}, "[sort]"),
        ({"top_metrics": {"metrics": x, "sort": ["x", "n"]}}, "exactly one sort"),
        ({"percentiles": {**x, "hdr": {}}}, "Negative values"),
        ({"percentiles": {**x, "hdr": {}, "tdigest": {}}}, "Only one percentiles method"),
        ({"percentile_ranks": x}, "[values]"),
        ({"terms": {**x, "order": {"m": "asc"}}, "aggs": {"m": {"top_metrics": {
            "metrics": {"field": "name"}, "sort": "x"}}}}, "no number"),
        ({"scripted_metric": {"map_script": "1"}}, "[combine_script]"),
        ({"extended_stats": {**x, "sigma": -1}}, "[sigma]"),
        ({"weighted_avg": {"value": x}}, "[weight]"),
        ({"string_stats": x}, "not supported for aggregation [string_stats]"),
        ({"boxplot": {"field": "name"}}, "not supported for aggregation [boxplot]"),
        ({"matrix_stats": {"fields": []}}, "[fields]"),
    ]:
        assert words in str(client.error(400, "POST", "/m/_search", {"aggs": {"a": aggregation}}))


def test_top_hits_of_nested_objects_and_in_pipelines(client):
    docs = [{"group": group, "crew": [{"bio": f"{group} sailor", "age": age} for age in ages]}
            for group, ages in (("a", [30, 50]), ("b", [60]), ("c", [20, 10]))]
    fill(client, docs, properties={**PROPERTIES, "crew": {"type": "nested", "properties": {
        "bio": {"type": "text"}, "age": {"type": "long"}}}})
    oldest = {"top_hits": {"size": 2, "sort": {"crew.age": "desc"},
                           "highlight": {"fields": {"crew.bio": {}}}}}
    hits = one(client, {"nested": {"path": "crew"}, "aggs": {"top": oldest}}, query={"nested": {
        "path": "crew", "query": {"match": {"crew.bio": "sailor"}}}})["top"]["hits"]
    assert hits["total"]["value"] == 5
    assert [(hit["_id"], hit["_nested"]["offset"], hit["highlight"]["crew.bio"])
            for hit in hits["hits"]] == [("1", 0, ["b <em>sailor</em>"]),
                                         ("0", 1, ["a <em>sailor</em>"])]
    oldest["top_hits"]["size"] = 1
    for path in ("crew>top[_sort]", "crew>top[_source.age]"):
        buckets = one(client, {"terms": {"field": "group"}, "aggs": {
            "crew": {"nested": {"path": "crew"}, "aggs": {"top": oldest}},
            "young": {"bucket_selector": {"buckets_path": {"age": path},
                                          "script": "params.age < 55"}}}})["buckets"]
        assert [bucket["key"] for bucket in buckets] == ["a", "c"]


@pytest.mark.parametrize("script", [
    "state.n++; state.sum += doc.serial.value * 0.1; state.small -= doc.serial.value * 99999",
    "if (doc.group.value == 'g1') { state.sum *= 1.001; return; } state.sum += _score",
    "state['list'].add(doc.serial.value % 2 == 0 ? 1 : -1); state.list.add(doc.serial.value)",
    "state.n += 1000 / (doc.serial.value - 700)",
    "state.text += doc.serial.value % 7",
    "state.absent += 1",
])
def test_scripted_metric_gives_the_same_by_columns_as_by_documents(client, script):
    fill(client, documents(1500))

    def outcome(source):
        reply = client.request("POST", "/m/_search", {"size": 0, "aggs": {"a": {"scripted_metric": {
            "init_script": "state.n = 0L; state.small = 0; state.sum = 0.0; state.list = [];"
                           "state.text = ''",
            "map_script": source, "combine_script": "state", "reduce_script": "states"}}}})
        return reply.status, reply.json.get("aggregations")

    # Reading the state keeps a script from running on columns.
    assert outcome(script) == outcome("state.size(); " + script)


def test_scripted_metric_keeps_state_and_types_across_its_scripts(client):
    docs = documents(1500)
    fill(client, docs, shards=2)
    scripted = {"scripted_metric": {
        "params": {"factor": 10_000},
        "init_script": "state.total = 0L; state.groups = []",
        "map_script": "state.total += doc.serial.value * params.factor;"
                      "state.groups.add(doc.group.value)",
        "combine_script": "state",
        "reduce_script": {"params": {"wanted": "g1"}, "source": """
            def total = 0; int found = 0;
            for (s in states) {
                total = total + s.total;
                for (g in s.groups) { if (g == params.wanted) { found++ } }
            }
            return ['total': total, 'found': found, 'shards': states.size()]"""}}}
    for got, own in alone_and_grouped(client, docs, scripted):
        assert got["value"] == {"total": sum(doc["serial"] for doc in own) * 10_000, "shards": 2,
                                "found": sum(doc["group"] == "g1" for doc in own)}
    for state, words in (("state.me = state", "holds itself"), ("state.d = doc", "may hold only")):
        scripted["scripted_metric"]["map_script"] = state
        assert words in str(client.error(400, "POST", "/m/_search", {"aggs": {"a": scripted}}))
