"""The listings of the scoring workload, filtered, scored and sorted by scripts."""

from random import Random

from bench.workload import Shape, Workload, term
from bench.workloads.catalogue import COLOURS, THINGS
from bench.workloads.scoring import PROPERTIES, phases, words
from harness.probe import Json


def script(source: str, **params: object) -> Json:
    return {"script": {"source": source, "params": params}}


def counted(source: str, **params: object) -> Json:
    return {"size": 0, "track_total_hits": True, "query": {"script": script(source, **params)}}


def ordered(r: Random, kind: str, source: str, **params: object) -> Json:
    return {"query": term("category", THINGS.one(r)),
            "sort": [{"_script": {"type": kind, **script(source, **params)}}, "sku"]}


SHAPES: dict[str, Shape] = {
    "filter_arithmetic": lambda r: counted(
        "doc['price'].value * doc['views'].value > params.least", least=r.randint(500, 90000)),
    "filter_hour": lambda r: counted(
        "doc['listed'].value.getHour() == params.hour", hour=r.randrange(24)),
    "filter_loop": lambda r: counted(
        "for (c in doc['colours']) { if (c.startsWith(params.start)) return true; } return false",
        start=COLOURS.one(r)[:2]),
    "score_popularity": lambda r: {"query": {"script_score": {"query": words(r), **script(
        "_score * Math.log(params.base + doc['views'].value)", base=r.randint(2, 20))}}},
    "score_all": lambda r: {"query": {"script_score": {"query": {"match_all": {}}, **script(
        "if (doc['price'].size() == 0) return 0; double gap = doc['price'].value - params.price;"
        " return saturation(doc['views'].value, 100) / (1 + Math.abs(gap))",
        price=r.randint(20, 400))}}},
    "sort_number": lambda r: ordered(
        r, "number", "doc['price'].value * params.rate + doc['views'].value % 7", rate=r.random()),
    "sort_string": lambda r: ordered(
        r, "string", "doc['sku'].value.substring(params.skip)", skip=r.randint(2, 5)),
}

WORKLOAD = Workload("scripts", PROPERTIES, phases, SHAPES, shards=2, unique_field="sku")
