"""Cuts a failing search down to the part that fails."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from harness.probe import Json, Probe

OCCURS = ("must", "filter", "should", "must_not")


def without(mapping: Json, *keys: str) -> Json:
    return {key: value for key, value in mapping.items() if key not in keys}


def one_simpler(items: list[Any], simpler: Callable[[Any], Iterator[Any]]) -> Iterator[list[Any]]:
    for at, item in enumerate(items):
        yield items[:at] + items[at + 1:]
        for smaller in simpler(item):
            yield [*items[:at], smaller, *items[at + 1:]]


def simpler_queries(query: Json) -> Iterator[Json]:
    if inner := query.get("constant_score", {}).get("filter"):
        for smaller in simpler_queries(inner):
            yield {"constant_score": {"filter": smaller}}
    clauses = {name: [value] if isinstance(value, dict) else value
               for name, value in query.get("bool", {}).items()}
    for occur in OCCURS:
        yield from clauses.get(occur, [])
    for occur in OCCURS:
        for fewer in one_simpler(clauses.get(occur, []), simpler_queries):
            if occur != "should" or len(fewer) >= clauses.get("minimum_should_match", 0):
                yield {"bool": {**clauses, occur: fewer}}


def simpler_aggregations(tree: Json) -> Iterator[Json]:
    for name, aggregation in tree.items():
        if name == "rank":  # Its parent is ordered by it.
            continue
        yield without(tree, name)
        if children := aggregation.get("aggs"):
            yield {**without(tree, name), **without(children, "rank")}
            for smaller in simpler_aggregations(children):
                yield {**tree, name: {**aggregation, "aggs": smaller}}


def simpler_probes(probe: Probe) -> Iterator[Probe]:
    if probe.kind in ("get", "mget", "msearch"):
        return
    body = probe.body
    if probe.walks:
        yield replace(probe, kind="search", body=without(body, "slice"))
    else:
        for key in body.keys() - {"_source"}:
            if (key, body[key]) != ("size", 0):
                yield replace(probe, body=without(body, key))
        for sort in one_simpler(body.get("sort", []), lambda _: iter(())):
            if sort and sort != ["_score"]:
                yield replace(probe, body={**body, "sort": sort})
    if body.get("_source"):
        yield replace(probe, body={**body, "_source": False})
    for query in simpler_queries(body.get("query", {})):
        yield replace(probe, body={**body, "query": query})
    for tree in simpler_aggregations(body.get("aggs", {})):
        yield replace(probe, body={**body, "aggs": tree})


def shrink(probe: Probe, fails: Callable[[Probe], bool]) -> Probe:
    while smaller := next(filter(fails, simpler_probes(probe)), None):
        probe = smaller
    return probe
