"""A field of each type, with two values and a query that tells them apart."""

from typing import Any, NamedTuple


class Sample(NamedTuple):
    mapping: dict[str, Any]
    wanted: Any
    other: Any  # None leaves the field out.
    query: Any  # Finds `wanted` only. None for a type that no query reads.


def exact(kind: str, wanted: Any, other: Any, **options: Any) -> tuple[str, Sample]:
    return kind, Sample({"type": kind, **options}, wanted, other, {"term": {kind: wanted}})


def span(kind: str, low: Any, inside: Any, high: Any) -> tuple[str, Sample]:
    return kind, Sample({"type": kind}, {"gte": low, "lte": high}, {"gt": high},
                        {"term": {kind: inside}})


def phrase(name: str, text: str, **mapping: Any) -> tuple[str, Sample]:
    return name, Sample(mapping, "The old man sails far", "Far sails the young man",
                        {"match_phrase_prefix": {name: text}})


SAMPLES = dict([
    exact("keyword", "Zürich", "Zurich"),
    exact("long", -2**63, 2**63 - 1),
    exact("integer", 2**31 - 1, -1),
    exact("short", -300, 300),
    exact("byte", 7, -128),
    exact("unsigned_long", 2**64 - 1, 0),
    exact("double", -1e-300, 0.1),
    exact("float", 1.5, -2.25),
    exact("half_float", 0.5, 1024.0),
    exact("scaled_float", 12.34, 12.35, scaling_factor=100),
    exact("boolean", True, False),
    exact("date", "1969-07-20T20:17:40.001Z", "1969-07-20T20:17:40.002Z"),
    exact("date_nanos", "2020-01-01T00:00:00.000000001Z", "2020-01-01T00:00:00.000000002Z"),
    exact("ip", "2001:db8::1", "192.0.2.1"),
    exact("version", "1.10.0-beta", "1.9.0"),
    span("integer_range", 1, 5, 10),
    span("long_range", -2**40, 0, 2**40),
    span("float_range", 0.5, 1.0, 1.5),
    span("double_range", 0.1, 0.2, 0.3),
    span("date_range", "2001-01-01", "2001-06-01", "2002-01-01"),
    span("ip_range", "192.0.2.1", "192.0.2.5", "192.0.2.9"),
    phrase("text", "old man sa", type="text"),
    phrase("text_parts", "old man sa", type="text", index_prefixes={}, index_phrases=True),
    phrase("match_only_text", "old man sa", type="match_only_text"),
    phrase("search_as_you_type", "old man sa", type="search_as_you_type"),
]) | {
    "stemmed": Sample({"type": "text", "analyzer": "stems", "index_options": "freqs"},
                      "Sailing ships", "Steam", {"match": {"stemmed": "sailed"}}),
    "scanned": Sample({"type": "keyword", "index": False, "store": True}, "x", "y",
                      {"term": {"scanned": "x"}}),
    "short_keyword": Sample({"type": "keyword", "ignore_above": 3}, "too long", "ok",
                            {"term": {"_ignored": "short_keyword"}}),
    "wildcard": Sample({"type": "wildcard"}, "a fatal error here", "a warning",
                       {"wildcard": {"wildcard": "*tal err*"}}),
    "flattened": Sample({"type": "flattened"}, {"a": {"b": "c"}}, {"a": {"d": "c"}},
                        {"term": {"flattened.a.b": "c"}}),
    "geo_point": Sample({"type": "geo_point"}, {"lat": 48.85, "lon": 2.35}, {"lat": -34, "lon": 18},
                        {"geo_distance": {"distance": "1km", "geo_point": "48.851,2.351"}}),
    "token_count": Sample({"type": "token_count", "analyzer": "standard"}, "one two", "one",
                          {"term": {"token_count": 2}}),
    "rank_feature": Sample({"type": "rank_feature"}, 8, None,
                           {"rank_feature": {"field": "rank_feature"}}),
    "rank_features": Sample({"type": "rank_features"}, {"sea": 2}, {"land": 3},
                            {"rank_feature": {"field": "rank_features.sea"}}),
    "aggregate": Sample({"type": "aggregate_metric_double", "metrics": ["min", "max"]},
                        {"min": 1.5, "max": 9.0}, {"min": 2.5, "max": 4.0},
                        {"term": {"aggregate": 9}}),
    "histogram": Sample({"type": "histogram"}, {"values": [0.5, 2.0], "counts": [10, 3]}, None,
                        {"exists": {"field": "histogram"}}),
    "binary": Sample({"type": "binary", "doc_values": True}, "AAH/", "c2Vh", None),
    "completion": Sample({"type": "completion"}, {"input": "seagull", "weight": 7},
                         {"input": "seal", "weight": 3}, None),
    "constant": Sample({"type": "constant_keyword", "value": "all"}, "all", "all", None),
}

PROPERTIES = {name: sample.mapping for name, sample in SAMPLES.items()} | {
    "alias": {"type": "alias", "path": "keyword"}}
WANTED = {name: sample.wanted for name, sample in SAMPLES.items()}
OTHER = {name: sample.other for name, sample in SAMPLES.items() if sample.other is not None}
