"""Larger requests and replies, on the same documents."""

from bench.growing.scenes.data import PROPERTIES, records
from bench.growing.trial import CONSTANT, Trial, scene
from bench.workload import agg, between, match, term
from harness.client import ndjson
from harness.probe import Json, Probe


def fill(t: Trial, count: int) -> None:
    t.client.create("a", PROPERTIES, number_of_shards=2, max_result_window=1_000_000,
                    max_script_fields=100_000, max_rescore_window=1_000_000)
    t.load(records(count))
    t.send("POST /a/_forcemerge?max_num_segments=1")


@scene(400)
def clauses(t: Trial, n: int) -> None:
    fill(t, 5000)
    words = [f"w{1000 + number}" for number in range(n)]  # Of one length, for the suggester.
    terms = [term("text", word) for word in words]
    for occur in ("should", "filter", "must_not"):
        t.query(occur, {"bool": {occur: terms}})
    t.query("ranges", {"bool": {"should": [between("n", at, at + 2) for at in range(n)]}})
    t.query("minimum_should_match", {"bool": {"should": terms, "minimum_should_match": 2}})
    t.query("dis_max", {"dis_max": {"queries": terms, "tie_breaker": 0.1}})
    t.query("named", {"bool": {"should": [match("text", word, _name=word) for word in words]}})
    t.query("function_score", {"function_score": {
        "functions": [{"filter": query, "weight": 2} for query in terms]}})
    t.query("span_or", {"span_or": {"clauses": [{"span_term": {"text": w}} for w in words]}})
    t.query("span_near", {"span_near": {"slop": 1, "clauses": [
        {"span_term": {"text": "all"}},
        {"span_or": {"clauses": [{"span_term": {"text": word}} for word in words[1:]]}}]}})
    t.query("intervals", {"intervals": {"text": {"any_of": {
        "intervals": [{"match": {"query": word}} for word in words]}}}})
    text = " ".join(words)
    for kind in ("match", "match_phrase"):
        t.query(kind, {kind: {"text": text}})
    for kind in ("query_string", "simple_query_string", "multi_match", "combined_fields"):
        t.query(kind, {kind: {"query": text, "fields": ["text"]}})
    body = {"query": match("text", text)}
    t.search("highlight", {**body, "highlight": {"fields": {"text": {}}}})
    t.search("explain", {**body, "explain": True})
    t.search("profile", {**body, "profile": True})
    t.read("validate", "POST /a/_validate/query?explain", body)
    t.search("suggest", {"suggest": {"s": {"text": text, "term": {"field": "text"}}}})
    t.search("script_fields", {"script_fields": {w: {"script": "doc.n.value"} for w in words}})


@scene(5000)
def listed_values(t: Trial, n: int) -> None:
    fill(t, 50_000)
    numbers = [number * 7919 % n for number in range(n)]
    keys, ids = [f"k{number}" for number in numbers], list(map(str, numbers))
    t.query("terms", {"terms": {"key": keys}})
    t.query("terms of numbers", {"terms": {"n": numbers}})
    t.query("ids", {"ids": {"values": ids}})
    t.client.create("list", {"keys": {"type": "keyword"}})
    t.send("PUT /list/_doc/0", {"keys": keys})
    t.query("terms lookup", {"terms": {"key": {"index": "list", "id": "0", "path": "keys"}}})
    t.aggregate("include", agg("terms", "key", include=keys))
    t.aggregate("exclude numbers", agg("terms", "n", exclude=numbers))
    t.read("mget", "POST /a/_mget", {"ids": ids})
    t.read("mtermvectors", "POST /a/_mtermvectors?fields=text", {"ids": ids[:n // 10]})
    t.read("msearch", "POST /a/_msearch", ndjson(
        line for key in keys[:n // 10] for line in ({}, {"query": term("key", key)})))
    t.read("render a template", "POST /_render/template", {
        "source": '{"a":"{{#keys}}{{.}} {{/keys}}","b":{{#toJson}}map{{/toJson}}}',
        "params": {"keys": keys, "map": dict.fromkeys(keys, 1)}})
    scripts = {
        "map": "def m = [:]; for (k in params.keys) m[k] = 1; for (k in params.keys) m.remove(k);",
        "set": "def s = new HashSet(params.keys); for (k in params.keys) s.contains(k);",
        "sort": "def l = new ArrayList(params.keys); l.sort((a, b) -> a.compareTo(b));",
        "text": "def b = new StringBuilder(); for (k in params.keys) b.append(k); b.toString();"}
    for name, source in scripts.items():
        t.read(f"script with a {name}", "POST /_scripts/painless/_execute",
               {"script": {"source": source + " return 1", "params": {"keys": keys}}})


@scene(2000)
def buckets(t: Trial, n: int) -> None:
    fill(t, n)
    most = {"most": agg("max", "n")}
    each: Json = {
        "terms": agg("terms", "key", most, size=n, order={"most": "desc"}),
        "terms of numbers": agg("terms", "n", size=n),
        "terms by script": {"terms": {"script": "doc.key.value + 'x'", "size": n}},
        "terms in terms": agg("terms", "group", {"by": agg("terms", "key")}, size=n),
        "rare_terms": agg("rare_terms", "key"),
        "significant_terms": agg("significant_terms", "key", size=n, min_doc_count=1),
        "multi_terms": {"multi_terms": {"terms": [{"field": "group"}, {"field": "n"}], "size": n}},
        "composite": {"composite": {"size": n, "sources": [{"k": agg("terms", "key")}]}},
        "date_histogram": agg("date_histogram", "at", fixed_interval="1s", time_zone="Asia/Tokyo"),
        "auto_date_histogram": agg("auto_date_histogram", "at", buckets=n // 30),
        "variable_width_histogram": agg("variable_width_histogram", "n", buckets=n // 30),
        "range": agg("range", "n", ranges=[{"from": at, "to": at + 1} for at in range(n)])}
    inner: Json = {"top_hits": {"top_hits": {"size": 1}}, "cardinality": agg("cardinality", "key"),
                   "percentiles": agg("percentiles", "n"),
                   "filter": {"filter": term("text", "all")},
                   "top_metrics": {"top_metrics": {"metrics": {"field": "n"}, "sort": "n"}}}
    for name, child in inner.items():
        each[f"{name} in each"] = agg("terms", "key", {"child": child}, size=n)
    path = {"buckets_path": "most"}
    pipelines: Json = {
        "cumulative_sum": path, "derivative": path, "bucket_sort": {"sort": [{"most": "desc"}]},
        "moving_fn": {**path, "window": 5, "script": "MovingFunctions.max(values)"},
        "bucket_selector": {"buckets_path": {"m": "most"}, "script": "params.m % 2 == 0"}}
    for name, options in pipelines.items():
        each[name] = agg("histogram", "n", {**most, "pipe": {name: options}}, interval=1)
    for name, aggregation in each.items():
        t.aggregate(name, aggregation)


@scene(400)
def aggregations(t: Trial, n: int) -> None:
    fill(t, 1000)
    sums = {f"s{number}": agg("sum", "n") for number in range(n)}
    t.search("side by side", {"size": 0, "aggs": sums})
    t.aggregate("below terms", agg("terms", "group", sums))
    t.aggregate("filters", {"filters": {"filters": {name: term("key", name) for name in sums}}})
    t.aggregate("percents", agg("percentiles", "n", percents=[100 * at / n for at in range(n)]))
    t.search("pipelines", {"size": 0, "aggs": {"by": agg("terms", "group", sums), **{
        f"p{name}": {"max_bucket": {"buckets_path": f"by>{name}"}} for name in sums}}})


@scene(3000)
def hits(t: Trial, n: int) -> None:
    fill(t, n)
    everything = {"size": n, "query": match("text", "all")}
    t.search("by score", everything)
    t.search("by keyword", {**everything, "sort": ["group", "key"]})
    t.search("last page", {**everything, "from": n - 10, "size": 10, "sort": [{"n": "desc"}]})
    t.search("highlighted", {**everything, "highlight": {"fields": {"text": {}}}})
    t.search("collapsed", {**everything, "collapse": {"field": "group"}})
    t.search("collapsed with inner hits", {**everything, "size": n // 10, "collapse": {
        "field": "group", "inner_hits": {"name": "rest"}}})
    t.search("rescored", {**everything, "rescore": {
        "window_size": n, "query": {"rescore_query": match("text", "w1")}}})


@scene(10_000)
def pages(t: Trial, n: int) -> None:
    fill(t, n)
    page = {"size": 200, "_source": False}
    walks = {
        "scroll in no order": Probe("scroll", "a", {**page, "sort": ["_doc"]}),
        "scroll by score": Probe("scroll", "a", {**page, "query": match("text", "all")}),
        "scroll by time": Probe("scroll", "a", {**page, "sort": ["at"]}),
        "scroll by keyword": Probe("scroll", "a", {**page, "sort": ["group"]}),
        "search_after by time": Probe("search_after", "a", {**page, "sort": ["at"]}),
        "point in time": Probe("point_in_time", "a", {**page, "sort": ["_shard_doc"]})}
    for name, walk in walks.items():
        with t.step(name):
            walk.send(t.client)


@scene(500)
def open_contexts(t: Trial, n: int) -> None:
    fill(t, 100)
    t.send("PUT /_cluster/settings", {"persistent": {"search.max_open_scroll_context": 10 * n}})
    t.each("open scrolls", n, "POST /a/_search?scroll=5m&size=1")
    with t.step("open points in time"):
        points = [t.client.open_point_in_time("a") for _ in range(n)]
    t.read("search one", "POST /_search", {"pit": {"id": points[n // 2]}}, CONSTANT)
    t.read("node statistics", "GET /_nodes/stats")
    t.each("close each", n, "DELETE /_pit", lambda number: {"id": points[number]})
    t.once("clear all scrolls", "DELETE /_search/scroll/_all")
    t.each("keep searches", n // 5, "POST /a/_async_search?keep_on_completion=true")
    t.each("finish tasks", n // 5, "POST /a/_delete_by_query?wait_for_completion=false",
           lambda _: {"query": term("key", "none")})
