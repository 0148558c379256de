"""A whole scenario: its indices, and the steps to take on them. The seed decides all of it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any

from harness.probe import Json, Probe
from harness.scenario.aggregations import Aggregations
from harness.scenario.feature import Feature
from harness.scenario.fields import SERIAL, Schema
from harness.scenario.queries import Queries

# The stand-in for a missing value that sorts lowest differs between engines for these.
NEVER_MISSING_LOWEST = ("date_nanos", "unsigned_long")


@dataclass(frozen=True)
class Write:
    action: str
    index: str
    id: str
    body: Json | None = None

    @property
    def lines(self) -> list[Json]:
        action = {self.action: {"_index": self.index, "_id": self.id}}
        return [action] if self.body is None else [action, self.body]


@dataclass(frozen=True)
class Maintain:
    endpoint: str


REFRESH, FLUSH = Maintain("_refresh"), Maintain("_flush")
MERGE = Maintain("_forcemerge?max_num_segments=1")
Step = list[Write] | Maintain | Probe


class Scenario:
    """`for_peer` leaves out what OpenSearch 3.5 gets wrong: a sort on a scaled_float fails or
    skips hits, and a range over an array of unsigned_long misses some."""

    def __init__(self, seed: int, documents: int, reads: int, for_peer: bool = False,
                 features: Sequence[Feature] = (), layout: Sequence[int] = ()) -> None:
        self.seed, self.documents, self.reads = seed, documents, reads
        self.r = r = Random(seed)
        self.schema = Schema(r, never_arrays=("unsigned_long",) if for_peer else (),
                             extra=[field for feature in features for field in feature.fields])
        self.unsortable = ("text", "scaled_float") if for_peer else ("text",)
        # By the seed, so that any few seeds in a row cover each layout.
        layout = layout or [[1], [3], [1], [2, 1]][seed % 4]
        self.shards = {f"random-{seed}-{n}": count for n, count in enumerate(layout)}
        self.indices = ",".join(self.shards)
        self.sources: list[Json] = []
        self.serials = 0
        self.queries = Queries(r, self.schema, self.sources,
                               [maker for feature in features for maker in feature.queries],
                               list(self.shards))
        self.options = [option for feature in features for option in feature.options]
        self.variants = [variant for feature in features for variant in feature.variants]
        self.settings = {name: value for feature in features
                         for name, value in feature.settings(self.queries).items()}

    def definition(self, index: str) -> Json:
        return {"settings": {"number_of_shards": self.shards[index], "number_of_replicas": 0,
                             **self.settings},
                "mappings": {"properties": self.schema.properties(with_dynamic=False)}}

    def steps(self) -> Iterator[Step]:
        """New documents come first, since scores can be compared only until one is deleted."""
        yield [self.insert() for _ in self.shards]
        for share in (0.6, 0.3, 0.09, 0.01):
            yield [self.insert() for _ in range(1 + int(self.documents * share))]
            yield self.r.choice([REFRESH, REFRESH, FLUSH])
        yield from self.read(0.45)
        for share in (0.2, 0.05, 0.005):
            writes = [self.change() for _ in range(2 + int(self.documents * share))]
            yield writes
            for write in self.r.sample(writes, 2):
                yield Probe("get", write.index, write.id)
            yield Probe("mget", writes[0].index, {"ids": [write.id for write in writes[:20]]})
            yield from self.read(0.1)
        yield MERGE
        yield from self.read(0.25)

    def read(self, share: float) -> Iterator[Step]:
        yield REFRESH
        for _ in range(round(self.reads * share)):
            yield self.probe()

    def source(self, complete: bool = False) -> Json:
        progress = min(1, len(self.sources) / self.documents)
        self.serials += 1
        return {SERIAL: self.serials, **self.schema.document(self.r, progress, complete)}

    def insert(self) -> Write:
        number = len(self.sources)
        # Each index's first document has every field, so that the dynamic ones are mapped.
        self.sources.append(self.source(complete=number < len(self.shards)))
        action = self.r.choice(["index", "create"])
        return Write(action, self.queries.home(number), str(number), self.sources[-1])

    def change(self) -> Write:
        r = self.r
        if r.random() < 0.15:
            return self.insert()
        # A few ids are hit often, so that one bulk holds chains of changes to them.
        number = r.randrange(min(8, len(self.sources)) if r.random() < 0.1 else len(self.sources))
        action = r.choices(["index", "update", "delete", "create"], [3, 3, 3, 1])[0]
        body = None if action == "delete" else self.source()
        if body and action == "update":
            part = {name: v for name, v in body.items() if name == SERIAL or r.random() < 0.3}
            body = {"doc": part, **self.queries.maybe(0.3, doc_as_upsert=True)}
        return Write(action, self.queries.home(number), str(number), body)

    def sort(self, unique: bool) -> list[Any]:
        keys: list[Any] = []
        sortable = [field for field in self.schema.fields if field.type not in self.unsortable]
        for field in self.r.sample(sortable, self.r.randint(1, 2)):
            options = {"order": self.r.choice(["asc", "desc"]),
                       "missing": self.r.choice(["_last", "_last", "_first"]),
                       **self.queries.maybe(0.2, mode=self.r.choice(["min", "max"]))}
            if field.type in NEVER_MISSING_LOWEST:
                options["missing"] = "_last" if options["order"] == "asc" else "_first"
            keys.append({field.path: options})
        return keys + [SERIAL] if unique else keys

    def source_filter(self) -> Any:
        paths = [field.path for field in self.schema.stored]
        some = self.r.sample([*paths, "owner.*", "a*", "*e"], 3)
        return self.r.choice([False] * 6 + [True, True, some, {"excludes": ["b*", "owner"]}])

    def probe(self) -> Probe:
        r, maybe = self.r, self.queries.maybe
        body: Json = {"query": self.queries.query()}
        kind = r.choices(["hits", "aggs", "count", "scroll", "search_after"], [9, 7, 1, 1, 1])[0]
        if kind == "count":
            return Probe("count", self.indices, body)
        body["_source"] = self.source_filter()
        if kind in ("scroll", "search_after"):
            body["size"] = 1 + len(self.sources) // r.randint(3, 12)
            if kind == "search_after":
                return Probe("search_after", self.indices,
                             {**body, "sort": self.sort(unique=True), "track_total_hits": True})
            order = self.queries.one_of({}, {"sort": ["_doc"]}, {"sort": self.sort(unique=False)})
            return Probe("scroll", self.indices, body | order)
        if kind == "aggs":
            body |= maybe(0.4, query={"match_all": {}})
            body["aggs"] = Aggregations(self.queries).tree()
            if r.random() < 0.8:
                return Probe("search", self.indices, {**body, "size": 0})
        body |= maybe(0.45, sort=self.sort(r.random() < 0.5) + r.choice([[], [], [], ["_score"]]))
        body |= maybe(0.7, size=r.choice([1, 3, 25, 200]))
        body |= maybe(0.25, **{"from": r.choice([1, 10, 130])})
        body |= maybe(0.6, track_total_hits=r.choice([True, False, False, 5, 150]))
        if self.variants and r.random() < 0.3:
            return r.choice(self.variants)(self.queries, Probe("search", self.indices, body))
        if self.options and r.random() < 0.6:
            body |= r.choice(self.options)(self.queries, body)
        return Probe("search", self.indices, body)
