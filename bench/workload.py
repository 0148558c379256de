"""What a workload is, and short ways to write its requests."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate, count, islice
from random import Random
from typing import Any, Generic, TypeVar

from harness.answers import Rules
from harness.probe import MAX_PAGES, Json, Kind, Probe

BULK_OPERATIONS = 2000
GENERATES_ID = re.compile(rb'^\{"create":\{\}\}\n', re.MULTILINE)
ROUTING_VALUES = 1000
T = TypeVar("T")


@dataclass(frozen=True)
class Phase:
    """Bulks that are timed together. They are sent concurrently, so no id may repeat."""

    name: str
    bulks: list[bytes]
    operations: int
    refreshes: bool = False  # Each bulk asks for a refresh.

    def routed(self) -> "Phase":
        """Each engine generates ids of its own, which would spread documents over the shards in
        different ways. With a routing value they agree, and so do scores and top terms."""
        numbers = count()

        def action(_: re.Match[bytes]) -> bytes:
            return b'{"create":{"routing":"%d"}}\n' % (next(numbers) % ROUTING_VALUES)

        return replace(self, bulks=[GENERATES_ID.sub(action, bulk) for bulk in self.bulks])


def phase(name: str, operations: Iterable[str], size: int = BULK_OPERATIONS) -> Phase:
    """Each operation is its action line and any document line, with their newlines."""
    bulks, total, rest = [], 0, iter(operations)
    while batch := list(islice(rest, size)):
        bulks.append("".join(batch).encode())
        total += len(batch)
    return Phase(name, bulks, total)


@dataclass(frozen=True)
class Read:
    """A request other than a plain search."""

    kind: Kind
    body: Any
    pages: int = MAX_PAGES
    search_type: str | None = None
    routing: str | None = None
    routing_is_implied: bool = False  # By the query, for an engine with `index.routing_field`.
    index: str | None = None  # In place of all the workload's indices.


Shape = Callable[[Random], Json | Read]
Check = Callable[[Json, Json], None]  # Given Trawl's result and the peer's; raises Mismatch.


@dataclass(frozen=True)
class Alone:
    """A shape that the peer has nothing like. It gets a time but no ratio."""

    shape: Shape

    def __call__(self, random: Random) -> Json | Read:
        return self.shape(random)


@dataclass(frozen=True)
class Equivalent:
    """A shape that the peer is asked in other words, drawing the same parameters."""

    shape: Shape
    peer_shape: Shape
    check: Check  # Of the aggregation named `by`.

    def __call__(self, random: Random) -> Json | Read:
        return self.shape(random)


@dataclass(frozen=True)
class SteadyLoad:
    bulks: Callable[[int, int], Phase]  # Given the number of documents, and of those in a bulk.
    shapes: Sequence[str]


@dataclass(frozen=True)
class Workload:
    name: str
    properties: Json
    phases: Callable[[float], list[Phase]]  # Given the scale.
    shapes: Mapping[str, Shape]
    shards: int = 1
    rules: Rules = field(default_factory=Rules)
    unique_field: str | None = None  # Orders hits for comparison where scores cannot.
    steady_load: SteadyLoad | None = None
    settings: Json = field(default_factory=dict)
    memory_shapes: Sequence[str] = ()  # Those whose lasting use of memory is measured.
    points_per_document: int = 0  # Metric values, where disk is also reported for each.
    peer_heap_gigabytes: int = 0  # Where the peer's default heap is too small.
    pipelines: Json = field(default_factory=dict)  # By id.
    index_count: int = 1  # Several indices each get an equal run of every phase's bulks.
    rests: bool = True  # After loading, for the merges that an engine starts when idle.
    is_cold: bool = False  # The index leaves the page cache before each timed request.

    @property
    def indices(self) -> list[str]:
        if self.index_count == 1:
            return [self.name]
        return [f"{self.name}-{number}" for number in range(self.index_count)]

    @property
    def target(self) -> str:
        return self.name if self.index_count == 1 else f"{self.name}-*"

    @property
    def definition(self) -> Json:
        return {"settings": {"number_of_shards": self.shards, "number_of_replicas": 0,
                             **self.settings},
                "mappings": {"properties": self.properties}}

    def replicated(self, nodes: int) -> "Workload":
        return replace(self, shards=max(self.shards, nodes),
                       settings={**self.settings, "number_of_replicas": 1})

    def probe(self, shape: str, random: Random, for_peer: bool = False) -> Probe:
        draw = self.shapes[shape]
        read = (draw.peer_shape if for_peer and isinstance(draw, Equivalent) else draw)(random)
        if isinstance(read, Read):
            routing = None if read.routing_is_implied and not for_peer else read.routing
            return Probe(read.kind, read.index or self.target, read.body, read.pages, routing,
                         read.search_type)
        return Probe("search", self.target, read)


class Zipf(Generic[T]):
    """Draws early values often and late ones rarely, as real keys occur."""

    def __init__(self, values: Sequence[T], exponent: float = 1.0) -> None:
        self.values = values
        self._weights = list(accumulate((rank + 1) ** -exponent for rank in range(len(values))))

    def many(self, random: Random, count: int) -> list[T]:
        return random.choices(self.values, cum_weights=self._weights, k=count)

    def one(self, random: Random) -> T:
        return self.many(random, 1)[0]


def term(name: str, value: Any) -> Json:
    return {"term": {name: value}}


def match(name: str, text: str, **options: Any) -> Json:
    return {"match": {name: {"query": text, **options}}}


def between(name: str, low: Any, high: Any) -> Json:
    return {"range": {name: {"gte": low, "lt": high}}}


def all_of(*filters: Json) -> Json:
    return {"bool": {"filter": list(filters)}}


def agg(kind: str, name: str, aggs: Json | None = None, **options: Any) -> Json:
    return {kind: {"field": name, **options}, **({"aggs": aggs} if aggs else {})}


def summary(query: Json, **aggs: Json) -> Json:
    return {"size": 0, "query": query, "aggs": aggs}
