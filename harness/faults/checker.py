"""Judges a history and the final copies by the cluster's guarantees.

A get may show a write that is later undone, and a write that is retried through a failover may be
applied twice before its reply. Neither is a violation.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from math import inf
from typing import NamedTuple

from harness.faults.history import Copy, Key, Operation


class Violation(NamedTuple):
    rule: str
    evidence: str


def violation(rule: str, *evidence: object) -> Violation:
    return Violation(rule, "\n".join(map(str, evidence)))


class Register:
    """The writes to one id."""

    def __init__(self, writes: Sequence[Operation]) -> None:
        self.writes = writes
        self.by_token = {write.token: write for write in writes if write.token}
        self.acknowledged = sorted((write for write in writes if write.outcome == "acknowledged"),
                                   key=lambda write: write.stamp or ())

    def check_writes(self) -> Iterator[Violation]:
        for at, write in enumerate(self.acknowledged):
            for before in self.acknowledged[:at]:
                assert before.stamp and write.stamp
                if write.condition and write.condition == before.condition:
                    yield violation("two conditional updates won", before, write)
                elif write.condition and write.condition < before.stamp:
                    yield violation("a conditional update overwrote a later write", before, write)
                elif write.end < before.start or write.stamp.seq_no <= before.stamp.seq_no:
                    yield violation("acknowledged writes are out of order", before, write)

    def may_be_deleted_after(self, write: Operation, read: Operation) -> bool:
        return any(other.kind == "delete" and other.start < read.end
                   and (other.outcome == "unknown"
                        or (other.stamp or ()) > (write.stamp or ()))
                   for other in self.writes)

    def check_read(self, read: Operation, rule: str) -> Iterator[Violation]:
        """`rule` is the one that a read breaks by missing a write."""
        floor = next((write for write in reversed(self.acknowledged) if write.end < read.start),
                     None)
        if not read.stamp:
            if floor and floor.kind != "delete" and not self.may_be_deleted_after(floor, read):
                yield violation(rule, floor, read)
            return
        seen = self.by_token.get(read.token or "")
        if not seen or seen.start > read.end or (seen.stamp and seen.stamp < read.stamp):
            yield violation("a document came from no write", seen, read)
        elif seen.outcome == "refused":
            yield violation("a refused write took effect", seen, read)
        elif floor and floor.stamp and (read.stamp < floor.stamp
                                        or read.stamp.seq_no < floor.stamp.seq_no):
            yield violation("a deleted document returned" if floor.kind == "delete" else rule,
                            floor, read)
        elif seen.condition and read.start == inf:  # It has lasted, so it won.
            for other in self.acknowledged:
                if other is not seen and seen.condition < (other.stamp or ()) < read.stamp:
                    yield violation("a conditional update overwrote a later write", other, seen)


def check_copies(copies: Iterable[Copy]) -> Iterator[Violation]:
    firsts: dict[tuple[str, int], Copy] = {}
    for copy in copies:
        place = f"[{copy.index}][{copy.shard}] on {copy.node}"
        first = firsts.setdefault((copy.index, copy.shard), copy)
        ours, theirs = dict(copy.documents), dict(first.documents)
        if len(ours) < len(copy.documents):
            ids = Counter(name for name, _ in copy.documents)
            yield violation("a copy holds an id twice", place, ids.most_common(3))
        differing = sorted(name for name in ours | theirs if ours.get(name) != theirs.get(name))
        if differing:
            name = differing[0]
            yield violation("copies differ", f"{place} and {first.node}: {len(differing)} ids",
                            name, ours.get(name), theirs.get(name))
        held = Counter(name for _, document in copy.documents for name in document.source)
        if wrong := {name: (held[name], found) for name, found in copy.field_counts.items()
                     if found != held[name]}:
            yield violation("a field is not searchable", place, f"held and found: {wrong}")


def final_reads(copies: Iterable[Copy]) -> dict[Key, Operation]:
    return {(copy.index, name): Operation("get", copy.index, name, document.source.get("token"),
                                          start=inf, end=inf, outcome="acknowledged",
                                          stamp=document.stamp, node=copy.node)
            for copy in copies for name, document in copy.documents}


def check(history: Sequence[Operation], copies: Sequence[Copy]) -> list[Violation]:
    found = [violation("a reply was unexpected", operation)
             for operation in history if operation.outcome == "unexpected"]
    found += check_copies(copies)
    final = final_reads(copies)
    keys_by_token: dict[str | None, list[Key]] = defaultdict(list)
    for key, read in final.items():
        keys_by_token[read.token].append(key)

    writes: dict[Key, list[Operation]] = defaultdict(list)
    for write in (operation for operation in history if operation.writes):
        keys = {write.key} if write.id else set()
        if write.kind == "generate":
            keys.update(keys_by_token[write.token])
            if len(keys_by_token[write.token]) > 1:
                found.append(violation("a generated id is doubled", write, keys))
        for key in keys:
            writes[key].append(write)

    registers = {key: Register(writes[key]) for key in {*writes, *final}}
    for key, register in registers.items():
        found += register.check_writes()
        absent = Operation("get", *key, start=inf, end=inf, outcome="acknowledged")
        found += register.check_read(final.get(key, absent), "an acknowledged write is lost")
    for read in history:
        if read.kind == "get" and read.outcome == "acknowledged":
            found += registers.get(read.key, Register([])).check_read(
                read, "a get went behind an acknowledged write")
    return found
