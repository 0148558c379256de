"""Writers and readers that record all that they ask and are told."""

import itertools
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from random import Random
from typing import Any

from harness.client import Client, ndjson
from harness.cluster import Cluster
from harness.faults.history import Kind, Operation, stamp_of
from harness.waiting import until

PAUSE_SECONDS = 0.04
# A few ids are fought over at a time. They move on, since an id with a delete of unknown outcome
# may be absent ever after, and so proves little.
HOT_IDS, OPERATIONS_PER_ID = 6, 20
FIELDS_MAX, OPERATIONS_PER_FIELD = 300, 250
REFUSALS = {"version_conflict_engine_exception", "circuit_breaking_exception"}


def settle(operation: Operation, status: int, reply: Any) -> None:
    """Records the reply to a request, or to one item of a bulk."""
    if "error" in reply:
        kind = reply["error"]["type"]
        operation.error = f"{status} {kind}: {reply['error']['reason']}"
        operation.outcome = ("unknown" if status >= 500 else
                             "refused" if kind in REFUSALS else "unexpected")
        return
    operation.outcome = "acknowledged"
    if operation.kind == "search":
        ids = [hit["_id"] for hit in reply["hits"]["hits"]]
        if len(set(ids)) < len(ids):
            operation.outcome, operation.error = "unexpected", f"hits are repeated: {ids}"
    elif operation.writes or reply["found"]:
        operation.id, operation.stamp = reply["_id"], stamp_of(reply)
        if not operation.writes:
            operation.token = reply["_source"]["token"]


class Worker:
    """Sends each request to any node, whether it is up or not."""

    def __init__(self, load: "Load", name: str, timeout: float) -> None:
        self.load, self.name, self.random = load, name, Random(f"{load.seed}-{name}")
        self.clients = {node.name: Client(node.port, timeout) for node in load.cluster}
        self.tokens = (f"{load.prefix}{name}-{number}" for number in itertools.count())

    def run(self, steps: Sequence[Callable[["Worker"], None]]) -> None:
        while not self.load.stopping.wait(self.random.uniform(0, 2 * self.load.pause)):
            self.random.choice(steps)(self)
        for client in self.clients.values():
            client.close()

    def send(self, operations: Sequence[Operation], method: str, path: str, body: Any = None,
             **params: Any) -> None:
        node, start = self.random.choice(list(self.clients)), time.monotonic()
        try:
            response = self.clients[node].request(method, path, body, **params)
        except ConnectionRefusedError:
            return
        except OSError as error:
            for operation in operations:
                operation.error = type(error).__name__
        else:
            reply = response.json
            items = [next(iter(item.values())) for item in reply.get("items", ())]
            for operation, item in zip(operations, items or [reply] * len(operations), strict=True):
                settle(operation, item.get("status", response.status), item)
        for operation in operations:
            operation.node, operation.start, operation.end = node, start, time.monotonic()
        self.load.history.extend(operations)

    def draw(self, kind: Kind) -> Operation:
        operation = Operation(kind, self.random.choice(self.load.indices))
        if kind in ("index", "generate"):
            operation.token = next(self.tokens)
        if kind == "index" and self.random.random() < 0.3:
            operation.id = f"once-{operation.token}"
        elif kind not in ("generate", "search"):
            first = len(self.load.history) // OPERATIONS_PER_ID // len(self.load.indices)
            operation.id = f"{self.load.prefix}hot-{first + self.random.randrange(HOT_IDS)}"
        return operation

    def draw_write(self) -> Operation:
        kinds: Sequence[Kind] = ("index", "index", "index", "generate", "generate", "delete")
        return self.draw(self.random.choice(kinds))

    def source(self, write: Operation) -> dict[str, Any]:
        return {"token": write.token, self.load.newest_field(): self.random.randrange(1000)}

    def write(self) -> None:
        write = self.draw_write()
        method = {"index": "PUT", "generate": "POST", "delete": "DELETE"}[write.kind]
        self.send([write], method, f"/{write.index}/_doc/{write.id}".rstrip("/"),
                  self.source(write) if write.token else None)

    def bulk(self) -> None:
        writes = [self.draw_write() for _ in range(self.random.randint(2, 10))]
        lines: list[Any] = []
        for write in writes:
            target = {"_index": write.index, **({"_id": write.id} if write.id else {})}
            lines.append({"index" if write.token else "delete": target})
            if write.token:
                lines.append(self.source(write))
        self.send(writes, "POST", "/_bulk", ndjson(lines))

    def fetch(self, read: Operation) -> Operation:
        self.send([read], "GET", f"/{read.index}/_doc/{read.id}")
        return read

    def update(self) -> None:
        read = self.fetch(self.draw("get"))
        if not read.stamp:
            return
        time.sleep(self.random.uniform(0, PAUSE_SECONDS))  # For another to read the same stamp.
        write = Operation("update", read.index, read.id, next(self.tokens), read.stamp)
        source = self.source(write)
        method, route, body = self.random.choice([("PUT", "_doc", source),
                                                  ("POST", "_update", {"doc": source})])
        self.send([write], method, f"/{write.index}/{route}/{write.id}", body,
                  if_primary_term=read.stamp.term, if_seq_no=read.stamp.seq_no)
        if "document_missing_exception" in write.error:
            write.outcome = "refused"

    def get(self) -> None:
        self.fetch(self.draw("get"))

    def get_latest(self) -> None:
        """The write that is likeliest to be missed."""
        for write in reversed(self.load.history[-50:]):
            if write.writes and write.outcome == "acknowledged":
                self.fetch(Operation("get", write.index, write.id))
                return

    def search(self) -> None:
        read = self.draw("search")
        self.send([read], "POST", f"/{read.index}/_search",
                  {"query": {"exists": {"field": self.load.newest_field()}}},
                  allow_partial_search_results=False)


class Load:
    """Runs for as long as it is entered. Impatient workers keep requests coming during a fault,
    and patient ones learn how theirs ended. `prefix` starts each token and each contested id."""

    def __init__(self, cluster: Cluster, indices: Sequence[str], seed: int = 0,
                 timeouts: Sequence[float] = (0.5, 1, 20), pause: float = PAUSE_SECONDS,
                 prefix: str = "") -> None:
        self.cluster, self.indices, self.seed, self.timeouts = cluster, indices, seed, timeouts
        self.pause, self.prefix = pause, prefix
        self.history: list[Operation] = []
        self.stopping = threading.Event()
        self._pool = ThreadPoolExecutor(3 * len(timeouts))
        self._workers: list[Future[None]] = []

    def __enter__(self) -> "Load":
        roles: dict[str, list[Callable[[Worker], None]]] = {
            "writer": [Worker.write, Worker.write, Worker.bulk, Worker.update],
            "updater": [Worker.update, Worker.update, Worker.write],
            "reader": [Worker.get, Worker.get_latest, Worker.get_latest, Worker.search]}
        self._workers = [self._pool.submit(Worker(self, f"{role}{number}", timeout).run, steps)
                         for role, steps in roles.items()
                         for number, timeout in enumerate(self.timeouts)]
        return self

    def __exit__(self, *exception: object) -> None:
        self.stopping.set()
        self._pool.shutdown()
        for worker in self._workers:
            worker.result()

    @property
    def fields(self) -> list[str]:
        return [f"field{number}" for number in range(self._newest_field_number() + 1)]

    def newest_field(self) -> str:
        return f"field{self._newest_field_number()}"

    def wait_for_writes(self, count: int) -> None:
        """Until that many, begun from now on, are acknowledged."""
        first, now = len(self.history), time.monotonic()
        until(lambda: sum(write.writes and write.outcome == "acknowledged" and write.start > now
                          for write in self.history[first:]) >= count)

    def _newest_field_number(self) -> int:
        return min(len(self.history) // OPERATIONS_PER_FIELD, FIELDS_MAX)
