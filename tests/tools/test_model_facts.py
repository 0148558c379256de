"""Ties the model to values that OpenSearch 3.5 gave, with LegacyBM25."""

import pytest

from harness.model.documents import Document, murmur3
from harness.model.scoring import bm25
from harness.model.values import f32


@pytest.mark.parametrize("id, hash", [("1", -126235597), ("42", 767888706), ("hello", -675079799),
                                      ("日本語", 1004281861), ("😀", 1443257913)])
def test_routing_hash(id, hash):
    assert murmur3(id.encode("utf-16-le")) == hash


def test_bm25_to_the_last_bit():
    texts = ["sea" + " x" * (length - 1) for length in (1, 40, 41, 100, 1000)] + ["x x x"]
    documents = [Document("i", 1, str(n), {"t": text}, {"t": {"type": "text"}})
                 for n, text in enumerate(texts)]
    scores = bm25(documents, "t", ["sea"], boost=1, slop=0, has_lengths=True)
    assert list(scores.values()) == [
        f32(score) for score in (0.40669483, 0.3579331, 0.3579331, 0.30536187, 0.091727495)]
