"""The fault test's checker finds each kind of violation, and allows what is allowed."""

from collections import Counter

import pytest

from harness.faults.checker import check
from harness.faults.history import Copy, Document, Operation, Stamp
from harness.faults.injector import KINDS
from harness.faults.load import settle
from harness.faults.trial import check_effort

LOST = "an acknowledged write is lost"
BEHIND = "a get went behind an acknowledged write"
RETURNED = "a deleted document returned"


def op(kind, at, token=None, stamp=None, *, id="x", until=None, outcome="acknowledged", on=None):
    return Operation(kind, "i", id, token, on and Stamp(*on), at, until or at + 0.5, outcome,
                     stamp and Stamp(*stamp))


def unknown(kind, at, token=None, **options):
    return op(kind, at, token, outcome="unknown", **options)


def copy(node="a", version=1, **held):
    return Copy("i", 0, node, [(id, Document(Stamp(*stamp), version, {"token": token}))
                               for id, (token, stamp) in held.items()])


A, B = op("index", 0, "a", (1, 0)), op("index", 1, "b", (1, 1))
DELETE = op("delete", 1, None, (1, 1))
HOLDS_A, HOLDS_B, EMPTY = copy(x=("a", (1, 0))), copy(x=("b", (1, 1))), copy()

CASES = {
    "the last write stays": ([A, B], HOLDS_B, None),
    "a write is missing": ([A], EMPTY, LOST),
    "an older write stays": ([A, B], HOLDS_A, LOST),
    "a later term reused the place of a write": (
        [A, op("index", 1, "b", (1, 5)), unknown("index", 2, "c")], copy(x=("c", (2, 1))), LOST),
    "an unknown write lasts": ([A, unknown("index", 1, "b")], HOLDS_B, None),
    "an unknown write does not": ([A, unknown("index", 1, "b")], HOLDS_A, None),
    "an unknown delete lands late": ([unknown("delete", -5), A], EMPTY, None),
    "an earlier delete excuses nothing": (
        [op("delete", 0, None, (1, 0)), B], EMPTY, LOST),
    "a deleted document stays away": ([A, DELETE], EMPTY, None),
    "a deleted document is back": ([A, DELETE], HOLDS_A, RETURNED),
    "a deleted document is seen": ([A, DELETE, op("get", 2, "a", (1, 0))], EMPTY, RETURNED),
    "a get is stale": ([A, B, op("get", 2, "a", (1, 0))], HOLDS_B, BEHIND),
    "a get finds nothing": ([A, op("get", 1)], HOLDS_A, BEHIND),
    "a later delete excuses no get": ([A, op("get", 1), unknown("delete", 2)], EMPTY, BEHIND),
    "a get overlaps a write": ([A, B, op("get", 1.2, "a", (1, 0))], HOLDS_B, None),
    "a get sees a write that is undone": (
        [A, unknown("index", 1, "b"), op("get", 2, "b", (1, 1))], HOLDS_A, None),
    "a write is applied again": (
        [op("index", 0, "a", (2, 1), until=3), op("get", 1, "a", (1, 0))],
        copy(x=("a", (2, 1))), None),
    "a write is applied again after its reply": (
        [A], copy(x=("a", (2, 1))), "a document came from no write"),
    "nobody wrote it": ([], HOLDS_A, "a document came from no write"),
    "a refused write lasts": (
        [A, op("update", 1, "b", outcome="refused", on=(1, 0))], HOLDS_B,
        "a refused write took effect"),
    "updates follow each other": (
        [A, op("update", 1, "b", (1, 1), on=(1, 0)), op("update", 2, "c", (1, 2), on=(1, 1))],
        copy(x=("c", (1, 2))), None),
    "two updates win": (
        [A, op("update", 1, "b", (1, 1), on=(1, 0)), op("update", 1, "c", (1, 2), on=(1, 0))],
        copy(x=("c", (1, 2))), "two conditional updates won"),
    "an unknown update wins too": (
        [A, op("update", 1, "b", (1, 1), on=(1, 0)), unknown("update", 1, "c", on=(1, 0))],
        copy(x=("c", (1, 2))), "a conditional update overwrote a later write"),
    "a sequence number is given twice": (
        [A, op("index", 1, "b", (2, 0))], copy(x=("b", (2, 0))),
        "acknowledged writes are out of order"),
    "an old term acknowledges late": (
        [op("index", 0, "b", (2, 5)), op("index", 1, "a", (1, 0))], copy(x=("b", (2, 5))),
        "acknowledged writes are out of order"),
    "an unknown generated id lasts": ([unknown("generate", 0, "a", id="")], HOLDS_A, None),
    "a generated id is doubled": (
        [op("generate", 0, "a", (1, 1))], copy(x=("a", (1, 1)), y=("a", (1, 0))),
        "a generated id is doubled"),
    "a reply is no known refusal": (
        [op("get", 0, outcome="unexpected")], EMPTY, "a reply was unexpected"),
}


def rules(history, *copies):
    return {violation.rule for violation in check(history, copies)}


@pytest.mark.parametrize("name", CASES)
def test_histories(name):
    history, final, rule = CASES[name]
    found = rules(history, final)
    assert rule in found if rule else not found


@pytest.mark.parametrize("other", [
    copy("b"), copy("b", x=("a", (2, 0))), copy("b", x=("a", (1, 1))), copy("b", x=("b", (1, 0))),
    copy("b", version=2, x=("a", (1, 0))), copy("b", x=("a", (1, 0)), y=("b", (1, 1)))])
def test_copies_must_agree_in_everything(other):
    assert not rules([A], HOLDS_A, copy("b", x=("a", (1, 0))))
    assert "copies differ" in rules([A], HOLDS_A, other)


def test_a_copy_must_be_sound_in_itself():
    assert rules([A], Copy("i", 0, "a", HOLDS_A.documents * 2)) == {"a copy holds an id twice"}
    assert not rules([A], Copy("i", 0, "a", HOLDS_A.documents, {"token": 1, "other": 0}))
    assert rules([A], Copy("i", 0, "a", HOLDS_A.documents, {"token": 0})) == {
        "a field is not searchable"}


@pytest.mark.parametrize("status, kind, outcome", [
    (503, "unavailable_shards_exception", "unknown"), (500, "exception", "unknown"),
    (409, "version_conflict_engine_exception", "refused"),
    (404, "index_not_found_exception", "unexpected")])
def test_outcomes_of_errors(status, kind, outcome):
    write = Operation("index", "i", "x", "a")
    settle(write, status, {"error": {"type": kind, "reason": ""}})
    assert write.outcome == outcome


def test_a_run_in_which_little_happened_fails():
    faults = Counter(KINDS)
    busy = [op(kind, 0) for kind in ("index", "generate", "update", "delete", "get", "search")] * 99
    assert not list(check_effort(busy, faults))
    assert [found.evidence for found in check_effort(
        [one for one in busy if one.kind != "update"], faults)] == ["update: 0"]
    faults.update({"wipe node": -1, "kill node": 1})
    assert [found.evidence for found in check_effort(busy, faults)] == ["wipe node: 0"]
