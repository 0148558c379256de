"""The text workload's documents, indexed with stemming, n-grams and synonyms."""

from bench.workload import Shape, Workload
from bench.workloads import text

SYNONYMS = ["cpu, processor", "bug, defect, fault", "os, operating system", "dir => directory",
            "lib => library", "app, application, program", "fs, filesystem, file system"]
SETTINGS = {"analysis": {
    "tokenizer": {"trigrams": {"type": "ngram", "min_gram": 3, "max_gram": 3,
                               "token_chars": ["letter", "digit"]}},
    "filter": {"same": {"type": "synonym", "synonyms": SYNONYMS}},
    "analyzer": {"trigrams": {"tokenizer": "trigrams", "filter": ["lowercase"]},
                 "same": {"tokenizer": "standard", "filter": ["lowercase", "same"]}}}}
PROPERTIES = {
    **text.PROPERTIES,
    "body": {"type": "text", "analyzer": "english"},
    "title": {"type": "text", "analyzer": "same",
              "fields": {"grams": {"type": "text", "analyzer": "trigrams"}}},
}

SHAPES: dict[str, Shape] = {
    "stemmed": lambda r: text.body(text.words(r, medium=3)),
    "stemmed_phrase": lambda r: {"query": {"match_phrase": {"body": text.phrase(r)}}},
    "trigrams": lambda r: {"query": {"match": {"title.grams": {
        "query": text.words(r, medium=1), "operator": "and"}}}},
    "synonyms": lambda r: {"query": {"match": {
        "title": f"{r.choice(['cpu', 'bug', 'app', 'lib'])} {text.words(r, medium=1)}"}}},
}

WORKLOAD = Workload("analysis", PROPERTIES, text.phases, SHAPES, settings=SETTINGS)
