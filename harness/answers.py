"""Decides whether two answers agree, allowing only what Elasticsearch leaves open.

That is the order of tied hits, the last bits of floats, the stand-in for a missing sort value,
and the error of sketches. Each `expect_` function raises Mismatch at the first difference.
"""

import json
import math
from dataclasses import dataclass
from typing import Any

from harness.probe import Json, Probe

SCORE_TOLERANCE = 1e-5  # Scores are float32 sums, and the order of their terms is free.
PINNED_SCORE = 2.0**127  # From here on, neighbouring floats tell the order of pinned hits.
ARC_TOLERANCE = 1e-5  # Lucene approximates its cosines and arcsines.
SKETCH_TOLERANCE = 0.05
SUM_TOLERANCE = 1e-9
VALUE_TOLERANCE = 1e-15  # Undoing a scaled_float's factor may round either way.
MISSING_SORT_VALUES = {
    None, "Infinity", "-Infinity", 2**31 - 1, -2**31, 2**63 - 1, -2**63, 2**64 - 1,
}
# A bound may be more or less tight, and OpenSearch adds an empty `meta` to some filters.
UNCOMPARED_KEYS = frozenset({"doc_count_error_upper_bound", "meta"})


class Mismatch(AssertionError):
    pass


@dataclass(frozen=True)
class Between:
    """Stands in an expected answer for any number in a range."""

    low: float
    high: float


@dataclass(frozen=True)
class Rules:
    scores: bool = True  # False while deleted documents may still count in term statistics.
    ids: bool = True  # False where each engine generates its own; the source then names a hit.


def fail(path: str, actual: Any, expected: Any) -> Mismatch:
    return Mismatch(f"{path}: got {actual!r:.700}, expected {expected!r:.700}")


def is_number(value: Any) -> bool:
    return isinstance(value, (int, float)) and not isinstance(value, bool)


def expect_equal(path: str, actual: Any, expected: Any, tolerance: float = 0,
                 near_zero: float = 0, uncompared: frozenset[str] = UNCOMPARED_KEYS) -> None:
    """Floats may differ by the relative `tolerance`, or by the absolute `near_zero`."""
    if isinstance(expected, dict) and isinstance(actual, dict):
        keys = expected.keys() - uncompared
        if actual.keys() - uncompared != keys:
            raise fail(f"{path} (keys)", sorted(actual), sorted(expected))
        for key in sorted(keys, key=lambda key: (key != "key", key)):
            expect_equal(f"{path}.{key}", actual[key], expected[key], tolerance, near_zero,
                         uncompared)
        return
    if isinstance(expected, list) and isinstance(actual, list):
        for at, pair in enumerate(zip(actual, expected)):
            expect_equal(f"{path}[{at}]", pair[0], pair[1], tolerance, near_zero, uncompared)
        if len(actual) != len(expected):
            raise fail(f"{path} (length)", len(actual), len(expected))
        return
    if isinstance(expected, Between):
        same = is_number(actual) and expected.low <= actual <= expected.high
    elif isinstance(expected, float):
        same = is_number(actual) and math.isclose(actual, expected, rel_tol=tolerance,
                                                  abs_tol=near_zero)
    else:
        same = type(actual) is type(expected) and actual == expected
    if not same:
        raise fail(path, actual, expected)


def sub_aggregations(request: Json) -> Json:
    return dict(request.get("aggs", {}))


def buckets_of(result: Json) -> list[Json]:
    """The places that hold an aggregation's sub-aggregations."""
    buckets = result.get("buckets", [result])
    return list(buckets.values() if isinstance(buckets, dict) else buckets)


def allow_sketch_error(request: Json, results: Json, percentiles: bool = True) -> None:
    """Turns another engine's estimates into ranges, in place.

    A t-digest of a few values depends on the interpolation; `percentiles=False` accepts any.
    """
    def around(value: float | None, tolerance: float) -> Between | None:
        if value is None:
            return None
        error = abs(value) * tolerance if math.isfinite(tolerance) else tolerance
        return Between(value - error, value + error)

    def tolerance_of(options: Json) -> float:
        if "hdr" in options:
            return 10.0 ** -int(options["hdr"].get("number_of_significant_value_digits", 3))
        return SKETCH_TOLERANCE if percentiles else math.inf

    for name, aggregation in sub_aggregations(request).items():
        if name not in results:  # A pipeline may give no result.
            continue
        result = results[name]
        if "cardinality" in aggregation:
            result["value"] = around(result["value"], SKETCH_TOLERANCE)
        elif "median_absolute_deviation" in aggregation:
            result["value"] = around(result["value"], tolerance_of({}))
        elif "percentiles" in aggregation:
            tolerance = tolerance_of(aggregation["percentiles"])
            result["values"] = {p: around(v, tolerance) for p, v in result["values"].items()}
        elif "percentile_ranks" in aggregation:
            points = 100 * tolerance_of(aggregation["percentile_ranks"])
            result["values"] = {v: None if p is None else Between(p - points, p + points)
                                for v, p in result["values"].items()}
        for bucket in buckets_of(result):
            allow_sketch_error(aggregation, bucket, percentiles)


def without_tie_order(buckets: list[Json], size: int) -> list[Json]:
    """A full list may end with any of the terms that have its last score."""
    if [b["score"] for b in buckets] != sorted((b["score"] for b in buckets), reverse=True):
        raise fail("significant terms", buckets, "a descending order")
    edge = buckets[-1]["score"] if len(buckets) == size else None
    return [{"score": edge} if bucket["score"] == edge else bucket
            for bucket in sorted(buckets, key=lambda bucket: (-bucket["score"], bucket["key"]))]


def in_comparable_form(request: Json, results: Json) -> None:
    """Removes what the engines are free to differ in, in place."""
    for name, aggregation in sub_aggregations(request).items():
        result = results.get(name, {})
        if "matrix_stats" in aggregation:
            result.get("fields", []).sort(key=lambda field: field["name"])
        elif "top_hits" in aggregation:
            for hit in result.get("hits", {}).get("hits", []):
                hit.pop("_ignored", None)  # See expect_fetched.
        elif options := aggregation.get("significant_terms", aggregation.get("significant_text")):
            result["buckets"] = without_tie_order(result["buckets"], options.get("size", 10))
        for bucket in buckets_of(result):
            in_comparable_form(aggregation, bucket)


def sort_fields(body: Json) -> list[str]:
    return [key if isinstance(key, str) else next(iter(key)) for key in body.get("sort", [])]


class HitOrder:
    """What one search ranks its hits by."""

    def __init__(self, body: Json, rules: Rules) -> None:
        self.fields = sort_fields(body)
        self.rules = rules

    def name(self, hit: Json) -> str:
        if self.rules.ids:
            return f"{hit['_index']}/{hit['_id']}"
        return json.dumps(hit["_source"], sort_keys=True)

    def key(self, hit: Json) -> Json:
        key = {"_score": hit["_score"]} if self.rules.scores else {}
        # A sort on the score alone is the default one, for which hits carry no sort values.
        if self.fields and self.fields != ["_score"]:
            if len(hit.get("sort", [])) != len(self.fields):
                raise fail(f"sort values of {self.name(hit)}", hit.get("sort"), self.fields)
            for field, value in zip(self.fields, hit["sort"]):
                if field not in ("_doc", "_shard_doc") and (field != "_score" or self.rules.scores):
                    key[f"sort on {field}"] = None if value in MISSING_SORT_VALUES else value
        return key

    def expect_tie(self, path: str, actual: Json, expected: Json) -> None:
        got = self.key(actual)
        for name, wanted in self.key(expected).items():
            tolerance = SCORE_TOLERANCE if name.endswith("_score") else VALUE_TOLERANCE
            if name.endswith("_geo_distance"):
                tolerance = ARC_TOLERANCE
            elif name.endswith("_score") and (wanted or 0) >= PINNED_SCORE:
                tolerance = 0
            expect_equal(f"{path}.{name}", got[name], wanted, tolerance)

    def ties(self, one: Json, other: Json) -> bool:
        try:
            self.expect_tie("", one, other)
        except Mismatch:
            return False
        return True


def expect_inner_hits(path: str, actual: Json, expected: Json, rules: Rules) -> None:
    """Hits are compared in order, so a request must leave no ties among them."""
    expect_equal(f"{path} (names)", sorted(actual), sorted(expected))
    for name in expected:
        got, wanted = actual[name]["hits"], expected[name]["hits"]
        expect_equal(f"{path}.{name}.total", got["total"], wanted["total"])
        expect_equal(f"{path}.{name} (length)", len(got["hits"]), len(wanted["hits"]))
        if rules.scores:
            expect_equal(f"{path}.{name}.max_score", got["max_score"], wanted["max_score"],
                         SCORE_TOLERANCE)
        for at, (hit, other) in enumerate(zip(got["hits"], wanted["hits"])):
            where = f"{path}.{name}[{at}]"
            for key in ("_source", *["_id"] * rules.ids, *["_score", "sort"] * rules.scores):
                expect_equal(f"{where}.{key}", hit.get(key), other.get(key), SCORE_TOLERANCE)
            expect_fetched(where, hit, other, rules)


def expect_fetched(path: str, actual: Json, expected: Json, rules: Rules) -> None:
    for key in ("_routing", "_nested", "fields", "highlight"):
        expect_equal(f"{path}.{key}", actual.get(key), expected.get(key), SUM_TOLERANCE)
    expect_inner_hits(f"{path}.inner_hits", actual.get("inner_hits", {}),
                      expected.get("inner_hits", {}), rules)
    # Unlike Elasticsearch, OpenSearch does not list the fields that `ignore_above` cut.
    listed = sorted(expected.get("_ignored", []))
    expect_equal(f"{path}._ignored", [n for n in actual.get("_ignored", []) if n in listed], listed)
    expect_equal(f"{path}.matched_queries", sorted(actual.get("matched_queries", [])),
                 sorted(expected.get("matched_queries", [])))
    if rules.scores:
        expect_equal(f"{path}._explanation.value", actual.get("_explanation", {}).get("value"),
                     expected.get("_explanation", {}).get("value"), SCORE_TOLERANCE)


def expect_hits(body: Json, actual: list[Json], expected: list[Json], rules: Rules,
                ranking: list[Json] | None) -> None:
    order = HitOrder(body, rules)
    known = {order.name(hit): hit for hit in (expected if ranking is None else ranking)}
    # Without the whole ranking, a tie that the page cuts through may hold hits we cannot see.
    edges = [] if ranking is not None else expected[-1:] + expected[:1 if body.get("from") else 0]
    if len(expected) < body.get("size", 10) and not body.get("from"):
        edges = []
    seen = set()
    for at, (hit, at_rank) in enumerate(zip(actual, expected)):
        name = order.name(hit)
        path = f"hits[{at}] ({name:.80})"
        if name in seen:
            raise Mismatch(f"{path}: returned twice")
        seen.add(name)
        if name in known:
            order.expect_tie(path, hit, known[name])
            expect_equal(f"{path}._source", hit.get("_source"), known[name].get("_source"))
            expect_fetched(path, hit, known[name], rules)
        elif not any(order.ties(hit, edge) for edge in edges):
            raise Mismatch(f"{path}: should not be a hit; expected {order.name(at_rank):.80}")
        order.expect_tie(f"{path}, where {order.name(at_rank):.80} belongs", hit, at_rank)
    if len(actual) != len(expected):
        raise fail("number of hits", len(actual), len(expected))
    if not order.fields:
        scores = [hit["_score"] for hit in actual]
        if scores != sorted(scores, reverse=True):
            raise fail("scores", scores, "a descending order")


def expect_options(path: str, actual: list[Json], expected: list[Json], relative: bool) -> None:
    """Options that tie with the last may be any of their like."""
    def scores(options: list[Json]) -> list[float]:
        values = [float(option.get("score", option.get("_score"))) for option in options]
        return [value / values[0] for value in values] if relative else values

    def above_last(options: list[Json]) -> list[Json]:
        values = scores(options)
        skipped = ("score", "_score", "_ignored")  # For the last, see expect_fetched.
        kept = [{key: value for key, value in option.items() if key not in skipped}
                for option, score in zip(options, values)
                if "freq" in option or not math.isclose(score, values[-1], rel_tol=SCORE_TOLERANCE)]
        return sorted(kept, key=lambda option: (option["text"], option.get("_id")))

    expect_equal(f"{path} (scores)", scores(actual), scores(expected), SCORE_TOLERANCE)
    expect_equal(path, above_last(actual), above_last(expected))


def expect_suggestions(request: Json, actual: Json, expected: Json, rules: Rules) -> None:
    expect_equal("suggest (names)", sorted(actual), sorted(expected))
    for name, entries in expected.items():
        expect_equal(f"suggest.{name}", [{**entry, "options": None} for entry in actual[name]],
                     [{**entry, "options": None} for entry in entries])
        for got, wanted in zip(actual[name], entries if rules.scores else []):
            # The scores of phrases share a factor that depends on the number of segments.
            expect_options(f"suggest.{name}[{got['text']}]", got["options"], wanted["options"],
                           relative="phrase" in request[name])


def expect_search(body: Json, actual: Json, expected: Json, rules: Rules,
                  ranking: list[Json] | None = None) -> None:
    if "hits" not in actual or actual["timed_out"] or actual["_shards"]["failed"]:
        raise fail("search", actual.get("_shards", actual), "success on every shard")
    got, wanted = actual["hits"], expected["hits"]
    expect_equal("hits.total", got.get("total"), wanted.get("total"))
    expect_hits(body, got["hits"], wanted["hits"], rules, ranking)
    if rules.scores and "sort" not in body:
        expect_equal("hits.max_score", got["max_score"], wanted["max_score"], SCORE_TOLERANCE)
    expect_suggestions(body.get("suggest", {}), actual.get("suggest", {}),
                       expected.get("suggest", {}), rules)
    for answer in (actual, expected):
        in_comparable_form(body, answer.get("aggregations", {}))
    expect_equal("aggregations", actual.get("aggregations"), expected.get("aggregations"),
                 SUM_TOLERANCE, near_zero=SUM_TOLERANCE)


def expect_document(actual: Json, expected: Json) -> None:
    for key in ("_id", "found", "_source"):
        expect_equal(f"document {expected['_id']}: {key}", actual.get(key), expected.get(key))


def expect_answer(probe: Probe, actual: Json, expected: Json, rules: Rules,
                  ranking: list[Json] | None = None) -> None:
    """`ranking` is every match of a search in order, if known; it lets ties be checked fully."""
    if probe.kind == "count":
        expect_equal("count", actual["count"], expected["count"])
    elif probe.kind == "get":
        expect_document(actual, expected)
    elif probe.kind == "mget":
        expect_equal("number of documents", len(actual["docs"]), len(expected["docs"]))
        for got, wanted in zip(actual["docs"], expected["docs"]):
            expect_document(got, wanted)
    elif probe.kind == "msearch":
        expect_equal("number of responses", len(actual["responses"]), len(probe.body))
        for body, got, wanted in zip(probe.body, actual["responses"], expected["responses"]):
            expect_search(body, got, wanted, rules)
    else:
        expect_search(probe.body, actual, expected, rules, ranking)
