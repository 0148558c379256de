"""The rest of what a cluster is used for, on data of a bounded size.

A chore may fail for a fault, but an answer that it gets must be right.
"""

import itertools
import time
from collections import Counter
from concurrent.futures import Future, ThreadPoolExecutor
from random import Random
from threading import Event, Lock
from typing import Any, Self

from harness.client import Client, HttpError
from harness.cluster import Cluster
from harness.faults.checker import Violation, violation
from harness.pressure.demands import WrongAnswer, expect
from harness.streaming import Download

BOOKS, SHELVES, CHURN_IDS, BULK_SIZE = 6000, 50, 10_000, 150
WORKERS, PAUSE_SECONDS, TIMEOUT_SECONDS, KEEP_ALIVE = 4, 0.5, 10, "5s"
FIELDS = {"n": {"type": "long"}, "shelf": {"type": "keyword"}, "text": {"type": "text"}}
SUMS = {"size": 0, "aggs": {"shelves": {
    "terms": {"field": "shelf", "size": SHELVES, "order": {"_key": "asc"}},
    "aggs": {"sum": {"sum": {"field": "n"}}, "count": {"cardinality": {"field": "n"}},
             "spread": {"percentiles": {"field": "n"}}, "best": {"top_hits": {"size": 1}}}}}}
DELAY = {"index.unassigned.node_left.delayed_timeout": "5s"}  # A wiped node never returns.
COPIES: dict[str, Any] = {"number_of_replicas": 1, **DELAY}
WHOLE = {"allow_partial_search_results": False}
# A context or a task goes with its node, and chores get in each other's way.
EXCUSED_STATUSES = {404, 408, 409, 429}


def document(number: int, random: Random) -> dict[str, Any]:
    return {"n": number, "shelf": f"s{number % SHELVES:02}",
            "text": " ".join(f"w{random.randrange(3000)}" for _ in range(30))}


def create_data(cluster: Cluster, repository: str) -> None:
    client, random = cluster.client, Random(0)
    for index, count in (("books", BOOKS), ("churn", CHURN_IDS)):
        client.create(index, FIELDS, number_of_shards=3, **COPIES)
        client.load(index, [document(number, random) for number in range(count)])
    client.put("/_index_template/journal", {
        "index_patterns": ["journal"], "data_stream": {},
        "template": {"settings": COPIES, "mappings": {"properties": FIELDS}}})
    client.put("/_data_stream/journal")
    task = client.post("/churn/_update_by_query", max_docs=1, wait_for_completion=False)["task"]
    client.get(f"/_tasks/{task}", wait_for_completion=True)
    client.put("/.tasks/_settings", DELAY)
    client.put("/_snapshot/shelf", {"type": "fs", "settings": {"location": repository}})


def tidy(client: Client) -> None:
    """Removes what chores have added, or left behind when a fault stopped them."""
    old = client.get("/_data_stream/journal")["data_streams"][0]["indices"][:-1]
    for index in [*client.get("/scratch-*"), *(entry["index_name"] for entry in old)]:
        client.request("DELETE", f"/{index}")
    client.request("DELETE", "/_snapshot/shelf/*")
    client.request("POST", "/.tasks/_delete_by_query", {"query": {"match_all": {}}})


def check_sums(reply: Any) -> None:
    expect([(bucket["sum"]["value"], bucket["count"]["value"])
            for bucket in reply["aggregations"]["shelves"]["buckets"]],
           [(sum(range(shelf, BOOKS, SHELVES)), BOOKS // SHELVES) for shelf in range(SHELVES)],
           "the sums of the shelves")


class Visit:
    """One chore, through one node."""

    def __init__(self, client: Client, random: Random, name: str) -> None:
        self.client, self.random, self.name = client, random, name

    def abandons(self) -> bool:
        return self.random.random() < 0.4

    def some_numbers(self, count: int, limit: int) -> range:
        first = self.random.randrange(limit - count)
        return range(first, first + count)

    @staticmethod
    def within(numbers: range) -> Any:
        return {"range": {"n": {"gte": numbers.start, "lt": numbers.stop}}}

    def bulk(self) -> None:
        lines: list[Any] = []
        for number in self.random.sample(range(CHURN_IDS), BULK_SIZE):
            target, source = {"_id": str(number)}, document(number, self.random)
            script = {"source": "ctx._source.text = params.text", "params": source}
            lines += self.random.choice([
                [{"index": target}, source], [{"delete": target}],
                [{"update": target}, {"doc": source, "doc_as_upsert": True}],
                [{"update": target}, {"script": script, "upsert": source}]])
        self.client.bulk("churn", lines)

    def aggregate(self) -> None:
        check_sums(self.client.search("books", SUMS, **WHOLE))
        self.client.search("churn,journal", {
            **SUMS, "size": 10, "query": {"match": {"text": f"w{self.random.randrange(3000)}"}},
            "highlight": {"fields": {"text": {}}}})

    def scroll(self) -> None:
        numbers = self.some_numbers(300, BOOKS)
        index = "churn" if self.abandons() else "books"
        page = self.client.search(index, {"size": 100, "sort": ["n"],
                                          "query": self.within(numbers)},
                                  scroll=KEEP_ALIVE, **WHOLE)
        if index == "churn":  # Its segments are merged away under the abandoned context.
            return
        seen = []
        while hits := page["hits"]["hits"]:
            seen += [hit["_source"]["n"] for hit in hits]
            page = self.client.post("/_search/scroll",
                                    {"scroll": KEEP_ALIVE, "scroll_id": page["_scroll_id"]})
        expect(seen, list(numbers), "the scroll")
        self.client.delete("/_search/scroll", {"scroll_id": page["_scroll_id"]})

    def point_in_time(self) -> None:
        point = self.client.post("/churn/_pit", keep_alive=KEEP_ALIVE)["id"]
        body = {"pit": {"id": point}, "size": 50, "sort": ["n"], "track_total_hits": True,
                "query": self.within(self.some_numbers(500, CHURN_IDS))}
        first = self.client.post("/_search", body, **WHOLE)["hits"]
        time.sleep(PAUSE_SECONDS)
        expect(self.client.post("/_search", body, **WHOLE)["hits"], first, "the point in time")
        if not self.abandons():
            self.client.close_point_in_time(point)

    def async_search(self) -> None:
        path = "/_async_search/" + self.client.post(
            "/books/_async_search", SUMS, wait_for_completion_timeout="0s", keep_alive=KEEP_ALIVE,
            keep_on_completion=True, **WHOLE)["id"]
        if not self.abandons():
            reply = self.client.get(path, wait_for_completion_timeout="3s")
            if not reply["is_running"]:
                check_sums(reply["response"])
            self.client.delete(path)

    def hang_up(self) -> None:
        with Download(self.client.port, "/books,churn/_search", {**SUMS, "size": 3000}):
            time.sleep(self.random.choice([0, 0.005, 0.05, 0.5]))

    def scratch_index(self) -> None:
        index = f"scratch-{self.name}"
        self.client.create(index, None, **COPIES)
        self.client.bulk(index, [{"index": {}}, {self.name: 1}] * 20, refresh=True)
        self.client.post(f"/{index}/_pit", keep_alive=KEEP_ALIVE)
        self.client.delete(f"/{index}")

    def append(self) -> None:
        now = time.time_ns() // 1_000_000
        self.client.bulk("journal", (
            line for number in range(BULK_SIZE)
            for line in ({"create": {}}, {"@timestamp": now, **document(number, self.random)})))

    def rollover(self) -> None:
        self.client.post("/journal/_rollover", {"conditions": {"max_docs": 10 * BULK_SIZE}})

    def snapshot(self) -> None:
        path = f"/_snapshot/shelf/{self.name}"
        self.client.put(path, {"indices": "churn,journal"}, wait_for_completion=True)
        self.client.delete(path)

    def by_query(self) -> None:
        route = self.random.choice(["_update_by_query", "_delete_by_query"])
        body = {"query": self.within(self.some_numbers(100, CHURN_IDS))}
        if route == "_update_by_query":
            body["script"] = "ctx._source.text = 'w1 w2 w3'"
        self.client.post(f"/churn/{route}", body, conflicts="proceed",
                         slices=self.random.choice([1, 2]), wait_for_completion=not self.abandons())


WEIGHTS = {Visit.bulk: 8, Visit.aggregate: 6, Visit.scroll: 4, Visit.point_in_time: 4,
           Visit.async_search: 4, Visit.hang_up: 3, Visit.append: 4, Visit.by_query: 2,
           Visit.scratch_index: 1, Visit.rollover: 1, Visit.snapshot: 1}


class Chores:
    """Run for as long as they are entered, which may be many times."""

    def __init__(self, cluster: Cluster, seed: int) -> None:
        self.cluster, self.random = cluster, Random(seed)
        self.done, self.failed = Counter[str](), Counter[str]()
        self.violations: list[Violation] = []
        self._serials, self._stopping, self._lock = itertools.count(), Event(), Lock()
        self._workers: list[Future[None]] = []

    def __enter__(self) -> Self:
        self._stopping.clear()
        self._pool = ThreadPoolExecutor(WORKERS)
        self._workers = [self._pool.submit(self._work, Random(self.random.random()))
                         for _ in range(WORKERS)]
        return self

    def __exit__(self, *exception: object) -> None:
        self._stopping.set()
        self._pool.shutdown()
        for worker in self._workers:
            worker.result()

    def _work(self, random: Random) -> None:
        while not self._stopping.wait(random.uniform(0, 2 * PAUSE_SECONDS)):
            chore, = random.choices(list(WEIGHTS), list(WEIGHTS.values()))
            counter = self.failed
            try:
                with Client(random.choice(self.cluster.nodes).port, TIMEOUT_SECONDS) as client:
                    chore(Visit(client, random, f"n{next(self._serials)}"))
                counter = self.done
            except OSError:
                pass
            except HttpError as error:
                if error.response.status < 500 and error.response.status not in EXCUSED_STATUSES:
                    self.violations.append(violation("a reply was unexpected", error))
            except WrongAnswer as error:
                self.violations.append(violation("an answer was wrong", error))
            with self._lock:
                counter[chore.__name__] += 1
