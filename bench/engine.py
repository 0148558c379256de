"""A server or cluster under measurement, seen only through HTTP, /proc and its data folder."""

import os
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack
from pathlib import Path

from harness import Client, Response, Server
from harness.cluster import Cluster
from harness.etcd import free_port
from harness.probe import Json, Probe

Answers = list[tuple[Probe, list[Response]]]

QUIET_SECONDS = 0.5
IDLE_SECONDS = 5.5  # Trawl merges further once a shard has had no write for five.
QUIET_CPU_SHARE = 0.05
SETTLE_LIMIT_SECONDS = 600
SAMPLE_SECONDS = 0.01


def process_cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def process_memory(pid: int, kind: str) -> int:
    """`kind` is a line of /proc/PID/status, such as VmRSS."""
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition(f"\n{kind}:")[2].split()[0]) * 1024


def peak_memory(pids: list[int], work: Callable[[], object]) -> int:
    """The most anonymous memory that the processes held during the work."""
    peak = 0
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(work)
        while not peak or wait([running], SAMPLE_SECONDS).not_done:
            peak = max(peak, sum(process_memory(pid, "RssAnon") for pid in pids))
    running.result()
    return peak


class Engine(ABC):
    """Requests go to its first node. What it uses is summed over all its processes."""

    name: str
    warm_up_share = 1.0  # Of the warm-up that a JIT compiler needs.
    is_peer = False
    client: Client
    pids: list[int]

    def __init__(self, folder: Path, nodes: int = 1) -> None:
        self.folder, self.nodes = folder, nodes
        self.data = folder / "data"

    @abstractmethod
    def start(self) -> None:
        """Returns when the server answers."""

    @abstractmethod
    def stop(self) -> None:
        """Also cleans up after a start that failed."""

    def use_heap(self, gigabytes: int) -> None:
        """Restarts an engine that runs with another size of heap. 0 is its default."""

    def adapt(self, definition: Json) -> Json:
        """What makes this engine treat an index as Elasticsearch would treat `definition`."""
        return definition

    def check_answers(self, answers: Answers) -> None:
        """Asks again, more carefully, where this engine's quick answers are known to be unsound."""

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.client.port}"

    @property
    def transport_port(self) -> int:
        node = next(iter(self.client.get("/_nodes/_local/transport")["nodes"].values()))
        return int(node["transport"]["publish_address"].rpartition(":")[2])

    def create(self, index: str, definition: Json) -> None:
        """Returns once every copy has started."""
        self.client.put(f"/{index}", self.adapt(definition), wait_for_active_shards="all")

    def cpu_seconds(self) -> float:
        return sum(map(process_cpu_seconds, self.pids))

    def memory_bytes(self, kind: str) -> int:
        return sum(process_memory(pid, kind) for pid in self.pids)

    def heap_bytes(self) -> int:
        """A JVM's resident size does not follow its use, so its count of field data is added."""
        stats = self.client.get("/_stats/fielddata")["_all"]["total"]
        return self.memory_bytes("RssAnon") + int(stats["fielddata"]["memory_size_in_bytes"])

    def disk_bytes(self) -> int:
        return sum(path.stat().st_size for path in self.data.rglob("*") if path.is_file())

    def bytes_read(self) -> int:
        """From the disk itself, past the page cache."""
        return sum(int(Path(f"/proc/{pid}/io").read_text().partition("read_bytes:")[2].split()[0])
                   for pid in self.pids)

    def index_folders(self, index: str) -> list[Path]:
        uuid = self.client.get(f"/{index}/_settings")[index]["settings"]["index"]["uuid"]
        return list(self.data.glob(f"**/indices/{uuid}"))

    def wait_until_quiet(self) -> None:
        """Waits out merges, compilation and any other background work."""
        deadline = time.monotonic() + SETTLE_LIMIT_SECONDS
        while time.monotonic() < deadline:
            before = self.cpu_seconds()
            time.sleep(QUIET_SECONDS)
            if self.cpu_seconds() - before <= QUIET_SECONDS * QUIET_CPU_SHARE:
                return
        raise SystemExit(f"{self.name} is still busy after {SETTLE_LIMIT_SECONDS} s without load")

    def settle(self, index: str, rest: bool = True) -> None:
        time.sleep(IDLE_SECONDS if rest else 0)
        # A flush can start merges, whose inputs stay on disk until the next one.
        for _ in range(2):
            self.client.post(f"/{index}/_flush")
            self.client.post(f"/{index}/_refresh")
            self.wait_until_quiet()


class Trawl(Engine):
    name = "Trawl"
    warm_up_share = 0.1

    def __init__(self, folder: Path, serves_clusters: bool = False) -> None:
        super().__init__(folder)
        folder.mkdir(parents=True, exist_ok=True)
        settings = {"transport.port": free_port()} if serves_clusters else {}
        self._server = Server(data=self.data, settings=settings)

    def start(self) -> None:
        self._server.start()
        self.client, self.pids = self._server.client, [self._server.pid]
        self.client.get("/_cluster/health", wait_for_status="yellow")

    def stop(self) -> None:
        self._server.close()


class TrawlCluster(Engine):
    """Its etcd counts as one of its processes."""

    name, warm_up_share = Trawl.name, Trawl.warm_up_share

    def __init__(self, folder: Path, nodes: int) -> None:
        super().__init__(folder, nodes)
        self.data.mkdir(parents=True, exist_ok=True)
        self._closing = ExitStack()

    def start(self) -> None:
        cluster = self._closing.enter_context(Cluster(0))
        for _ in range(self.nodes):
            node = cluster.add(start=False)
            node.data = self.data / node.name
            node.start()
        cluster.wait_for_green()
        self.client = cluster.client
        self.pids = [node.pid for node in cluster]
        self.pids += [member.process.pid for member in cluster.etcd.members if member.process]

    def stop(self) -> None:
        self._closing.close()
