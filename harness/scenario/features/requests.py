"""Options that shape which hits a search returns."""

from dataclasses import replace

from harness.probe import Json, Probe
from harness.scenario.feature import Feature
from harness.scenario.fields import SERIAL, Field
from harness.scenario.queries import Queries

EVERY_HIT = 10_000  # The reference is asked for all hits, so a smaller window would differ.


def post_filter(q: Queries, _: Json) -> Json:
    return {"post_filter": q.query(1)}


def min_score(q: Queries, body: Json) -> Json:
    """On constant scores, which deleted documents do not change."""
    steps = [{"constant_score": {"filter": q.query(0), "boost": boost}} for boost in (1, 2, 4)]
    return {"query": {"bool": {"should": steps}}, "min_score": q.r.randint(1, 6) - 0.5}


def rescore(q: Queries, body: Json) -> Json:
    if "sort" in body:
        return {}
    return {"rescore": [{"window_size": EVERY_HIT, "query": {
        "rescore_query": q.query(1), "query_weight": q.r.choice([1, 0.7]),
        "rescore_query_weight": q.r.choice([1, 2.5]),
        "score_mode": q.r.choice(["total", "multiply", "avg", "max", "min"])}}
        for _ in range(q.r.randint(1, 2))]}


def collapse(q: Queries, body: Json) -> Json:
    """In a total order, since ties leave open which hit stands for a group."""
    inner = q.maybe(0.3, inner_hits={"name": "group", "size": 2, "sort": [{SERIAL: "desc"}]})
    return {"sort": [*body.get("sort", []), SERIAL],
            "collapse": {"field": q.r.choice(["family", "rung"]), **inner}}


def dis_max(q: Queries) -> Json:
    return {"dis_max": {"queries": [q.query(1) for _ in range(q.r.randint(1, 3))],
                        **q.maybe(0.5, tie_breaker=0.4), **q.boost()}}


def terms_lookup(q: Queries) -> Json:
    """Now and then in a document that was deleted, or never written."""
    number = q.r.randrange(len(q.sources) + 3)
    field, path = q.r.choice([("family", "kin"), ("kin", "family"), ("rung", "rung")])
    lookup = {"index": q.home(number), "id": str(number), "path": path}
    return {"constant_score": {"filter": {"terms": {field: lookup}}, **q.boost()}}


def with_global_statistics(q: Queries, probe: Probe) -> Probe:
    """On words alone: OpenSearch leaves out the statistics of a shard that a range rules out."""
    makers = [q.match, q.match_phrase, q.multi_match]
    query = {"bool": {"should": [q.r.choice(makers)() for _ in range(q.r.randint(1, 3))]}}
    return replace(probe, body={**probe.body, "query": query}, search_type="dfs_query_then_fetch")


FEATURE = Feature(
    fields=[Field("family", {"type": "keyword"}, lambda r, _: f"f{r.randrange(25)}", density=0.9),
            Field("kin", {"type": "keyword"}, lambda r, _: f"f{r.randrange(25)}", density=0.9,
                  array_share=0.7),
            Field("rung", {"type": "integer"}, lambda r, _: r.randrange(12), density=0.9)],
    queries=[dis_max, dis_max, dis_max, terms_lookup, terms_lookup, lambda _: {"match_none": {}}],
    options=[post_filter, min_score, rescore, collapse],
    variants=[with_global_statistics])
