"""Request options and the rarer compound queries, on the text workload's data in two shards."""

import base64
import json
from random import Random

from bench.workload import Read, Shape, Workload, match
from bench.workloads.text import PROPERTIES, body, phases, phrase, words
from harness.probe import Json


def span(word: str) -> Json:
    return {"span_term": {"body": word}}


def spans(r: Random, kind: str) -> Json:
    first, middle, last = map(span, phrase(r).split())
    around = {"span_near": {"clauses": [first, last], "slop": 4}}
    # The peer refuses a short prefix, which has more than 1,024 terms.
    stem = max(words(r, rare=5).split(), key=len)[:6]
    prefix = {"span_multi": {"match": {"prefix": {"body": stem}}}}
    return {"query": {kind: {
        "span_or": {"clauses": [span(word) for word in words(r, medium=2).split()]},
        "span_first": {"match": span(words(r, medium=1)), "end": 10},
        "span_not": {"include": span(words(r, medium=1)), "exclude": first, "dist": 3},
        "span_containing": {"big": around, "little": middle},
        "span_within": {"big": around, "little": middle},
        "span_near": {"clauses": [span(words(r, common=1)), prefix], "slop": 5, "in_order": False},
    }[kind]}}


def span_shape(kind: str) -> Shape:
    return lambda r: spans(r, kind)


def rescore(r: Random) -> Json:
    text = phrase(r)
    return {**body(text), "rescore": {"window_size": 100, "query": {
        "rescore_query": {"match_phrase": {"body": {"query": text, "slop": 2}}}}}}


SHAPES: dict[str, Shape] = {
    "dis_max": lambda r: {"query": {"dis_max": {"tie_breaker": 0.2, "queries": [
        match(field, words(r, medium=2)) for field in ("title", "body")]}}},
    "wrapper": lambda r: {"query": {"wrapper": {"query": base64.b64encode(
        json.dumps(match("body", words(r, medium=2))).encode()).decode()}}},
    **{kind: span_shape(kind)
       for kind in ("span_or", "span_first", "span_not", "span_containing", "span_within")},
    "span_multi": span_shape("span_near"),
    "rescore": rescore,
    "min_score": lambda r: {**body(words(r, common=1, medium=2)), "min_score": r.uniform(3, 6)},
    # The peer counts a disjunction without collecting it, and then passes the limit.
    "terminate_after": lambda r: {**body(words(r, common=2), operator="and"), "size": 0,
                                  "terminate_after": 500},
    "dfs": lambda r: Read("search", body(words(r, medium=3)), search_type="dfs_query_then_fetch"),
}

WORKLOAD = Workload("requests", PROPERTIES, phases, SHAPES, shards=2)
