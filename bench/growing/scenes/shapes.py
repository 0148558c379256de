"""Larger documents, mappings and analyzers."""

from bench.growing.trial import CONSTANT, Trial, scene
from bench.workload import agg, match, term
from harness.client import ndjson
from harness.probe import Json

ROOMY = {"mapping.total_fields.limit": 1_000_000}
KEYWORD, TEXT = {"type": "keyword"}, {"type": "text"}


@scene(1000)
def fields(t: Trial, n: int) -> None:
    names = [f"f{number}" for number in range(n)]
    t.once("create", "PUT /a", {"settings": ROOMY,
                                "mappings": {"properties": dict.fromkeys(names, KEYWORD)}})
    t.once("index one with all", "PUT /a/_doc/0?refresh", dict.fromkeys(names, "v"))
    with t.step("index one for each"):
        t.client.load("a", {name: {name: "v"} for name in names})
    t.once("force merge", "POST /a/_forcemerge?max_num_segments=1")
    t.read("index a small one", "PUT /a/_doc/1", {"f1": "v"}, CONSTANT)
    t.query("term", term("f7", "v"), job=CONSTANT)
    t.once("add one", "PUT /a/_mapping", {"properties": {"more": KEYWORD}})
    first = {"ids": {"values": ["0"]}}
    for option in ("fields", "docvalue_fields", "_source"):
        t.send("PUT /a/_settings", {"max_docvalue_fields_search": 2 * n})
        t.search(f"{option} by pattern", {"query": first, option: ["f*"]})
        t.search(f"{option} by name", {"query": first, option: names})
    t.search("highlight all", {"query": term("f7", "v"), "highlight": {"fields": {"*": {}}}})
    t.query("any of a tenth", {"multi_match": {"query": "v", "fields": ["f*0"]}})
    t.read("field caps", "GET /a/_field_caps?fields=*")
    t.read("field mappings", "GET /a/_mapping/field/*")
    t.read("term vectors", "GET /a/_termvectors/0?fields=*")
    t.read("filter_path", "GET /a/_mapping?filter_path=**.f1*")
    t.once("update all", "POST /a/_update/0", {"doc": dict.fromkeys(names, "w")})
    t.read_every_report("a")
    t.restart()


@scene(300)
def dynamic_fields(t: Trial, n: int) -> None:
    for index in "abc":
        t.client.create(index, None, **ROOMY)
    t.once("in one document", "PUT /a/_doc/0", {f"f{number}": "v" for number in range(n)})
    t.once("one in each item of a bulk", "POST /b/_bulk", ndjson(
        line for number in range(n) for line in ({"index": {}}, {f"f{number}": "v"})))
    t.once("in objects", "PUT /c/_doc/0", {f"o{number}.f": 1 for number in range(n)})
    for number in range(3):  # It commits the whole mapping.
        t.once("one more in a request", "PUT /a/_doc/0", {f"more{number}": 1})


@scene(100)
def dynamic_templates(t: Trial, n: int) -> None:
    t.once("create", "PUT /a", {"mappings": {"dynamic_templates": [
        {f"t{number}": {"match": f"f{number}_*", "mapping": KEYWORD}} for number in range(n)]}})
    t.once("index", "PUT /a/_doc/0", {f"f{n - 1}_x": "v"})
    t.once("index a field that none matches", "PUT /a/_doc/1", {"other": "v"})


@scene(10_000)
def values(t: Trial, n: int) -> None:
    t.client.create("a", {"key": KEYWORD, "n": {"type": "long"}, "text": TEXT,
                          "flat": {"type": "flattened"}, "place": {"type": "geo_point"}},
                    **{"mapping.array_objects.limit": 10 * n})
    words = [f"w{number * 7919 % n}" for number in range(n)]
    documents: Json = {
        "key": words, "n": list(range(n, 0, -1)), "text": words, "flat": dict(zip(words, words)),
        "place": [[number % 180, number % 89] for number in range(n)],
        "objects": [{"n": number} for number in range(n)]}
    for name, value in documents.items():
        t.once(f"index {name}", f"PUT /a/_doc/{name}?refresh", {name: value})
    t.once("force merge", "POST /a/_forcemerge?max_num_segments=1")
    t.search("fields", {"fields": ["*"], "_source": False})
    t.search("docvalue_fields", {"docvalue_fields": ["key", "n"], "_source": False})
    t.search("source filter", {"_source": {"excludes": ["flat.w1*", "objects.n"]}})
    t.search("sort by the median", {"sort": {"n": {"mode": "median"}}, "_source": False})
    t.search("highlight", {"query": {"prefix": {"text": "w1"}}, "_source": False,
                           "highlight": {"fields": {"text": {}}}})
    t.aggregate("terms", agg("terms", "key"))
    t.aggregate("histogram", agg("histogram", "n", interval=10))
    t.once("update", "POST /a/_update/flat", {"doc": {"flat": dict.fromkeys(words, "x")}})
    t.once("update by script", "POST /a/_update/flat", {"script": "ctx._source.flat.more = 1"})


@scene(900)
def nested_objects(t: Trial, n: int) -> None:
    t.client.create("a", {"part": {"type": "nested", "properties": {"n": {"type": "long"}}}},
                    max_inner_result_window=n)
    t.once("index", "PUT /a/_doc/0?refresh", {"part": [{"n": number} for number in range(n)]})
    nested = {"path": "part", "query": {"match_all": {}}}
    t.query("query", {"nested": nested})
    t.query("inner hits", {"nested": {**nested, "inner_hits": {"size": n}}})
    t.search("fields", {"fields": ["part.n"]})
    t.aggregate("back to the root", {"nested": {"path": "part"}, "aggs": {"by": agg(
        "terms", "part.n", {"root": {"reverse_nested": {}}}, size=n)}})


@scene(10_000)
def text_length(t: Trial, n: int) -> None:
    t.client.create("a", {"text": {**TEXT, "term_vector": "with_positions_offsets"}},
                    **{"analyze.max_token_count": 10 * n})
    prose = " ".join(f"sea w{number}{'.' * (number % 5 == 0)}" for number in range(n // 2))
    texts = {"prose": prose, "one word": "sea " * n}
    for name, text in texts.items():
        t.once(f"index {name}", "PUT /a/_doc/0?refresh", {"text": text})
        phrase = {"match_phrase": {"text": {"query": "sea sea", "slop": 3}}}
        t.query(f"sloppy phrase in {name}", phrase)
        t.query(f"intervals in {name}", {"intervals": {"text": {"match": {"query": "sea sea"}}}})
        for kind in ("unified", "plain", "fvh"):
            for fragments in (0, 5, n):
                t.search(f"{kind} highlight of {name}, {fragments if fragments < n else 'all'}", {
                    "query": match("text", "sea"), "highlight": {"fields": {"text": {
                        "type": kind, "number_of_fragments": fragments}}}})
        t.read(f"term vectors of {name}", "GET /a/_termvectors/0")
    t.query("more like this", {"more_like_this": {
        "fields": ["text"], "like": prose, "min_doc_freq": 1}})
    t.aggregate("significant_text", agg("significant_text", "text"))
    for step in ("unique", "shingle", "fingerprint", "word_delimiter_graph", "remove_duplicates"):
        t.read(f"analyze with {step}", "POST /a/_analyze", {
            "text": prose, "tokenizer": "standard", "filter": [step]})
    t.read("analyze markup", "POST /a/_analyze", {
        "text": "<b>a</b> &amp; " * (n // 2), "tokenizer": "standard",
        "char_filter": ["html_strip", {"type": "mapping", "mappings": ["a=>bb"]},
                        {"type": "pattern_replace", "pattern": "b+", "replacement": "c"}]})


@scene(2000)
def analysis_rules(t: Trial, n: int) -> None:
    words = [f"w{number}" for number in range(n)]
    filters: Json = {
        "synonyms": {"type": "synonym_graph", "synonyms": [f"{w}, x{w} y{w}" for w in words]},
        "synonyms_of_one": {"type": "synonym_graph", "synonyms": [f"a {w} => b" for w in words]},
        "stop": {"type": "stop", "stopwords": words},
        "overrides": {"type": "stemmer_override", "rules": [f"{w} => x" for w in words]}}
    for name, step in filters.items():
        t.once(f"create {name}", f"PUT /{name}", {"settings": {"analysis": {
            "filter": {"f": step},
            "analyzer": {"default": {"tokenizer": "standard", "filter": ["f"]}}}}})
        t.once(f"index with {name}", f"PUT /{name}/_doc/0", {"text": " a ".join(words)})
        t.query(f"match with {name}", match("text", "a w7"), name, CONSTANT)
    t.once("analyzers", "PUT /a", {"settings": {"analysis": {"analyzer": {
        word: {"tokenizer": "standard", "filter": ["lowercase"]} for word in words[:n // 10]}}}})
    t.read("their settings", "GET /a/_settings")


@scene(1000)
def completions(t: Trial, n: int) -> None:
    t.client.create("a", {"name": {"type": "completion"}})
    with t.step("index"):
        t.load({"name": {"input": f"name {number}", "weight": number % 97}} for number in range(n))
    kinds: Json = {"ten": {"size": 10}, "all": {"size": n, "skip_duplicates": True},
                   "fuzzy": {"fuzzy": {}}}
    for name, options in kinds.items():
        t.search(name, {"suggest": {"s": {"prefix": "nam",
                                          "completion": {"field": "name", **options}}}})
