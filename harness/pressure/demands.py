"""Requests that want much memory. Each knows its right answer, and accepts only that or a 429."""

import gzip
import itertools
import json
import random
from collections.abc import Callable
from typing import Any

from harness import Client, HttpError, Response, ndjson

DOCUMENT_BYTES = 250_000
WIDE_DOCUMENTS, WIDE_VALUES = 4, 4000
USERS, EVENTS_PER_USER = 20_000, 3
SERIAL = b"########"

Demand = Callable[[Client, random.Random], bool]  # False if it was refused.


class WrongAnswer(Exception):
    pass


def expect(actual: Any, expected: Any, what: str) -> None:
    if actual != expected:
        raise WrongAnswer(f"{what} is {str(actual)[:300]}, not {str(expected)[:300]}")


def check_refusal(error: Any) -> None:
    if error["type"] == "circuit_breaking_exception":
        expect(error["bytes_wanted"] > error["bytes_limit"], True, f"the excess in {error}")
    else:
        expect(error["type"], "es_rejected_execution_exception", "the type of a 429")


def accepted(response: Response) -> Any:
    """The JSON of a 200, or None for a well-formed 429."""
    if response.status == 429:
        expect("retry-after" in response.headers, True, "the presence of Retry-After")
        check_refusal(response.json["error"])
        return None
    if response.status != 200:
        raise HttpError("a request under pressure", response)
    return response.json


def search(client: Client, index: str, body: Any) -> Any:
    reply = accepted(client.request("POST", f"/{index}/_search", body))
    if reply:
        expect((reply["_shards"]["failed"], reply["timed_out"]), (0, False), str(reply["_shards"]))
    return reply


class Demands:
    """Sizes follow `limit`: the largest reply and the largest aggregation are larger than it."""

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.documents = limit * 9 // 8 // DOCUMENT_BYTES
        self._letters = random.Random(1).randbytes(1000).hex() * (DOCUMENT_BYTES // 1000)
        self._serials = itertools.count()
        self._written: list[int] = []  # By each bulk since the last check.
        self._bulks = [self._bulk_body(limit // share, with_ids)
                       for share, with_ids in [(200, True), (60, False), (40, True), (9, False)]]

    def text(self, number: int) -> str:
        return f"{number} {self._letters[number:number + DOCUMENT_BYTES]}"

    def load(self, client: Client) -> None:
        keyword, number = {"type": "keyword"}, {"type": "long"}
        client.put("/large", {"settings": {"number_of_shards": 2},
                              "mappings": {"dynamic": False, "properties": {"n": number}}})
        step = max(self.limit // 50 // DOCUMENT_BYTES, 1)
        for first in range(0, self.documents, step):
            numbers = range(first, min(first + step, self.documents))
            client.load("large", {str(n): {"n": n, "text": self.text(n)} for n in numbers}, False)
        client.create("wide", {"tag": keyword, "n": number})
        values = list(range(WIDE_VALUES))
        client.load("wide", [{"tag": [f"t{n:05}" for n in values], "n": values}] * WIDE_DOCUMENTS)
        client.create("events", {"user": keyword, "n": number}, number_of_shards=2)
        for first in range(0, USERS * EVENTS_PER_USER, 10_000):
            client.load("events", {str(n): {"user": f"u{n // EVENTS_PER_USER:05}", "n": n}
                                   for n in range(first, first + 10_000)}, False)
        client.post("/_refresh")
        self._create_flood(client)

    def fetch(self, client: Client, rng: random.Random) -> bool:
        size = self.documents // rng.choice([1, 4, 10, 10, 10, 30, 30, 30])
        first = rng.randrange(self.documents - size + 1)
        filtered = {"_source": ["text"]} if rng.random() < 0.3 else {}
        reply = search(client, "large", {"size": size, "sort": ["n"], **filtered,
                                         "query": {"range": {"n": {"gte": first}}}})
        if reply:
            hits = reply["hits"]["hits"]
            expect([hit["sort"][0] for hit in hits], list(range(first, first + size)), "the order")
            for number, hit in enumerate(hits, first):
                expect(hit["_source"]["text"], self.text(number), f"document {number}")
        return bool(reply)

    def pairs(self, client: Client, rng: random.Random) -> bool:
        """Every value of a document, under each of its tags."""
        size = rng.choice([20, 100, 400, 1500, WIDE_VALUES])
        children = {"count": {"cardinality": {"field": "n", "precision_threshold": 40_000}},
                    "ends": {"percentiles": {"field": "n", "percents": [0, 100]}}}
        reply = search(client, "wide", {"size": 0, "aggs": {
            "tags": {"terms": {"field": "tag", "size": size}, "aggs": children}}})
        if reply:
            expect(reply["aggregations"]["tags"]["buckets"],
                   [{"key": f"t{n:05}", "doc_count": WIDE_DOCUMENTS,
                     "count": {"value": WIDE_VALUES},
                     "ends": {"values": {"0.0": 0, "100.0": WIDE_VALUES - 1}}}
                    for n in range(size)], "the list of tags")
        return bool(reply)

    def buckets(self, client: Client, rng: random.Random) -> bool:
        """Many users, each with many sums, of which a filter shows one."""
        sums = rng.choice([1, 1, 10, 40, 1000])
        children = {f"s{n}": {"sum": {"field": "n"}} for n in range(sums)}
        terms = {"field": "user", "size": USERS, "order": {"_key": "asc"}}
        body = {"size": 0, "aggs": {"u": {"terms": terms, "aggs": children}}}
        response = client.request("POST", "/events/_search", body,
                                  filter_path=f"aggregations.u.buckets.s{sums - 1}")
        if reply := accepted(response):
            expect([bucket[f"s{sums - 1}"]["value"]
                    for bucket in reply["aggregations"]["u"]["buckets"]],
                   [sum(range(n * EVENTS_PER_USER, (n + 1) * EVENTS_PER_USER))
                    for n in range(USERS)], "the list of sums")
        return bool(reply)

    def tokens(self, client: Client, rng: random.Random) -> bool:
        """A small gzipped body that inflates to many JSON values."""
        zeros = b"0," * (self.limit // rng.choice([1000, 200, 20]))
        script = b'{"source":"params.z.size()","params":{"z":[%s0]}}' % zeros
        body = b'{"size":1,"_source":false,"script_fields":{"z":{"script":%s}}}' % script
        reply = accepted(client.request("POST", "/wide/_search", gzip.compress(body, 1),
                                        headers={"Content-Encoding": "gzip"}))
        if reply:
            expect(reply["hits"]["hits"][0]["fields"]["z"], [len(zeros) // 2 + 1], "the length")
        return bool(reply)

    def bulk(self, client: Client, rng: random.Random) -> bool:
        body, count = rng.choice(self._bulks)
        body = body.replace(SERIAL, b"%08d" % next(self._serials))
        reply = accepted(client.request("POST", "/flood/_bulk", body))
        if not reply:
            return False
        expect(len(reply["items"]), count, "the number of items")
        failed = [item["index"] for item in reply["items"] if item["index"]["status"] != 201]
        for item in failed:
            expect(item["status"], 429, json.dumps(item))
            check_refusal(item["error"])
        self._written.append(count - len(failed))
        return not failed

    def small(self, client: Client, rng: random.Random) -> bool:
        user = rng.randrange(USERS)
        reply = search(client, "events", {"query": {"term": {"user": f"u{user:05}"}}})
        if reply:
            expect(sorted(hit["_source"]["n"] for hit in reply["hits"]["hits"]),
                   list(range(user * EVENTS_PER_USER, (user + 1) * EVENTS_PER_USER)), "the hits")
        return bool(reply)

    def check_writes(self, client: Client) -> int:
        """With no bulk running: just the acknowledged documents are there. Then starts afresh."""
        written = sum(self._written)
        client.post("/flood/_refresh")
        expect(client.count("flood"), written, "the number of documents written")
        self._written.clear()
        client.delete("/flood")
        self._create_flood(client)
        return written

    @staticmethod
    def _create_flood(client: Client) -> None:
        client.create("flood", {"message": {"type": "text"}, "n": {"type": "long"}},
                      number_of_shards=3, refresh_interval="30s")

    @staticmethod
    def _bulk_body(size: int, with_ids: bool) -> tuple[bytes, int]:
        rng, lines = random.Random(size), list[Any]()
        count = size // 330
        for number in range(count):
            lines += [{"index": {"_id": f"{SERIAL.decode()}-{number}"} if with_ids else {}},
                      {"message": rng.randbytes(120).hex(" ", 3), "n": rng.randrange(1 << 40)}]
        return ndjson(lines), count
