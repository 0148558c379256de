"""Real clients, which must work unchanged. docs/clients.md names their versions."""

import re
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from harness import Client, conda, programs, until
from harness.cache import cache_folder
from harness.etcd import free_port
from harness.secure import SecureServer

pytestmark = pytest.mark.plain
CLIENTS = Path(__file__).parent / "programs"
PYTHON_CLIENT = "9.3.0"


def run(*command, **env):
    """With no environment but `env`, so that no proxy or setting of the user's applies."""
    result = subprocess.run(command, env=env, capture_output=True, text=True, timeout=300)
    assert result.returncode == 0, result.stdout + result.stderr


@contextmanager
def running(log, *command, **env):
    with log.open("w") as output, subprocess.Popen(
            command, env=env, stdin=subprocess.DEVNULL, stdout=output, stderr=output) as process:
        try:
            yield
        finally:
            process.kill()
            print(log.read_text())


def run_python_client(*arguments):
    prefix = conda.environment(cache_folder() / f"elasticsearch-py-{PYTHON_CLIENT}", "python=3.12",
                               f"elasticsearch={PYTHON_CLIENT}")
    run(prefix / "bin/python", "-I", CLIENTS / "python_client.py", *arguments)


def run_javascript_client(*arguments):
    modules = programs.node_modules(CLIENTS)
    run(shutil.which("node"), CLIENTS / "javascript_client.js", *arguments, NODE_PATH=modules)


official = pytest.mark.parametrize("run_client", [run_python_client, run_javascript_client])


@official
def test_an_official_client_indexes_and_searches(run_client, server):
    run_client(server.url)


@official
def test_an_official_client_logs_in_with_a_key_over_tls(run_client):
    with SecureServer(tls=True) as server:
        key = server.client.post("/_security/api_key", {"name": "app", "role_descriptors": {"app": {
            "cluster": ["monitor"],
            "indices": [{"names": ["*"], "privileges": ["manage", "read", "write"]}]}}})
        assert server.url.startswith("https://")
        run_client(server.url, server.authority, key["encoded"])


def test_elasticdump_exports_and_imports_an_index(server, client, tmp_path):
    client.put("/ledger", {
        "settings": {"number_of_shards": 2, "refresh_interval": "30s", "analysis": {"analyzer": {
            "folded": {"tokenizer": "standard", "filter": ["lowercase", "asciifolding"]}}}},
        "mappings": {"properties": {"payee": {"type": "text", "analyzer": "folded"},
                                    "cents": {"type": "long"}}},
        "aliases": {"large": {"filter": {"range": {"cents": {"gte": str(2**62 + 200)}}}}}})
    client.load("ledger", {f"a/{n}": {"payee": f"Café {n}", "cents": 2**62 + n}
                           for n in range(250)})

    def state():
        index = client.get("/ledger")["ledger"]
        del index["settings"]["index"]["uuid"], index["settings"]["index"]["creation_date"]
        hits = client.search("ledger", {"size": 1000, "sort": "cents"})["hits"]["hits"]
        return index, hits

    def copy(kind, source, target):
        run(shutil.which("node"), programs.node_modules(CLIENTS) / ".bin/elasticdump",
            f"--type={kind}", f"--input={source}", f"--output={target}", "--support-big-int")

    before, kinds = state(), ["settings", "mapping", "alias", "data"]
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda kind: copy(kind, f"{server.url}/ledger", tmp_path / kind), kinds))
    client.delete("/ledger")
    for kind in kinds:
        copy(kind, tmp_path / kind, f"{server.url}/ledger")
    assert state() == before
    assert client.count("large", {"match": {"payee": "CAFE"}}) == 50


RSYSLOG_CONFIGURATION = r"""
global(workDirectory="FOLDER")
module(load="imfile")
module(load="omelasticsearch")
input(type="imfile" file="FOLDER/lines" tag="app")
template(name="event" type="list" option.json="on") {
    constant(value="{\"@timestamp\":\"")  property(name="timereported" dateFormat="rfc3339")
    constant(value="\",\"message\":\"")   property(name="msg")
    constant(value="\"}\n")
}
"""
RSYSLOG_ACTION = """
action(type="omelasticsearch" server="127.0.0.1" serverport="{port}" esVersion.major="8"
       searchType="" searchIndex="{index}" template="event" errorFile="FOLDER/errors" {options})
"""


def test_rsyslog_ships_a_file(server, client, tmp_path):
    root = programs.unpack_debian("rsyslog", "rsyslog-elasticsearch", "libestr0", "libfastjson4",
                                  "liblognorm5")
    modules, = root.glob("usr/lib/*/rsyslog")
    lines = [f'GET /a/{n} said "größe\\{n}"' for n in range(40)]
    (tmp_path / "lines").write_text("".join(line + "\n" for line in lines))
    ways = {"one-by-one": "", "in-bulk": 'bulkmode="on"'}
    actions = (RSYSLOG_ACTION.format(port=server.port, index=index, options=options)
               for index, options in ways.items())
    configuration = tmp_path / "rsyslog.conf"
    configuration.write_text(
        (RSYSLOG_CONFIGURATION + "".join(actions)).replace("FOLDER", str(tmp_path)))

    def shipped(index):
        client.post(f"/{index}*/_refresh")
        hits = client.search(f"{index}*", {"size": 100})["hits"]["hits"]
        return sorted(hit["_source"]["message"] for hit in hits)

    # Only the file is an input, so it opens no socket of the system's.
    with running(tmp_path / "log", root / "usr/sbin/rsyslogd", "-n", "-f", configuration,
                 "-i", "NONE", "-M", modules, LD_LIBRARY_PATH=modules.parent):
        until(lambda: all(len(shipped(index)) >= len(lines) for index in ways))
    for index in ways:
        assert shipped(index) == sorted(lines)
        mapped = client.get(f"/{index}/_mapping")[index]["mappings"]["properties"]
        assert mapped["@timestamp"] == {"type": "date"}
    assert not (tmp_path / "errors").exists()


COLLECTORS = ["all", "indices", "indices_settings", "indices_mappings", "aliases", "shards",
              "cluster_settings", "data_stream", "snapshots", "slm"]


def test_the_prometheus_exporter_decodes_every_endpoint(start_server, tmp_path):
    name = "prometheus-elasticsearch-exporter"
    program, port = programs.unpack_debian(name) / "usr/bin" / name, free_port()
    server = start_server(settings={"path.repo": tmp_path})
    server.client.load("books", [{"title": "The sea", "year": 1900 + n} for n in range(7)])
    server.client.put("/books/_alias/shelf")
    server.client.post("/logs-app-default/_doc", {"@timestamp": "2030-01-01"}, refresh=True)
    server.client.put("/_snapshot/safe", {"type": "fs", "settings": {"location": "safe"}})
    server.client.put("/_slm/policy/yearly", {"name": "yearly", "repository": "safe",
                                              "schedule": "0 0 0 1 1 ?"})
    server.client.put("/_snapshot/safe/first", wait_for_completion=True)

    def scrape():
        with suppress(ConnectionRefusedError), Client(port) as exporter:
            reply = exporter.request("GET", "/metrics")
            assert reply.status == 200, reply.text
            return reply.text

    log = tmp_path / "log"
    with running(log, program, f"--web.listen-address=127.0.0.1:{port}", f"--es.uri={server.url}",
                 "--es.timeout=60s", *(f"--es.{collector}" for collector in COLLECTORS)):
        text = until(scrape)
    assert not re.search("level=(warn|error)", log.read_text())

    def values(pattern, label=""):
        samples = re.findall(rf"^elasticsearch_{pattern}(\{{.*\}})? (\S+)$", text, re.M)
        return [float(value) for labels, value in samples if label in labels]

    assert len(values(r"\w+_up")) >= 10 and set(values(r"\w+_up")) == {1}
    assert set(values(r"\w+_json_parse_failures")) == {0}
    assert values("indices_docs") == values("indices_indexing_index_total") == [8]
    assert values("indices_docs_primary", '"books"') == [7]
    assert values("indices_mappings_stats_fields", '"books"') == [3]
    assert values("indices_aliases", '"shelf"') == [1]
    assert values("cluster_health_active_primary_shards") == [2]
    assert set(values("node_shards_total")) == {2}
    assert values("data_stream_backing_indices_total") == [1]
    assert values("snapshot_stats_number_of_snapshots", '"safe"') == [1]
    assert values("slm_stats_operation_mode", '"RUNNING"') == [1]
    for figure in ("indices_store_size_bytes", "filesystem_data_available_bytes"):
        assert values(figure)[0] > 0
