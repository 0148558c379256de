"""What is measured: a base case, one thing varied at a time, and the searches for which
Elasticsearch falls back to a request for each shard."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from random import Random
from typing import Literal

from bench.workload import Zipf, match
from harness.probe import Json, Probe

Kind = Literal["search", "scroll", "point in time", "dfs", "collapsed inner hits"]

PAGE = 10
WALKED_PAGES = 3
MOST_DOCUMENTS, MOST_BYTES = 6000, 20_000_000  # In an index.
LOCAL_SHARDS, LOCAL_DOCUMENT_BYTES = 2, 2000
PROPERTIES = {"title": {"type": "text"}, "rank": {"type": "long"}, "group": {"type": "keyword"},
              "text": {"type": "text", "index": False}}


def vocabulary() -> Zipf[str]:
    r = Random("words")
    letters = Zipf("etaoinshrdlcumwfgypbvk", 0.7)
    return Zipf(["".join(letters.many(r, r.randint(2, 9))) for _ in range(20_000)])


WORDS = vocabulary()


@dataclass(frozen=True)
class Index:
    is_local: bool
    shards: int
    documents: int
    document_bytes: int

    @property
    def name(self) -> str:
        place = "near" if self.is_local else "far"
        return f"{place}-{self.shards}-{self.documents}-{self.document_bytes}"

    @property
    def definition(self) -> Json:
        return {"settings": {"number_of_shards": self.shards, "number_of_replicas": 0},
                "mappings": {"properties": PROPERTIES}}

    def operations(self) -> Iterator[str]:
        r = Random(self.name)
        for number in range(self.documents):
            source = {"title": " ".join(WORDS.many(r, r.randint(3, 12))),
                      "rank": r.randrange(2**53), "group": f"g{r.randrange(200)}"}
            room = self.document_bytes - len(json.dumps({**source, "text": ""}))
            source["text"] = " ".join(WORDS.many(r, room // 5))[:max(0, room)]
            yield f'{{"index":{{"_id":"{number}"}}}}\n{json.dumps(source)}\n'


@dataclass(frozen=True)
class Case:
    round_trip_ms: float = 50
    megabits: float = 100
    shards: int = 20
    depth: int = 100  # `from` plus `size`.
    document_bytes: int = 2000
    remote_share: float = 0.5  # Of the documents, and so of the hits.
    kind: Kind = "search"

    @property
    def indices(self) -> tuple[Index, Index]:
        far = min(MOST_DOCUMENTS, MOST_BYTES // self.document_bytes)
        near = round(far / self.remote_share) - far
        return (Index(True, LOCAL_SHARDS, near, LOCAL_DOCUMENT_BYTES),
                Index(False, self.shards, far, self.document_bytes))

    def probe(self, alias: str, mode: bool | None, r: Random) -> Probe:
        """Every document matches, so that each cluster has a full page to offer."""
        words = match("title", " ".join(r.sample(WORDS.values[:40], 3)))
        body: Json = {"query": {"bool": {"should": words, "filter": {"match_all": {}}}},
                      "sort": ["_score", "rank"], "size": PAGE, "track_total_hits": True}
        indices = f"{self.indices[0].name},{alias}:{self.indices[1].name}"
        if self.kind in ("scroll", "point in time"):
            return Probe("scroll" if self.kind == "scroll" else "point_in_time", indices, body,
                         WALKED_PAGES)
        if self.kind == "collapsed inner hits":
            body["collapse"] = {"field": "group",
                                "inner_hits": {"name": "best", "size": 3, "sort": ["rank"]}}
        return Probe("search", indices, {**body, "from": self.depth - PAGE},
                     search_type="dfs_query_then_fetch" if self.kind == "dfs" else None,
                     minimize_roundtrips=mode)


@dataclass(frozen=True)
class Axis:
    title: str
    attribute: str
    values: tuple[float, ...]

    @property
    def cases(self) -> list[Case]:
        return [replace(BASE, **{self.attribute: value}) for value in self.values]


BASE = Case()
AXES = [
    Axis("Round trip, ms", "round_trip_ms", (2, 10, 50, 100)),
    Axis("Bandwidth, Mbit/s", "megabits", (4, 20, 100, 1000)),
    Axis("Remote shards", "shards", (1, 5, 20, 100)),
    Axis("Page depth, from + size", "depth", (10, 100, 1000, 5000)),
    Axis("Document size, bytes", "document_bytes", (200, 2000, 16_000, 64_000)),
]
FALL_BACK_KINDS: list[Kind] = ["scroll", "point in time", "dfs", "collapsed inner hits"]
FALL_BACKS = [replace(BASE, round_trip_ms=100, depth=PAGE, kind=kind) for kind in FALL_BACK_KINDS]
# A remote cannot know its share of a page, which matters once hits are large.
UNEVEN = [replace(BASE, document_bytes=64_000, remote_share=share) for share in (0.05, 0.95)]
CASES = list(dict.fromkeys([case for axis in AXES for case in axis.cases] + UNEVEN + FALL_BACKS))
