"""Searches that return only some of their matches. Each engine is free to choose which, so the
runner checks them against the reference's whole answer."""

from dataclasses import replace

from harness.probe import Probe
from harness.scenario.feature import Feature
from harness.scenario.fields import SERIAL
from harness.scenario.queries import Queries
from harness.scenario.runner import RESULT_WINDOW
from harness.scenario.shrink import without


def sliced(q: Queries, probe: Probe) -> Probe:
    """The runner fills in each `id`."""
    body = {**without(probe.body, "aggs", "from", "track_total_hits"),
            "slice": {"max": q.r.choice([2, 3, 7]), **q.maybe(0.3, field=SERIAL)}}
    if q.r.random() < 0.3:
        # One page, and no sort, to which a point in time would add a key.
        whole = {**without(body, "sort"), "size": RESULT_WINDOW}
        return Probe("point_in_time", probe.index, whole, pages=1)
    return Probe("scroll", probe.index, {**body, "size": 1 + len(q.sources) // 8})


def terminated(q: Queries, probe: Probe) -> Probe:
    return replace(probe, body={**without(probe.body, "aggs"),
                                "terminate_after": q.r.choice([1, 4, 30, 1100])})


FEATURE = Feature(variants=[sliced, terminated], references=("opensearch", "model"))
