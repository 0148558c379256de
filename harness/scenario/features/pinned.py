"""The `pinned` query, which OpenSearch lacks."""

from harness.probe import Json
from harness.scenario.feature import Feature
from harness.scenario.queries import Queries


def pinned(q: Queries, _: Json) -> Json:
    """As the whole query, since a boost or a sum of its scores would overflow."""
    ids = [str(n) for n in q.r.sample(range(len(q.sources) + 5), q.r.randint(1, 6))]
    docs = [{"_index": q.r.choice(q.indices), "_id": id} for id in ids]
    return {"query": {"pinned": {"organic": q.query(1), **q.one_of({"ids": ids}, {"docs": docs})}}}


FEATURE = Feature(options=[pinned], references=("model",))
