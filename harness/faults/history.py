"""What clients asked and were told, and what the copies held in the end."""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

Key = tuple[str, str]  # An index and an id.
# generate: a write whose id the server picks. update: a write on the condition of a stamp.
Kind = Literal["index", "generate", "update", "delete", "get", "search"]
# A refused write must never take effect. An unknown one may, at any time after its start.
Outcome = Literal["acknowledged", "refused", "unknown", "unexpected"]


class Stamp(NamedTuple):
    """Orders the writes to a shard."""

    term: int
    seq_no: int


def stamp_of(reply: Any) -> Stamp:
    return Stamp(reply["_primary_term"], reply["_seq_no"])


@dataclass
class Operation:
    kind: Kind
    index: str
    id: str = ""
    token: str | None = None  # Unique to a write, and in its source. Of a get: the one it saw.
    condition: Stamp | None = None
    start: float = 0
    end: float = 0
    outcome: Outcome = "unknown"
    stamp: Stamp | None = None  # That a write was given, or a get saw.
    node: str = ""
    error: str = ""

    @property
    def key(self) -> Key:
        return self.index, self.id

    @property
    def writes(self) -> bool:
        return self.kind not in ("get", "search")


@dataclass(frozen=True)
class Document:
    stamp: Stamp
    version: int
    source: dict[str, Any]


@dataclass
class Copy:
    index: str
    shard: int
    node: str
    documents: list[tuple[str, Document]]  # With their ids, which a broken copy may repeat.
    field_counts: dict[str, int] = field(default_factory=dict)  # By searching for each field.
