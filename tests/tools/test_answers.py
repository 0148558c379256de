"""The benchmark and the model test are only as good as their comparison of answers."""

import pytest

from harness.answers import Mismatch, Rules, allow_sketch_error, expect_answer
from harness.probe import Probe


def answer(*hits, total=9, **aggregations):
    """A hit is (id, score) or (id, None, sort values)."""
    return {
        "timed_out": False, "_shards": {"failed": 0}, "aggregations": aggregations,
        "hits": {"total": {"value": total, "relation": "eq"}, "max_score": None, "hits": [
            {"_index": "i", "_id": id, "_score": score, **({"sort": sort[0]} if sort else {})}
            for id, score, *sort in hits]},
    }


def agree(actual, expected, ranking=None, **body):
    try:
        expect_answer(Probe("search", "i", {"size": 3, **body}), actual, expected, Rules(),
                      ranking and ranking["hits"]["hits"])
    except Mismatch:
        return False
    return True


@pytest.mark.parametrize("hits, same", [
    ([("a", 3.000001), ("b", 2.0), ("c", 2.0)], True),
    ([("a", 3.0), ("c", 2.0), ("b", 2.0)], True),
    ([("a", 3.0), ("b", 2.0), ("unseen", 2.0)], True),
    ([("unseen", 3.0), ("b", 2.0), ("c", 2.0)], False),
    ([("a", 3.001), ("b", 2.0), ("c", 2.0)], False),
    ([("b", 3.0), ("a", 2.0), ("c", 2.0)], False),
    ([("b", 2.0), ("a", 3.0), ("c", 2.0)], False),
    ([("a", 3.0), ("b", 2.0), ("b", 2.0)], False),
    ([("a", 3.0), ("b", 2.0)], False),
])
def test_only_ties_may_differ(hits, same):
    assert agree(answer(*hits), answer(("a", 3.0), ("b", 2.0), ("c", 2.0))) == same


def test_a_whole_ranking_names_every_hit_that_may_tie():
    page, ranking = answer(("a", 1.0)), answer(("a", 1.0), ("b", 1.0))
    assert agree(answer(("b", 1.0)), page, ranking, size=1)
    assert not agree(answer(("c", 1.0)), page, ranking, size=1)


def test_totals_and_shard_failures_count():
    assert not agree(answer(total=8), answer(total=9))
    assert not agree({**answer(), "_shards": {"failed": 1}}, answer())


@pytest.mark.parametrize("got, wanted, same", [
    (2**63 - 1, None, True), (2**53 + 1, 2**53, False), (0, None, False),
    (1700000000001.0, 1700000000002.0, False), (0.1, 0.10000000149011612, False),
    (1e-12, 2e-12, False),
])
def test_sort_values(got, wanted, same):
    assert agree(answer(("a", None, [got])), answer(("a", None, [wanted])), sort=["n"]) == same


@pytest.mark.parametrize("count, distinct, same", [(7, 1020, True), (7, 1100, False),
                                                   (8, 1000, False)])
def test_only_sketches_may_be_off(count, distinct, same):
    request = {"aggs": {"by": {"terms": {}, "aggs": {"n": {"cardinality": {}}}}}}

    def result(count, distinct):
        return answer(by={"buckets": [{"key": "k", "doc_count": count, "n": {"value": distinct}}]})

    expected = result(7, 1000)
    allow_sketch_error(request, expected["aggregations"])
    assert agree(result(count, distinct), expected) == same


@pytest.mark.parametrize("options, rank, same", [({}, 54.0, True), ({}, 56.0, False),
                                                 ({"hdr": {}}, 50.05, True),
                                                 ({"hdr": {}}, 51.0, False)])
def test_ranks_may_be_off_by_their_methods_error(options, rank, same):
    expected = answer(r={"values": {"7.0": 50.0}})
    allow_sketch_error({"aggs": {"r": {"percentile_ranks": options}}}, expected["aggregations"])
    assert agree(answer(r={"values": {"7.0": rank}}), expected) == same
