"""Generated records that each have some twenty of 900 fields, as where many programs log."""

import json
from random import Random

from bench.workload import Phase, Shape, Workload, Zipf, agg, all_of, between, phase, summary, term
from harness.probe import Json

RECORDS, GROUPS, GROUPS_IN_A_RECORD = 150_000, 300, 7
GROUP = Zipf([f"part{number}" for number in range(GROUPS)], 0.7)
LABEL = Zipf([f"label-{number}" for number in range(500)])
PROPERTIES: Json = {"number": {"type": "long"}, **{
    group: {"properties": {"label": {"type": "keyword"}, "count": {"type": "long"},
                           "share": {"type": "double"}}} for group in GROUP.values}}


def record(r: Random, number: int) -> Json:
    return {"number": number, **{
        group: {"label": LABEL.one(r), "count": r.randrange(100_000), "share": round(r.random(), 3)}
        for group in GROUP.many(r, GROUPS_IN_A_RECORD)}}


def phases(scale: float) -> list[Phase]:
    r = Random(11)
    return [phase("index", (
        f'{{"index":{{"_id":"{n}"}}}}\n{json.dumps(record(r, n), separators=(",", ":"))}\n'
        for n in range(int(RECORDS * scale))))]


def in_order(query: Json) -> Json:
    return {"query": query, "sort": ["number"]}


def has(group: str) -> Json:
    return {"exists": {"field": group}}


def group_summary(r: Random) -> Json:
    group = GROUP.one(r)
    return summary(has(GROUP.one(r)), by=agg("terms", f"{group}.label",
                                             {"mean": agg("avg", f"{group}.share")}))


SHAPES: dict[str, Shape] = {
    "term": lambda r: in_order(term(f"{GROUP.one(r)}.label", LABEL.one(r))),
    "range": lambda r: in_order(
        between(f"{GROUP.one(r)}.count", low := r.randrange(90_000), low + 10_000)),
    "exists": lambda r: in_order(all_of(has(GROUP.one(r)), has(GROUP.one(r)))),
    "any_field": lambda r: in_order(all_of(
        {"multi_match": {"query": LABEL.one(r), "fields": ["*.label"]}})),
    "sort_sparse": lambda r: {"sort": [{f"{GROUP.one(r)}.count": "desc"}, "number"]},
    "all_fields": lambda r: {**in_order(has(GROUP.one(r))), "fields": ["*"], "_source": False},
    "agg_sparse": group_summary,
}

WORKLOAD = Workload("wide", PROPERTIES, phases, SHAPES,
                    settings={"mapping.total_fields.limit": 2000})
