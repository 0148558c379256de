"""The peer: installing it, running it, and making it score and route like Elasticsearch 9.4."""

import os
import pwd
import shutil
import subprocess
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

from bench.cache import cache_folder
from bench.engine import Answers, Engine
from harness import Client, conda
from harness.programs import NoInstaller
from harness.etcd import free_port
from harness.probe import Json

VERSION = "3.5.0"
# With this shortcut, OpenSearch 3.5 gives wrong buckets for some date histograms and ranges.
FILTER_REWRITE = "search.max_aggregation_rewrite_filters"
START_LIMIT_SECONDS = 300
CONFIG = """\
network.host: 127.0.0.1
http.port: 0
node.portsfile: true
script.disable_max_compilations_rate: true
cluster.routing.allocation.disk.threshold_enabled: false
"""


def install() -> Path:
    """The conda environment that holds OpenSearch and its JDK."""
    prefix = Path(os.environ.get("TRAWL_OPENSEARCH") or cache_folder() / f"opensearch-{VERSION}")
    try:
        conda.install(prefix, f"opensearch={VERSION}", "opensearch")
    except NoInstaller as error:
        raise SystemExit(f"{error}, or TRAWL_OPENSEARCH set to a conda environment") from None
    # The package leaves out empty folders, and the server's user may be unable to make them.
    for name in ("plugins", "extensions"):
        (prefix / "libexec/opensearch" / name).mkdir(exist_ok=True)
    return prefix.resolve()


def score_keywords(mapping: Json) -> Json:
    """Elasticsearch scores a keyword term with BM25; OpenSearch does so only when asked."""
    result = dict(mapping)
    if mapping.get("type") == "keyword":
        result["use_similarity"] = True
    for children in ("properties", "fields"):
        if children in mapping:
            result[children] = {k: score_keywords(v) for k, v in mapping[children].items()}
    return result


def without_series_roles(mapping: Json) -> Json:
    return {name: {k: without_series_roles(v) for k, v in value.items()}
            if name == "properties" else value
            for name, value in mapping.items() if not name.startswith("time_series_")}


def compact_plain_index(definition: Json) -> Json:
    """OpenSearch has no time-series mode. The nearest is an index sorted by dimensions and time,
    with its strongest codec and no stored source."""
    settings = dict(definition["settings"])
    del settings["mode"]
    dimensions = settings.pop("routing_path")
    return {
        "settings": {
            **settings,
            "sort.field": [*dimensions, "@timestamp"],
            "sort.order": ["asc"] * len(dimensions) + ["desc"],
            "codec": "best_compression",
            "derived_source.enabled": True,
        },
        "mappings": without_series_roles(definition["mappings"]),
    }


def bounded(request: Any) -> Any:
    """Gives date histograms bounds that exclude nothing. That turns off another shortcut, which can
    add a bucket beyond the query's range."""
    if isinstance(request, list):
        return [bounded(item) for item in request]
    if not isinstance(request, dict):
        return request
    return {key: {"hard_bounds": {"min": 0, "max": 2**42}, **value}
            if key == "date_histogram" else value if key == "composite" else bounded(value)
            for key, value in request.items()}


class OpenSearchClient(Client):
    def open_point_in_time(self, index: str) -> str:
        return str(self.post(f"/{index}/_search/point_in_time", keep_alive="1m")["pit_id"])

    def close_point_in_time(self, point: str) -> None:
        self.delete("/_search/point_in_time", {"pit_id": [point]})


class OpenSearchNode:
    def __init__(self, folder: Path, data: Path, settings: Json) -> None:
        self.folder, self._prefix = folder, install()
        self.process: subprocess.Popen[bytes] | None = None
        # It refuses to run as root.
        self._user = pwd.getpwnam("nobody") if os.getuid() == 0 else None
        self._output, self._ports = folder / "logs/output", folder / "logs/http.ports"
        self._prepare_folder(data, settings)

    def _prepare_folder(self, data: Path, settings: Json) -> None:
        config, logs = self.folder / "config", self.folder / "logs"
        shutil.rmtree(logs, ignore_errors=True)
        shutil.copytree(self._prefix / "libexec/opensearch/config", config, dirs_exist_ok=True)
        settings = {"path.data": data, "path.logs": logs, **settings}
        lines = "".join(f"{name}: {value}\n" for name, value in settings.items())
        (config / "opensearch.yml").write_text(CONFIG + lines)
        options = config / "jvm.options"
        options.write_text(options.read_text().replace("=logs/", f"={logs}/")
                           .replace("HeapDumpPath=data", f"HeapDumpPath={logs}"))
        for folder in (data, logs, self.folder / "tmp"):
            folder.mkdir(parents=True, exist_ok=True)
        if self._user:
            for path in (self.folder, *self.folder.rglob("*"), data, *data.rglob("*")):
                os.chown(path, self._user.pw_uid, self._user.pw_gid, follow_symlinks=False)

    def launch(self, heap_gigabytes: int) -> int:
        """Returns the JVM's process id, since the script execs it."""
        env = {
            **os.environ,
            "OPENSEARCH_JAVA_HOME": str(self._prefix / "lib/jvm"),
            "OPENSEARCH_PATH_CONF": str(self.folder / "config"),
            "OPENSEARCH_TMPDIR": str(self.folder / "tmp"),
        }
        if size := heap_gigabytes:
            options = env.get("OPENSEARCH_JAVA_OPTS", "")
            env["OPENSEARCH_JAVA_OPTS"] = f"-Xms{size}g -Xmx{size}g {options}"
        user = self._user
        self._ports.unlink(missing_ok=True)
        with self._output.open("wb") as log:
            self.process = subprocess.Popen(
                [self._prefix / "libexec/opensearch/bin/opensearch"], env=env, cwd=self.folder,
                stdin=subprocess.DEVNULL, stdout=log, stderr=log,
                user=user.pw_uid if user else None, group=user.pw_gid if user else None,
                extra_groups=[] if user else None)
        return self.process.pid

    def await_port(self) -> int:
        assert self.process, "the node is not running"
        deadline = time.monotonic() + START_LIMIT_SECONDS
        while not self._ports.exists():
            if self.process.poll() is not None or time.monotonic() > deadline:
                raise SystemExit(f"OpenSearch did not start:\n{self._output.read_text()[-4000:]}")
            time.sleep(0.02)
        return int(self._ports.read_text().split()[0].rpartition(":")[2])

    def stop(self) -> None:
        if self.process:
            self.process.terminate()
            self.process.wait()
            self.process = None


def discovery_settings(nodes: int) -> list[Json]:
    """For each node."""
    if nodes == 1:
        return [{"discovery.type": "single-node", "transport.port": 0}]
    ports = [free_port() for _ in range(nodes)]
    return [{"node.name": f"node{number}", "transport.port": port,
             "discovery.seed_hosts": [f"127.0.0.1:{seed}" for seed in ports],
             "cluster.initial_cluster_manager_nodes": ["node0"]}
            for number, port in enumerate(ports)]


class OpenSearch(Engine):
    name = "OpenSearch"
    is_peer = True

    def __init__(self, folder: Path, settings: Json | None = None, nodes: int = 1) -> None:
        super().__init__(folder, nodes)
        self._heap_gigabytes = 0
        self._nodes = [OpenSearchNode(folder / f"node{number}", self.data / f"node{number}",
                                      {**discovery, **(settings or {})})
                       for number, discovery in enumerate(discovery_settings(nodes))]

    def start(self) -> None:
        self.pids = [node.launch(self._heap_gigabytes) for node in self._nodes]
        ports = [node.await_port() for node in self._nodes]
        self.client = OpenSearchClient(ports[0], timeout=600)
        self.client.get("/_cluster/health", wait_for_status="green" if ports[1:] else "yellow",
                        wait_for_nodes=self.nodes, timeout=f"{START_LIMIT_SECONDS}s")

    def stop(self) -> None:
        for node in self._nodes:
            node.stop()

    def use_heap(self, gigabytes: int) -> None:
        if gigabytes != self._heap_gigabytes:
            self._heap_gigabytes = gigabytes
            if self._nodes[0].process:
                self.stop()
                self.start()

    def check_answers(self, answers: Answers) -> None:
        if answers and b'"date_histogram"' in answers[0][0].encoded:
            self.client.put("/_cluster/settings", {"transient": {FILTER_REWRITE: 0}})
            answers[:] = [(probe, replace(probe, body=bounded(probe.body)).send(self.client))
                          for probe, _ in answers]
            self.client.put("/_cluster/settings", {"transient": {FILTER_REWRITE: None}})

    def adapt(self, definition: Json) -> Json:
        if definition["settings"].get("mode") == "time_series":
            definition = compact_plain_index(definition)
        settings = {name: value for name, value in definition["settings"].items()
                    if name not in ("routing_field", "highlight.weight_matches_mode.enabled")}
        return {
            "settings": {
                **settings,
                "number_of_routing_shards": settings["number_of_shards"],
                "similarity.default.type": "LegacyBM25",
                "requests.cache.enable": False,
            },
            "mappings": score_keywords(definition["mappings"]),
        }
