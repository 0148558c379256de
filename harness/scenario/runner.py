"""Takes an engine and a reference through a scenario, and reports where they differ."""

import json
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Protocol

from harness.answers import Mismatch, Rules, allow_sketch_error, expect_answer, expect_equal
from harness.client import Client, HttpError, ndjson
from harness.model.documents import shard_of
from harness.probe import Json, Probe, join_pages
from harness.scenario.script import MERGE, Maintain, Scenario, Write
from harness.scenario.shrink import shrink, without

RESULT_WINDOW = 10_000


class Reference(Protocol):
    # Whether a forced merge takes deleted documents out of the term statistics.
    merge_purges: bool

    def create(self, scenario: Scenario) -> None: ...

    def write(self, writes: list[Write]) -> list[int]:
        """The status of each."""

    def maintain(self, indices: str, step: Maintain) -> None: ...

    def expect(self, probe: Probe) -> Json:
        """The answer to a get, mget, count, or a search for all of its hits."""


class Remote:
    """An engine behind a client, in either role."""

    def __init__(self, client: Client, adapt: Callable[[Json], Json] = lambda same: same,
                 merge_purges: bool = True) -> None:
        self.client = client
        self.adapt = adapt
        self.merge_purges = merge_purges

    def create(self, scenario: Scenario) -> None:
        for index in scenario.shards:
            self.client.put(f"/{index}", self.adapt(scenario.definition(index)))

    def write(self, writes: list[Write]) -> list[int]:
        reply = self.client.post("/_bulk", ndjson(line for w in writes for line in w.lines))
        return [item[w.action]["status"] for w, item in zip(writes, reply["items"], strict=True)]

    def maintain(self, indices: str, step: Maintain) -> None:
        self.client.post(f"/{indices}/{step.endpoint}")

    def expect(self, probe: Probe) -> Json:
        answer = join_pages(probe.send(self.client))
        if "aggregations" in answer:
            allow_sketch_error(probe.body, answer["aggregations"], percentiles=False)
        return answer


def expected_page(probe: Probe, everything: Json) -> Json:
    body, ranking = probe.body, everything["hits"]["hits"]
    start = body.get("from", 0)
    size = len(ranking) if probe.walks else body.get("size", 10)
    hits: Json = {"hits": ranking[start:start + size],
                  "max_score": ranking[0]["_score"] if ranking and size else None}
    total, tracked = everything["hits"]["total"]["value"], body.get("track_total_hits", True)
    if tracked is True or (tracked and total <= tracked):
        hits["total"] = {"value": total, "relation": "eq"}
    elif tracked:
        hits["total"] = {"value": tracked, "relation": "gte"}
    return {**everything, "hits": hits}


def names_in(answer: Json) -> list[tuple[str, str]]:
    return [(hit["_index"], hit["_id"]) for hit in answer["hits"]["hits"]]


def narrowed(everything: Json, chosen: Json) -> Json:
    """The whole answer, had only the hits of `chosen` matched."""
    names = set(names_in(chosen))
    hits = [hit for hit in everything["hits"]["hits"] if (hit["_index"], hit["_id"]) in names]
    return {**everything, "hits": {"total": {"value": len(hits)}, "hits": hits}}


def for_every_hit(probe: Probe, *left_out: str) -> Probe:
    return replace(probe, kind="search", body={
        **without(probe.body, "from", *left_out), "track_total_hits": True,
        "size": RESULT_WINDOW if probe.body.get("size", 10) else 0})


def check_slices(subject: Remote, probe: Probe, everything: Json, rules: Rules) -> None:
    found, client = [], subject.client
    # Slices of different points in time need not fit together, as a merge may come between.
    point = client.open_point_in_time(probe.index) if probe.kind == "point_in_time" else None
    for id in range(probe.body["slice"]["max"]):
        one = replace(probe, body={**probe.body, "slice": {**probe.body["slice"], "id": id}})
        actual = join_pages(one.walk_point_in_time(client, point) if point else one.send(client))
        check_page(one, actual, narrowed(everything, actual), rules)
        found += names_in(actual)
    if point:
        client.close_point_in_time(point)
    expect_equal("the hits of all slices", sorted(found), sorted(names_in(everything)))


def check_termination(probe: Probe, taken: Json, everything: Json, shards: dict[str, int]) -> None:
    def by_shard(answer: Json) -> Counter[str]:
        return Counter(f"{index}/{shard_of(id, shards[index])}" for index, id in names_in(answer))

    limit, matches = probe.body["terminate_after"], by_shard(everything)
    expect_equal("hits by shard", dict(by_shard(taken)),
                 {shard: min(count, limit) for shard, count in matches.items()})
    expect_equal("terminated_early", taken.get("terminated_early"),
                 any(count > limit for count in matches.values()))


def check(subject: Remote, reference: Reference, probe: Probe, rules: Rules,
          shards: dict[str, int]) -> None:
    if probe.kind in ("get", "mget", "count"):
        actual = join_pages(probe.send(subject.client))
        return expect_answer(probe, actual, reference.expect(probe), rules)
    everything = reference.expect(for_every_hit(probe, "slice", "terminate_after"))
    if "slice" in probe.body:
        return check_slices(subject, probe, everything, rules)
    if "terminate_after" in probe.body:
        taken = join_pages(for_every_hit(probe).send(subject.client))
        check_termination(probe, taken, everything, shards)
        everything = narrowed(everything, taken)
    check_page(probe, join_pages(probe.send(subject.client)), everything, rules)


def check_page(probe: Probe, actual: Json, everything: Json, rules: Rules) -> None:
    expected = expected_page(probe, everything)
    if probe.body.get("track_total_hits") == everything["hits"]["total"]["value"]:
        # With exactly as many matches as are tracked, both relations are true.
        for answer in (actual, expected):
            answer["hits"].get("total", {}).pop("relation", None)
    expect_answer(probe, actual, expected, rules, everything["hits"]["hits"])


def play(scenario: Scenario, subject: Remote, reference: Reference) -> Iterator[str]:
    """Yields a report for each read that differs, while the indices are still as it found them."""
    rules = Rules()

    def difference(probe: Probe) -> str | None:
        try:
            check(subject, reference, probe, rules, scenario.shards)
        except (Mismatch, HttpError) as error:
            return str(error)
        return None

    subject.create(scenario)
    reference.create(scenario)
    written: set[str] = set()
    for number, step in enumerate(scenario.steps()):
        if isinstance(step, Maintain):
            subject.maintain(scenario.indices, step)
            reference.maintain(scenario.indices, step)
            if step == MERGE and subject.merge_purges and reference.merge_purges:
                rules = Rules()
        elif isinstance(step, list):
            for write, got, wanted in zip(step, subject.write(step), reference.write(step)):
                expect_equal(f"seed {scenario.seed}, the status of {write}", got, wanted)
                if write.id in written:
                    rules = Rules(scores=False)
                written.add(write.id)
        elif first := difference(step):
            smallest = shrink(step, lambda probe: difference(probe) is not None)
            request = json.dumps(smallest.body)
            fields = {f.path: f.mapping for f in scenario.schema.fields if f.path in request}
            yield (f"seed {scenario.seed}, {scenario.documents} documents, {scenario.reads} reads, "
                   f"step {number}, shards {list(scenario.shards.values())}\n"
                   f"  {difference(smallest) or first}\n"
                   f"  {smallest.curl(f'127.0.0.1:{subject.client.port}')}\n"
                   f"  fields: {json.dumps(fields)}")
