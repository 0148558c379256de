"""Fields with stemming, stacked tokens, a normalizer and a token count."""

from harness.probe import Json
from harness.scenario.feature import Feature
from harness.scenario.fields import Field, prose, title, words
from harness.scenario.queries import Queries

# No synonym graphs: Trawl flattens them at index time, and Elasticsearch does not.
ANALYSIS = {
    "filter": {"starts": {"type": "edge_ngram", "min_gram": 2, "max_gram": 4}},
    "analyzer": {"starts": {"tokenizer": "standard", "filter": ["lowercase", "starts"]}},
    "normalizer": {"loud": {"filter": ["uppercase", "asciifolding"]}},
}


def stemmed(q: Queries) -> Json:
    return {q.r.choice(["match", "match_phrase"]): {"stemmed": " ".join(words(q.r, 2))}}


def started(q: Queries) -> Json:
    return {"match": {"started": words(q.r, 1)[0][:3]}}


def normalized(q: Queries) -> Json:
    word = words(q.r, 1)[0]
    return q.one_of({"term": {"loud": word}}, {"prefix": {"loud": word[:2]}},
                    {"range": {"loud": {"gte": word}}})


def counted(q: Queries) -> Json:
    return {"range": {"counted": {"lte": q.r.randrange(8)}}}


FEATURE = Feature(
    fields=[Field("stemmed", {"type": "text", "analyzer": "english"}, prose, array_share=0.1),
            Field("started", {"type": "text", "analyzer": "starts",
                              "search_analyzer": "standard"}, title),
            Field("loud", {"type": "keyword", "normalizer": "loud"}, lambda r, _: words(r, 1)[0]),
            Field("counted", {"type": "token_count", "analyzer": "standard"}, title)],
    settings=lambda _: {"analysis": ANALYSIS}, queries=[stemmed, started, normalized, counted])
