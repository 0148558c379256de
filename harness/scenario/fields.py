"""Random mappings, and documents to fill them."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta, timezone
from random import Random
from typing import Any

from harness.probe import Json

WORDS = """the sea net of cod and haul boat deep tide wave salt gull reef kelp hull mast keel dock
seal seam seabed nets 42 café naïve рыба""".split()
WORDS += [consonant + vowel + end for consonant in "bdkl" for vowel in "aio" for end in "nrstx"]
WORD_WEIGHTS = [1 / rank for rank in range(1, len(WORDS) + 1)]
LABELS = ["red", "green", "blue", "Blue", "dark blue", "b", "", "é", "日本", "～", "😀", "10", "9"]
FIRST_DAY = datetime(2023, 10, 1, tzinfo=timezone.utc)  # The span holds three clock changes.
SPAN_SECONDS = 400 * 86400
SERIAL = "serial"  # A unique number in each document, which makes any sort a total order.

# Draws a value; the second argument is the share of the scenario's documents made so far.
Draw = Callable[[Random, float], Any]


@dataclass(frozen=True)
class Field:
    path: str
    mapping: Json
    draw: Draw
    small: bool = False  # A number of modest size, for which sums and histograms make sense.
    density: float = 1.0
    array_share: float = 0.0
    dynamic: bool = False  # Left out of the mapping, for the engine to detect.

    @property
    def type(self) -> str:
        return str(self.mapping["type"])


def words(r: Random, count: int) -> list[str]:
    return r.choices(WORDS, WORD_WEIGHTS, k=count)


def prose(r: Random, _: float) -> str:
    # Past 40 words, the stored length is rounded.
    length = r.randint(30, 150) if r.random() < 0.06 else r.randint(1, 9)
    return "".join((word.title() if r.random() < 0.1 else word) + r.choice([" "] * 8 + [", ", "-"])
                   for word in words(r, length)).rstrip()


def title(r: Random, _: float) -> str:
    return " ".join(words(r, r.randint(1, 4)))


def moment(r: Random, progress: float | None) -> datetime:
    """Near `progress` through the span, as in a log, or anywhere."""
    share = r.random() if progress is None else progress + r.random() / 200
    at = FIRST_DAY + timedelta(milliseconds=int(share * SPAN_SECONDS * 1000))
    return at.replace(minute=0, second=0, microsecond=0) if r.random() < 0.2 else at


def iso(at: datetime) -> str:
    return at.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def any_date(r: Random, _: float) -> str | int:
    at = moment(r, None)
    elsewhere = at.astimezone(timezone(timedelta(minutes=r.choice([-480, 60, 330]))))
    forms: list[str | int] = [iso(at), iso(elsewhere), round(at.timestamp() * 1000)]
    return r.choice(forms)


def address(r: Random, _: float) -> str:
    if r.random() < 0.2:
        return f"2001:db8::{r.randint(1, 300):x}"
    return f"{r.choice([10, 192])}.{r.randrange(3)}.{r.randrange(4)}.{r.randrange(0, 256, 15)}"


def wide_long(r: Random, _: float) -> int:
    edges = [2**63 - 2, -2**63 + 2, 2**53 + 1, 2**53, 0]
    return r.choice(edges) if r.random() < 0.1 else r.randint(-2**62, 2**62) >> r.randrange(56)


def quarters(r: Random, _: float) -> float:
    return r.randint(-200, 400) / 4


KEYWORD = {"type": "keyword"}
TEXT = {"type": "text"}
ALWAYS = [
    Field("body", TEXT, prose),
    Field("title", {**TEXT, "fields": {"raw": {**KEYWORD, "ignore_above": 12}}}, title),
    Field("label", KEYWORD, lambda r, _: r.choice(LABELS)),
    Field("amount", {"type": "integer"}, lambda r, _: r.randint(-50, 200), small=True),
    Field("logged", {"type": "date"}, lambda r, progress: iso(moment(r, progress))),
]
SOMETIMES = [
    Field("simple", {**TEXT, "analyzer": "simple"}, prose),
    Field("spaced", {**TEXT, "analyzer": "whitespace"}, prose),
    Field("whole", {**TEXT, "analyzer": "keyword"}, lambda r, _: words(r, 1)[0]),
    Field("code", KEYWORD, lambda r, _: f"k{r.randrange(2500):04}"),
    Field("batch", KEYWORD, lambda r, progress: f"batch-{int(progress * 6)}"),
    Field("owner.name", {**KEYWORD, "fields": {"words": TEXT}}, title),
    Field("owner.home.floor", {"type": "byte"}, lambda r, _: r.randint(-3, 12), small=True),
    Field("port", {"type": "short"}, lambda r, _: r.choice([22, 80, 80, 80, 443]), small=True),
    Field("step", {"type": "long"}, lambda r, progress: int(progress * 90) * 10, small=True),
    Field("wide", {"type": "long"}, wide_long),
    Field("huge", {"type": "unsigned_long"}, lambda r, _: r.randrange(2**64 - 1) >> r.randrange(3)),
    Field("price", {"type": "double"}, lambda r, _: r.randint(-2000, 30000) / 100, small=True),
    Field("ratio", {"type": "double"}, lambda r, _: r.gauss(0, 1) * 10.0 ** r.randint(-6, 12)),
    Field("weight", {"type": "float"}, lambda r, _: r.randint(1, 3000) / 10, small=True),
    Field("half", {"type": "half_float"}, quarters, small=True),
    Field("scaled", {"type": "scaled_float", "scaling_factor": 100}, quarters, small=True),
    Field("flag", {"type": "boolean"}, lambda r, _: r.random() < 0.7),
    Field("born", {"type": "date"}, any_date),
    Field("precise", {"type": "date_nanos"},
          lambda r, _: f"{iso(moment(r, None))[:-1]}{r.randrange(10**6):06}Z"),
    Field("address", {"type": "ip"}, address),
    Field("auto.count", {"type": "long"}, lambda r, _: r.randrange(40), small=True, dynamic=True),
    Field("auto.share", {"type": "float"}, quarters, small=True, dynamic=True),
    Field("auto.seen", {"type": "date"}, lambda r, _: iso(moment(r, None)), dynamic=True),
    Field("auto_note", TEXT, lambda r, _: "a " + title(r, 0), dynamic=True),
]

FEW_VALUES = {"label", "batch", "owner.home.floor", "port", "step", "flag", "auto.count"}


def place(tree: Json, path: str, value: Any, via: str | None = None) -> None:
    """Sets a dotted path in nested objects, whose children sit under `via` if it is given."""
    *parents, leaf = path.split(".")
    for parent in parents:
        tree = tree.setdefault(parent, {})
        tree = tree.setdefault(via, {}) if via else tree
    tree[leaf] = value


class Schema:
    def __init__(self, r: Random, never_arrays: tuple[str, ...],
                 extra: Sequence[Field] = ()) -> None:
        chosen = ALWAYS + [field for field in SOMETIMES if r.random() < 0.6]
        self.stored = [
            replace(f, density=r.choice([1, 1, 0.9, 0.5, 0.03]),
                    array_share=r.choice([0, 0, 0.02, 0.4]) * (f.type not in never_arrays))
            for f in chosen]
        self.extra = list(extra)
        self.fields = self.stored + [
            Field(f"{field.path}.{name}", mapping, field.draw)
            for field in self.stored for name, mapping in field.mapping.get("fields", {}).items()]

    def properties(self, with_dynamic: bool) -> Json:
        properties: Json = {SERIAL: {"type": "long"}}
        for field in self.stored + self.extra:
            if with_dynamic or not field.dynamic:
                place(properties, field.path, copy.deepcopy(field.mapping), via="properties")
        return properties

    def pick(self, r: Random, accept: Callable[[Field], bool]) -> Field:
        return r.choice([field for field in self.fields if accept(field)])

    def document(self, r: Random, progress: float, complete: bool = False) -> Json:
        source: Json = {}
        for field in self.stored + self.extra:
            if complete or r.random() < field.density:
                count = r.randint(1, 4) if r.random() < field.array_share else 0
                values = [field.draw(r, progress) for _ in range(count or 1)]
                place(source, field.path, values if count else values[0])
            elif r.random() < 0.05:
                place(source, field.path, r.choice([None, [], [None]]))
        return source
