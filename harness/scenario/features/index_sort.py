"""Sorted indices, and searches that are sorted the same way."""

from harness.probe import Json
from harness.scenario.feature import Feature
from harness.scenario.fields import SERIAL, Field
from harness.scenario.queries import Queries


def settings(q: Queries) -> Json:
    return {"index.sort.field": ["series", "tick"],
            "index.sort.order": ["asc", q.r.choice(["asc", "desc"])],
            "index.sort.missing": ["_last", q.r.choice(["_last", "_first"])]}


def alike(q: Queries, _: Json) -> Json:
    tick = {"order": q.r.choice(["asc", "desc"]), "missing": q.r.choice(["_last", "_first"])}
    return {"sort": ["series", {"tick": tick}, SERIAL]}


FEATURE = Feature(
    fields=[Field("series", {"type": "keyword"}, lambda r, _: f"s{r.randrange(6)}", density=0.9),
            Field("tick", {"type": "long"}, lambda r, _: r.randrange(500), density=0.9,
                  array_share=0.1)],
    settings=settings, options=[alike])
