"""The three suggesters, beside a search's hits."""

from random import Random

from harness.probe import Json
from harness.scenario.feature import Feature
from harness.scenario.fields import Field, prose, words
from harness.scenario.queries import Queries

SHELVES = ["top", "torn", "low"]


def misspelt(r: Random) -> str:
    word = words(r, 1)[0]
    at = r.randrange(len(word) + 1)
    return word[:at] + r.choice(["", "a", "e", "st"]) + word[at + r.randrange(2):] or word


def entry(r: Random, _: float) -> Json:
    # Only ASCII: OpenSearch counts a completion's edits in bytes.
    text = " ".join(word for word in words(r, 3) if word.isascii()) or "sea"
    return {"input": text, "weight": r.randrange(1, 10**5)}


def spelling(q: Queries) -> Json:
    return {"min_word_length": q.r.randint(2, 4),
            "suggest_mode": q.r.choice(["missing", "popular", "always"]),
            **q.maybe(0.3, max_edits=1), **q.maybe(0.4, prefix_length=q.r.choice([0, 2])),
            **q.maybe(0.3, sort="frequency"), **q.maybe(0.5, max_term_freq=0.5),
            **q.maybe(0.2, min_doc_freq=q.r.choice([0.02, 3])),
            **q.maybe(0.4, string_distance=q.r.choice(
                ["damerau_levenshtein", "levenshtein", "jaro_winkler", "ngram"]))}


def completion(q: Queries) -> Json:
    text = entry(q.r, 0)["input"][:q.r.randint(1, 6)]
    shelf = q.one_of({"context": q.r.choice(SHELVES), "boost": 2},
                     {"context": "to", "prefix": True})
    return q.one_of(
        {"prefix": text, "completion": {"field": "offer", **q.maybe(0.3, skip_duplicates=True)}},
        {"prefix": text, "completion": {"field": "offer", "fuzzy": {}}},
        {"regex": f"[a-k]{q.r.choice('aeio')}", "completion": {"field": "offer"}},
        {"prefix": text, "completion": {"field": "shelved", "contexts": {"shelf": [shelf]}}})


def suggest(q: Queries, _: Json) -> Json:
    return {"suggest": {
        "text": " ".join(misspelt(q.r) for _ in range(q.r.randint(1, 3))),
        "words": {"term": {"field": "spelt", "size": q.r.randint(1, 7), **spelling(q)}},
        "phrases": {"phrase": {
            "field": "spelt", "direct_generator": [{"field": "spelt", **spelling(q)}],
            **q.maybe(0.5, max_errors=2), **q.maybe(0.3, confidence=0),
            **q.maybe(0.3, highlight={"pre_tag": "[", "post_tag": "]"})}},
        "completions": completion(q)}}


FEATURE = Feature(
    fields=[Field("spelt", {"type": "text"}, prose), Field("offer", {"type": "completion"}, entry),
            Field("shelved",
                  {"type": "completion", "contexts": [{"name": "shelf", "type": "category"}]},
                  lambda r, at: {**entry(r, at), "contexts": {"shelf": r.choice(SHELVES)}})],
    options=[suggest])
