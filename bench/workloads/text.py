"""Real English: sections of the Linux kernel's documentation, and Debian's package summaries."""

import gzip
import json
import re
import subprocess
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import islice
from pathlib import Path
from random import Random

from bench.cache import cached
from bench.workload import Phase, Read, Shape, Workload, agg, match, phase, summary, term
from harness.probe import Json

HEADING = re.compile(r"^(\w.*)\n([=~^*-])\2{3,}\n", re.MULTILINE)
PLAIN_WORD = re.compile(r"(?<= )[a-z]{2,}(?= )")
PLAIN_PHRASE = re.compile(r"(?<= )[a-z]{2,} [a-z]{2,} [a-z]{2,}(?= )")

PROPERTIES = {
    "title": {"type": "text", "fields": {"raw": {"type": "keyword", "ignore_above": 256}}},
    "body": {"type": "text"},
    "topic": {"type": "keyword"},
    "path": {"type": "keyword"},
    "homepage": {"type": "keyword"},
    "size": {"type": "long"},
}


def kernel_documentation() -> Path:
    roots = sorted(Path("/usr/share/doc").glob("linux-doc*/Documentation"))
    if not roots:
        raise SystemExit("This workload needs Debian's linux-doc package.")
    return roots[-1]


def kernel_sections() -> Iterator[Json]:
    root = kernel_documentation()
    for file in sorted(root.rglob("*.rst.gz")):
        path = file.relative_to(root)
        if path.parts[0] == "translations":
            continue
        parts = HEADING.split(gzip.decompress(file.read_bytes()).decode())
        for title, body in zip(parts[1::3], parts[3::3]):
            if body := " ".join(body.split()):
                yield {"title": title, "body": body, "topic": path.parts[0], "path": str(path),
                       "size": len(body)}


def packages() -> Iterator[Json]:
    with subprocess.Popen(["apt-cache", "dumpavail"], stdout=subprocess.PIPE, text=True) as apt:
        listing = apt.communicate()[0]
    if not listing.strip():
        raise SystemExit("apt-cache knows no packages; run apt-get update.")
    for record in listing.strip().split("\n\n"):
        pairs = (line.partition(": ") for line in record.replace("\n ", " ").split("\n"))
        fields = {name: value for name, _, value in pairs}
        document = {"title": fields["Package"], "topic": fields.get("Section"),
                    "body": fields.get("Description") or fields.get("Description-en"),
                    "path": fields.get("Filename"), "homepage": fields.get("Homepage"),
                    "size": int(fields.get("Size", 0))}
        yield {name: value for name, value in document.items() if value is not None}


def phases(scale: float) -> list[Phase]:
    documents = [*kernel_sections(), *packages()]
    Random(1).shuffle(documents)
    operations = (f'{{"index":{{"_id":"{n}"}}}}\n{json.dumps(document, ensure_ascii=False)}\n'
                  for n, document in enumerate(documents[:int(len(documents) * scale)]))
    return [phase("index", operations, size=1000)]


@dataclass(frozen=True)
class Vocabulary:
    words: list[str]  # The most frequent first.
    phrases: list[str]
    topics: list[str]


def read_vocabulary() -> Vocabulary:
    sections = list(kernel_sections())
    counts = Counter(word for s in sections for word in PLAIN_WORD.findall(s["body"]))
    phrases = [m[0] for s in sections for m in islice(PLAIN_PHRASE.finditer(s["body"]), 1, 2)]
    topics = Counter(section["topic"] for section in sections)
    return Vocabulary([word for word, _ in counts.most_common(8000)], phrases,
                      [topic for topic, _ in topics.most_common(15)])


@cache
def vocabulary() -> Vocabulary:
    return cached(read_vocabulary)


def words(r: Random, common: int = 0, medium: int = 0, rare: int = 0) -> str:
    ranked = vocabulary().words
    ranks = [*r.sample(range(60), common), *r.sample(range(60, 1000), medium),
             *r.sample(range(1000, len(ranked)), rare)]
    return " ".join(ranked[rank] for rank in ranks)


def phrase(r: Random, length: int = 3) -> str:
    return " ".join(r.choice(vocabulary().phrases).split()[:length])


def body(text: str, **options: object) -> Json:
    return {"query": match("body", text, **options)}


def multi_match(r: Random, **options: object) -> Json:
    return {"query": {"multi_match": {
        "query": words(r, medium=2), "fields": ["title^3", "body"], **options}}}


SHAPES: dict[str, Shape] = {
    "term_common": lambda r: {"query": term("body", words(r, common=1))},
    "term_rare": lambda r: {"query": term("body", words(r, rare=1))},
    "or_2": lambda r: body(words(r, medium=2)),
    "or_8": lambda r: body(words(r, common=3, medium=3, rare=2)),
    "and_3": lambda r: body(words(r, common=2, medium=1), operator="and"),
    "most_of_5": lambda r: body(words(r, common=2, medium=3), minimum_should_match=3),
    "phrase_2": lambda r: {"query": {"match_phrase": {"body": phrase(r, 2)}}},
    "phrase_3": lambda r: {"query": {"match_phrase": {"body": phrase(r)}}},
    "phrase_slop": lambda r: {"query": {"match_phrase": {"body": {"query": phrase(r), "slop": 2}}}},
    "prefix": lambda r: {"query": {"prefix": {"body": words(r, medium=1)[:3]}}},
    "best_fields": lambda r: multi_match(r, tie_breaker=0.3),
    "most_fields": lambda r: multi_match(r, type="most_fields"),
    "bool": lambda r: {"query": {"bool": {
        "must": match("body", words(r, common=1, medium=1)),
        "should": match("title", words(r, medium=2)),
        "must_not": term("body", words(r, medium=1)),
        "filter": term("topic", r.choice(vocabulary().topics))}}},
    "query_string": lambda r: {"query": {"query_string": {
        "default_field": "body",
        "query": f'"{phrase(r, 2)}" OR (title:{words(r, medium=1)} AND {words(r, common=1)})'}}},
    "constant_exists": lambda r: {"query": {"constant_score": {"filter": {"bool": {"filter": [
        {"exists": {"field": "homepage"}}, match("body", words(r, medium=3))]}}}}},
    "top_100_titles": lambda r: {
        **body(words(r, medium=3)), "size": 100, "_source": ["title", "path"]},
    "count": lambda r: Read("count", body(words(r, common=2, medium=1))),
    "facets": lambda r: summary(match("body", words(r, common=1, medium=1)),
                                by=agg("terms", "topic")),
}

WORKLOAD = Workload("text", PROPERTIES, phases, SHAPES)
