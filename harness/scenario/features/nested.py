"""Nested objects two levels deep: their queries, inner hits and sorts."""

from itertools import count
from random import Random

from harness.probe import Json
from harness.scenario.feature import Feature
from harness.scenario.fields import LABELS, SERIAL, Field, title, words
from harness.scenario.queries import Queries

MODES = ["avg", "sum", "min", "max", "none"]
INTEGER = {"type": "integer"}
ORDERS = count()  # A unique number in each object, which leaves no ties among inner hits.
NOTES = {"type": "nested", "properties": {
    "text": {"type": "text"}, "tag": {"type": "keyword"}, "stars": INTEGER, "order": INTEGER,
    "votes": {"type": "nested", "include_in_parent": True, "properties": {
        "why": {"type": "text"}, "weight": INTEGER, "order": INTEGER}}}}


def vote(r: Random) -> Json:
    return {"why": title(r, 0), "weight": r.randrange(20), "order": next(ORDERS)}


def note(r: Random) -> Json:
    optional = {"text": title(r, 0), "tag": r.choice(LABELS[:6]),
                "stars": r.choice([r.randrange(50), r.sample(range(50), 2)]),
                "votes": [vote(r) for _ in range(r.choice([0, 1, 3]))]}
    return {"order": next(ORDERS), **{k: v for k, v in optional.items() if r.random() < 0.85}}


def notes(r: Random, _: float) -> Json | list[Json]:
    size = r.choice([0, 1, 2, 3, 5, 8, 40])
    return note(r) if size == 1 else [note(r) for _ in range(size)]


def on_votes(q: Queries) -> Json:
    return q.one_of({"match": {"notes.votes.why": q.text(3)}},
                    {"range": {"notes.votes.weight": {"gte": q.r.randrange(20)}}})


def on_notes(q: Queries, depth: int = 1) -> Json:
    if depth and q.r.random() < 0.4:
        occurs = ["must", q.r.choice(["filter", "should", "must_not"])]
        return {"bool": {occur: on_notes(q, 0) for occur in occurs}}
    return q.one_of(
        {"match": {"notes.text": q.text(3)}}, {"term": {"notes.tag": q.r.choice(LABELS[:6])}},
        {"range": {"notes.stars": {"lt": q.r.randrange(50)}}}, {"match_all": {}},
        {"match_phrase": {"notes.votes.why": " ".join(words(q.r, 2))}},
        {"exists": {"field": "notes.tag"}}, join(q, "notes.votes", on_votes(q)))


def join(q: Queries, path: str, query: Json, **options: Json) -> Json:
    return {"nested": {"path": path, "query": query, **q.maybe(0.8, score_mode=q.r.choice(MODES)),
                       **q.boost(), **options}}


def nested(q: Queries) -> Json:
    return q.one_of(join(q, "notes", on_notes(q)), join(q, "notes", on_notes(q)),
                    join(q, "notes.votes", on_votes(q)))


def definition(q: Queries, path: str) -> Json:
    """Scores come as a sort key: under `track_scores`, OpenSearch gives inner hits none."""
    order = {f"{path}.order": q.r.choice(["asc", "desc"])}
    return {"sort": q.r.choice([[order], [order, "_score"]]),
            **q.maybe(0.5, size=q.r.randrange(6)), **q.maybe(0.2, **{"from": 1}),
            **q.maybe(0.3, name="named"),
            **q.maybe(0.3, _source=q.r.choice([False, [f"{path}.order", f"{path}.t*"]]))}


def inner_hits(q: Queries, body: Json) -> Json:
    deep = join(q, "notes.votes", on_votes(q), inner_hits=definition(q, "notes.votes"))
    clause = q.one_of(
        deep, join(q, "notes", on_notes(q), inner_hits=definition(q, "notes")),
        join(q, "notes", deep, inner_hits=definition(q, "notes")), join(q, "notes", deep))
    return {"query": {"bool": {"should": [clause, q.query(0)]}}}


def nested_sort(q: Queries, _: Json) -> Json:
    field = q.r.choice(["notes.stars", "notes.tag", "notes.votes.weight"])
    steps: Json = {"path": "notes", **q.maybe(0.5, filter=on_notes(q, 0))}
    if field == "notes.votes.weight":
        # OpenSearch fails if the upper filter could match a document of the lower level.
        steps = {"path": "notes", **q.maybe(0.5, filter={"exists": {"field": "notes.tag"}})}
        steps["nested"] = {"path": "notes.votes", **q.maybe(0.5, filter=on_votes(q))}
    else:
        steps |= q.maybe(0.3, max_children=2)
    modes = ["min", "max"] if field == "notes.tag" else ["min", "max", "sum", "avg"]
    return {"sort": [{field: {"order": q.r.choice(["asc", "desc"]), "nested": steps,
                              **q.maybe(0.6, mode=q.r.choice(modes))}}, SERIAL]}


FEATURE = Feature(fields=[Field("notes", NOTES, notes, density=0.9)], queries=[nested],
                  options=[inner_hits, nested_sort])
