"""BM25 in float32, with each shard's own statistics, and the frequency of a phrase."""

import heapq
import math
from collections import defaultdict

from harness.model.documents import Document
from harness.model.values import f32

K1, B = f32(1.2), 0.75
Scores = dict[Document, float]


def stored_length(length: int) -> int:
    """A length is kept in one byte: past 24, only the top four bits of the rest survive."""
    dropped = max(0, (length - 24).bit_length() - 4) if length > 24 else 0
    return ((length - 24) >> dropped << dropped) + 24


def phrase_frequency(positions: list[list[int]], slop: int) -> float:
    """`positions` has each word's. With slop, the words must be distinct."""
    starts = [[position - offset for position in word] for offset, word in enumerate(positions)]
    if not slop or len(starts) == 1:
        return len(set(starts[0]).intersection(*starts[1:]))
    # Keep moving the hindmost word forward; each time it passes another, a candidate ends.
    queue = sorted((word[0], number, 0) for number, word in enumerate(starts))
    front, frequency = queue[-1][0], 0.0
    while True:
        _, number, at = heapq.heappop(queue)
        word = starts[number]
        while at + 1 < len(word) and word[at + 1] <= queue[0][0]:
            at += 1
        if (spread := front - word[at]) <= slop:
            frequency = f32(frequency + f32(1 / (1 + spread)))
        if at + 1 == len(word):
            return frequency
        front = max(front, word[at + 1])
        heapq.heappush(queue, (word[at + 1], number, at + 1))


def bm25(documents: list[Document], field: str, terms: list[str], boost: float, slop: int,
         has_lengths: bool) -> Scores:
    """Scores one term, or several as a phrase."""
    shards = defaultdict(list)
    for document in documents:
        if document.lengths.get(field):
            shards[document.shard].append(document)
    scores = {}
    for shard in shards.values():
        holders = [[d for d in shard if term in d.positions[field]] for term in terms]
        idf = f32(sum(f32(math.log(1 + (len(shard) - len(h) + 0.5) / (len(h) + 0.5)))
                      for h in holders))
        weight = f32(f32(f32(boost) * f32(1 + K1)) * idf)
        average = f32(sum(document.lengths[field] for document in shard) / len(shard))
        for document in min(holders, key=len):
            positions = [document.positions[field].get(term, []) for term in terms]
            if all(positions) and (frequency := phrase_frequency(positions, slop)):
                length = stored_length(document.lengths[field]) if has_lengths else 1
                inverse = f32(1 / f32(K1 * f32(1 - B + f32(B * length / average))))
                scores[document] = f32(weight - f32(weight / f32(1 + f32(frequency * inverse))))
    return scores
