"""What a results page shows of each hit: highlights, chosen fields and long pages."""

import json
import re
from dataclasses import replace
from random import Random

from bench.workload import Phase, Shape, match
from bench.workloads import text
from harness.probe import Json

PROPERTIES = {**text.PROPERTIES,
              "body": {"type": "text", "fields": {
                  "vectors": {"type": "text", "term_vector": "with_positions_offsets"}}},
              "path": {"type": "keyword", "store": True}}
# Java cuts sentences erratically at a period that markup follows, so those periods are taken out.
STRAY_PERIOD = re.compile(rb'\.(?! ?[A-Za-z0-9]|")')
# OpenSearch trims a value that is highlighted whole and Elasticsearch does not, so none is padded.
BODY = re.compile(rb'"body": ("[^"\\]*(?:\\.[^"\\]*)*")')


def tidied(bulk: bytes) -> bytes:
    return BODY.sub(unpadded, STRAY_PERIOD.sub(b"", bulk))


def unpadded(found: re.Match[bytes]) -> bytes:
    return b'"body": ' + json.dumps(json.loads(found[1]).strip(), ensure_ascii=False).encode()


def phases(scale: float) -> list[Phase]:
    return [replace(each, bulks=[tidied(bulk) for bulk in each.bulks])
            for each in text.phases(scale)]


def highlighted(query: Json, field: str = "body", **options: object) -> Json:
    # With `require_field_match`, Elasticsearch and OpenSearch mark phrases and rank fragments
    # differently. They also cut a long sentence at different places.
    return {"query": query, "_source": ["title"], "highlight": {
        "require_field_match": False, "fragment_size": 0, "fields": {field: options}}}


def two_words(r: Random, field: str = "body") -> Json:
    return match(field, text.words(r, medium=2))


def page(r: Random, **options: object) -> Json:
    return {"query": two_words(r), "size": 100, "_source": False, **options}


def long_page(r: Random, size: int) -> Json:
    """Whole documents, in an order unlike that in which they are stored."""
    return {"query": match("body", text.words(r, common=3)), "size": size}


SHAPES: dict[str, Shape] = {
    "highlight_words": lambda r: highlighted(two_words(r)),
    "highlight_phrase": lambda r: highlighted({"match_phrase": {"body": text.phrase(r, 2)}}),
    "highlight_prefix": lambda r: highlighted({"prefix": {"body": text.words(r, medium=1)[:4]}}),
    "highlight_whole": lambda r: highlighted(two_words(r), number_of_fragments=0),
    "highlight_long": lambda r: highlighted({"bool": {
        "must": two_words(r), "filter": {"range": {"size": {"gte": 5000}}}}}),
    "highlight_plain": lambda r: highlighted(
        two_words(r), type="plain", order="score", fragment_size=150),
    "highlight_fvh": lambda r: highlighted(
        two_words(r, "body.vectors"), "body.vectors", type="fvh", fragment_size=150),
    "fields": lambda r: page(r, fields=["title", "topic", "size", "home*"]),
    "docvalue_fields": lambda r: page(r, docvalue_fields=["topic", "size"]),
    "stored_fields": lambda r: page(r, stored_fields=["path"]),
    "script_fields": lambda r: page(r, script_fields={"kilobytes": {"script": {
        "source": "doc['size'].value / params.unit", "params": {"unit": 1024}}}}),
    "hits_1000": lambda r: long_page(r, 1000),
    "hits_10000": lambda r: long_page(r, 10_000),
}

WORKLOAD = replace(text.WORKLOAD, name="fetch", properties=PROPERTIES, phases=phases, shapes=SHAPES)
