"""`trawl migrate` and reindex from a remote. The source is a second Trawl, behind a stand-in that
speaks other dialects and fails on request."""

import json
import subprocess
import threading
from base64 import b64encode
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

import pytest

from harness import Server, trawl_binary
from harness.secure import PASSWORD, SecureServer
from harness.server import SANITIZER_REPORT
from harness.waiting import until

SECRET = "s3cret-word"
LOGIN = "Basic " + b64encode(f"ann:{SECRET}".encode()).decode()
COUNTER = {"processors": [{"script": "ctx.runs = (ctx.runs == null ? 0 : ctx.runs) + 1"}]}


class Front(ThreadingHTTPServer):
    """`alter(path, reply)` may change a reply's JSON, or return a status and another."""

    def __init__(self, source):
        super().__init__(("127.0.0.1", 0), Relay)
        self.source, self.url = source, f"http://127.0.0.1:{self.server_port}"
        self.alter = lambda path, reply: None
        self.seen = []

    def handle_error(self, *_):
        """Clients are killed and cancelled on purpose."""


class Relay(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def relay(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.seen.append((self.path, self.headers, body))
        with self.server.source.connect() as client:
            response = client.request(self.command, self.path, body or None)
        status, reply = response.status, response.json
        status, reply = self.server.alter(unquote(self.path).split("?")[0], reply) or (
            status, reply)
        text = json.dumps(reply, separators=(",", ":")).encode()
        self.send_response(status)
        self.send_header("Location", self.server.source.url + self.path)
        self.send_header("Content-Length", str(len(text)))
        self.end_headers()
        self.wfile.write(text)

    do_GET = do_POST = do_DELETE = relay

    def log_message(self, *_):
        pass


@pytest.fixture
def source(start_server):
    return start_server()


@pytest.fixture
def front(source):
    with Front(source) as front:
        threading.Thread(target=front.serve_forever, args=(0.01,)).start()
        yield front
        front.shutdown()


@pytest.fixture
def target(start_server):
    return start_server()


def command(source, target, *flags):
    return [trawl_binary(), "migrate", source.url, "--url", target.url, *map(str, flags)]


def migrate(source, target, *flags, status=0):
    result = subprocess.run(command(source, target, *flags), capture_output=True, text=True,
                            timeout=120)
    output = result.stdout + result.stderr
    assert not SANITIZER_REPORT.search(output) and result.returncode == status, output
    return output


def documents(server, index):
    hits = server.client.search(index, {"size": 1000, "version": True})["hits"]["hits"]
    return sorted((hit["_index"], hit["_id"], hit.get("_routing", ""), hit["_version"],
                   json.dumps(hit["_source"])) for hit in hits)


def undated(value):
    if isinstance(value, list):
        return [undated(item) for item in value]
    if not isinstance(value, dict):
        return value
    return {key: undated(item) for key, item in value.items()
            if not key.startswith(("created_date", "modified_date", "creation_date", "uuid"))}


def metadata(server):
    return server.client.get("/_cluster/state/metadata")["metadata"]


def fill(server, index, count, **settings):
    server.client.create(index, **settings)
    server.client.load(index, [{"n": n} for n in range(count)])


def test_everything_arrives_as_it_was(source, target):
    client = source.client
    client.put("/_scripts/tag", {"script": {"lang": "painless", "source": "ctx.tag = 'new'"}})
    client.put("/_scripts/find", {"script": {"lang": "mustache", "source": '{"size":{{n}}}'}})
    client.put("/_ingest/pipeline/count", COUNTER)
    client.put("/_ingest/pipeline/tag", {"processors": [{"script": {"id": "tag"}}]})
    client.put("/_ilm/policy/keep", {"policy": {"phases": {"delete": {
        "min_age": "90d", "actions": {"delete": {}}}}}})
    client.put("/_component_template/words", {"template": {"settings": {"analysis": {
        "analyzer": {"plain": {"tokenizer": "whitespace", "filter": ["lowercase"]}}}}}})
    client.put("/shop-1", {
        "settings": {"number_of_shards": 3, "default_pipeline": "count", "lifecycle.name": "keep",
                     "final_pipeline": "count", "max_result_window": 1500},
        "aliases": {"even": {"filter": {"term": {"even": True}}, "search_routing": "r0,r1"}}})
    client.bulk("shop-1", (line for n in range(90) for line in (
        {"index": {"_id": f'{n % 80}/"é', **({"routing": f"r{n % 4}"} if n % 5 else {})}},
        {"n": n, "even": n % 2 == 0})))
    client.put("/shop-1/_block/write")
    odd = '{\r\n  "price" : 1.50,\n\n  "name":"caf\\u00e9"\n}'
    client.put("/odd/_doc/1", odd, version=70, version_type="external")
    client.put("/odd/_settings", {"blocks.read_only": True})
    # These came after the indices, and must not reach them on the target either.
    client.put("/_index_template/shop", {
        "index_patterns": ["shop-*"], "composed_of": ["words"], "template": {
            "aliases": {"shops": {}},
            "mappings": {"properties": {"title": {"type": "text", "analyzer": "plain"}}}}})
    client.put("/_template/old", {"index_patterns": ["odd*"], "settings": {"gc_deletes": "5s"}})
    client.put("/.private/_doc/1", {"n": 1})

    output = migrate(source, target, "--slice-size", 10, "--page-size", 7)
    assert "index [shop-1]: 80 documents on both sides" in output and "[.private]" in output
    for path in ("/shop-1,odd", "/_scripts/tag", "/_scripts/find", "/_ingest/pipeline",
                 "/_ilm/policy", "/_component_template", "/_index_template", "/_template"):
        assert undated(target.client.get(path)) == undated(client.get(path))
    for name in ("shop-1", "even", "odd"):
        assert documents(target, name) == documents(source, name) != []
    assert odd.encode() in target.client.request("GET", "/odd/_doc/1").body
    target.client.error(404, "GET", "/.private")
    assert client.get("/_stats/search")["_all"]["total"]["search"]["open_contexts"] == 0

    before = metadata(target)
    assert "Copied 0 documents" in migrate(source, target)
    assert metadata(target) == before


def test_data_streams_keep_their_backing_indices(source, target):
    client = source.client
    client.put("/_index_template/app", {"index_patterns": ["app"], "data_stream": {}})
    client.put("/_index_template/pods", {
        "index_patterns": ["pods"], "data_stream": {}, "template": {
            "settings": {"mode": "time_series"}, "mappings": {"properties": {
                "pod": {"type": "keyword", "time_series_dimension": True}}}}})
    for name in ("app", "logs-web-eu", "pods"):
        for n in range(3):
            client.post(f"/{name}/_doc", {"@timestamp": f"2024-0{n + 1}-01", "pod": f"p{n}"})
            client.post(f"/{name}/_rollover")
    client.put("/_data_stream/app/_lifecycle", {"data_retention": "3000d"})
    client.put("/app/_alias/events")
    migrate(source, target)
    for name in ("app", "logs-web-eu", "pods"):
        ours, theirs = (server.client.get(f"/_data_stream/{name}")["data_streams"][0]
                        for server in (target, source))
        names = [[index["index_name"] for index in side["indices"]] for side in (ours, theirs)]
        assert sorted(names[0]) == sorted(names[1]) and names[0][-1] == names[1][-1]
        assert ours.get("lifecycle") == theirs.get("lifecycle")
        assert [(d[0], d[4]) for d in documents(target, name)] == [
            (d[0], d[4]) for d in documents(source, name)]
    assert documents(target, "events") == documents(source, "app")
    migrate(source, target)
    target.client.post("/app/_rollover")
    target.client.post("/app/_doc", {"@timestamp": "2025-01-01"}, refresh=True)
    assert target.client.count("app") == 4


def speak_other_dialects(path, reply):
    if path == "/":
        reply["version"] = {"distribution": "opensearch", "number": "2.19.0"}
    if path == "/_ilm/policy":
        return 200, {
            "tiers": {"policy": {"phases": {"warm": {"actions": {"forcemerge": {}}}}}},
            "unused": {"policy": {"phases": {}, "_meta": {"managed": True}}}}
    if path == "/_plugins/_ism/policies":
        return 200, {"policies": [{"_id": "rotate"}]}
    if path == "/_component_template":
        return 405, {"error": "Incorrect HTTP method"}
    if path == "/_cluster/state/metadata":
        return 200, {"metadata": {"stored_scripts": {
            "formula": {"lang": "expression", "source": "1"}}}}
    if path == "/_ingest/pipeline":
        return 200, {"marked": {**COUNTER, "_meta": {"managed": True}}, "rich": {"processors": [
            {"inference": {}}, {"lowercase": {"field": "a"}}, {"enrich": {}}]}}
    if path == "/_index_template":
        return 200, {"index_templates": [
            {"name": "own", "index_template": {"index_patterns": ["o*"], "data_stream": {
                "timestamp_field": {"name": "@timestamp"}}}},
            {"name": "theirs", "index_template": {"index_patterns": ["t*"],
                                                  "_meta": {"managed": True}}}]}
    if path == "/books":
        index = reply["books"]
        index["settings"]["index"].update(
            knn="true", default_pipeline="marked", routing={"allocation": {"require": {"a": "b"}}},
            analysis={"analyzer": {"good": {"tokenizer": "standard", "filter": ["short"]},
                                   "bad": {"tokenizer": "kuromoji_tokenizer"}},
                      "filter": {"short": {"type": "length", "max": "9"}}})
        index["mappings"].update(dynamic="strict", properties={
            "a_link": {"type": "alias", "path": "title"},
            "path": {"type": "wildcard", "doc_values": True},
            "price": {"type": "scaled_float", "scaling_factor": 100, "novelty": 1},
            "title": {"type": "text", "analyzer": "good", "fields": {
                "ja": {"type": "text", "analyzer": "bad"}, "hash": {"type": "murmur3"}}},
            "inner": {"properties": {"vector": {"type": "knn_vector", "dimension": 2}}}})


def test_all_that_is_unsupported_is_listed_before_anything_is_made(source, front, target):
    front.alter = speak_other_dialects
    book = {"title": "Sea", "price": 1.5, "inner": {"vector": [0.5, 1]}}
    source.client.load("books", [book])
    source.client.put("/blind", {"mappings": {"_source": {"enabled": False}}})
    source.client.put("/trimmed", {"mappings": {"_source": {"excludes": ["body"]}}})
    fill(source, "shut", 1)
    source.client.post("/shut/_close")
    before = metadata(target)
    listing = migrate(front, target, "--dry-run")
    listed = [line for line in listing.splitlines() if line.startswith("NOT COPIED")]
    expected = ["[rotate]", "script [formula]", "processor [inference]", "processor [enrich]",
                "[warm.forcemerge]", "[blind]", "setting [index.analysis.analyzer.bad]",
                "setting [index.knn]", "parameter [novelty] of field [price]",
                "parameter [analyzer] of field [title.ja]", "field [title.hash]",
                "field [inner.vector]", "index [shut]", '["body"]']
    assert len(listed) == len(expected), listing
    assert [name for name in expected if not any(name in line for line in listed)] == []
    assert migrate(front, target, status=1).startswith(listing)
    assert metadata(target) == before

    migrate(front, target, "--skip-unsupported")
    client = target.client
    assert sorted(client.get("/*")) == ["books", "trimmed"]
    assert client.search("books", q="a_link:Sea")["hits"]["hits"][0]["_source"] == book
    assert list(client.get("/_ingest/pipeline")) == ["marked"]
    assert list(client.get("/_ilm/policy")) == ["tiers"]
    assert [each["name"] for each in client.get("/_index_template")["index_templates"]] == ["own"]


def test_nothing_of_the_targets_own_is_overwritten(source, target):
    for name in ("taken", "free", "other"):
        fill(source, name, 3)
    source.client.put("/free/_alias/shared")
    source.client.put("/_ingest/pipeline/p", COUNTER)
    target.client.create("taken")
    target.client.put("/taken/_alias/shared")
    target.client.put("/_ingest/pipeline/p", {"processors": []})
    assert "no index or data stream [typo]" in migrate(source, target, "--index", "typo", status=1)
    assert "one cluster" in migrate(source, source, status=2)
    output = migrate(source, target, "--index", "*,-o*", "--skip-unsupported")
    assert output.count("NOT COPIED") == 3
    assert sorted(target.client.get("/*")) == ["free", "taken"]
    assert (target.client.count("shared"), target.client.count("free")) == (0, 3)
    assert target.client.get("/_ingest/pipeline/p")["p"]["processors"] == []
    target.client.delete("/free")
    fill(target, "free", 1)
    assert "index [free]: the target has" in migrate(source, target, "--index", "free", status=1)


def scrolls_begun(front):
    return sum("/_search?" in path and "scroll=" in path for path, _, _ in front.seen)


@pytest.mark.parametrize("source_changes", [False, True])
def test_a_killed_run_is_resumed(source, front, target, source_changes):
    fill(source, "books", 200)
    source.client.put("/books/_alias/shelf")
    killed = threading.Event()
    front.alter = lambda path, reply: None if scrolls_begun(front) < 7 or killed.wait(60) else 1
    flags = ("--slice-size", 20, "--page-size", 8, "--workers", 1)
    with subprocess.Popen(command(front, target, *flags), stdout=subprocess.DEVNULL) as run:
        until(lambda: scrolls_begun(front) == 7)
        run.kill()
    killed.set()
    assert target.client.request("GET", "/_alias/shelf").status == 404
    if source_changes:
        source.client.put("/books/_mapping", {"properties": {"isbn": {"type": "keyword"}}})
        source.client.put("/books/_doc/0", {"n": -1, "isbn": 7})
    assert f"Copied {200 if source_changes else 80} documents" in migrate(front, target, *flags)
    assert documents(target, "shelf") == documents(source, "books")
    assert target.client.get("/books/_mapping") == source.client.get("/books/_mapping")


def test_a_source_that_may_hide_unrefreshed_writes_is_listed(source, front, target):
    fill(source, "still", 3, refresh_interval="-1")
    fill(source, "usual", 3)
    denial = {"error": {"type": "security_exception", "reason": "unauthorized"}, "status": 403}
    front.alter = lambda path, reply: (403, denial) if path.endswith("/_refresh") else None
    lines = [line for line in migrate(front, target, status=1).splitlines() if "refresh" in line]
    assert [("[still]" in line, "NOT COPIED" in line) for line in lines] == [
        (True, True), (False, False)]


PARTIAL_PAGES = {
    "timed out": lambda page: page.update(timed_out=True),
    "only 1 of 2 shards": lambda page: page["_shards"].update(total=2),
    "disk on fire": lambda page: page["_shards"].update(
        failed=1, failures=[{"reason": {"reason": "disk on fire"}}]),
    "no more documents": lambda page: page["hits"].update(hits=[]),
}


def spoil_later_pages(spoil):
    return lambda path, page: spoil(page) if path == "/_search/scroll" and "hits" in page else None


def test_a_partial_page_or_a_wrong_count_fails_the_run(source, front, target):
    fill(source, "books", 20)
    source.client.put("/books/_alias/shelf")
    for reason, spoil in PARTIAL_PAGES.items():
        front.alter = spoil_later_pages(spoil)
        assert reason in migrate(front, target, "--page-size", 8, status=1)

    front.alter = spoil_later_pages(lambda page: page["hits"]["hits"][0].update(_source={"n": "x"}))
    output = migrate(front, target, "--page-size", 15, status=1)
    assert "document [15]" in output and "20 documents in the source, 19 in the target" in output

    def write(page):
        with source.connect() as client:
            client.put("/books/_doc/3", {"n": 33})
    front.alter = spoil_later_pages(write)
    assert "written to meanwhile" in migrate(front, target, "--page-size", 15, status=1)
    assert target.client.request("GET", "/_alias/shelf").status == 404
    migrate(source, target)
    assert documents(target, "shelf") == documents(source, "books")


def test_each_login_goes_to_its_own_end_and_is_never_shown(source, front, target):
    fill(source, "books", 2)
    with SecureServer() as guarded:
        assert "see --user" in migrate(source, guarded, status=1)
        output = migrate(front, guarded, "--source-user", f"ann:{SECRET}",
                         "--user", f"elastic:{PASSWORD}")
        assert SECRET not in output and PASSWORD not in output
        assert guarded.client.count("books") == 2
    assert {headers["Authorization"] for _, headers, _ in front.seen} == {LOGIN}
    front.alter = lambda path, reply: (401, {"error": {"reason": "who are you"}})
    front.url = front.url.replace("//", f"//ann:{SECRET}@")
    output = migrate(front, target, status=1)
    assert "--source-user" in output and SECRET not in output
    for mistake in (front.url, f"--source-usr=ann:{SECRET}"):
        assert SECRET not in migrate(front, target, mistake, status=2)


def test_a_bulk_takes_a_document_of_several_lines_by_its_length(client):
    def body(length):
        return '{"index":{"_id":"1","source_length":%d}}\n{\n"n":1}\n{"index":{}}\n{}\n' % length
    assert not client.post("/lines/_bulk", body(8))["errors"]
    assert '{\n"n":1}' in client.request("GET", "/lines/_doc/1").text
    for length in (7, 9, 4000):
        assert "source_length" in client.error(400, "POST", "/lines/_bulk", body(length))["reason"]


@pytest.fixture
def importer(front):
    with Server(settings={"reindex.remote.whitelist": front.url.removeprefix("http://")}) as server:
        yield server


def from_remote(host, remote=None, search=None, **rest):
    return {"source": {"remote": {"host": host, **(remote or {})}, "index": "books", "size": 7,
                       **(search or {})}, "dest": {"index": "copy"}, **rest}


def test_reindex_reads_a_listed_remote(source, front, importer):
    source.client.bulk("books", (line for n in range(30) for line in (
        {"index": {"_id": str(n), "routing": f"r{n % 3}", "version": n + 5,
                   "version_type": "external"}}, {"n": n, "extra": 1})), refresh=True)
    client = importer.client
    login = {"username": "ann", "password": SECRET, "headers": {"X-Team": "blue"}}
    body = from_remote(front.url, login, dest={"index": "books", "version_type": "external"})
    task = client.post("/_reindex", body, wait_for_completion=False, refresh=True)["task"]
    result = client.get(f"/_tasks/{task}", wait_for_completion=True)
    assert (result["response"]["created"], result["response"]["batches"]) == (30, 5)
    assert documents(importer, "books") == documents(source, "books")
    assert front.url in result["task"]["description"]
    assert SECRET not in json.dumps([result, client.get(f"/.tasks/_doc/{task}")]) + importer.log
    assert {(h["Authorization"], h["X-Team"]) for _, h, _ in front.seen} == {(LOGIN, "blue")}

    search = {"query": {"range": {"n": {"gte": 10}}}, "_source": ["n"]}
    client.post("/_reindex", from_remote(front.url, None, search, max_docs=9,
                                         script="ctx._source.n *= 2"), refresh=True)
    assert [hit["_source"] for hit in client.search("copy", sort="n")["hits"]["hits"]] == [
        {"n": 2 * n} for n in range(10, 19)]
    until(lambda: source.client.get("/_stats")["_all"]["total"]["search"]["open_contexts"] == 0)

    for reason, spoil in PARTIAL_PAGES.items():
        front.alter = spoil_later_pages(spoil)
        reply = client.request("POST", "/_reindex", from_remote(front.url))
        assert reply.status >= 500 and reason in reply.json["failures"][0]["reason"]["reason"]


def test_reindex_reaches_nothing_but_the_listed_remote(source, front, importer):
    fill(source, "books", 3)
    client, other = importer.client, source.url.removeprefix("http://")
    assert "not whitelisted" in client.error(400, "POST", "/_reindex",
                                             from_remote(source.url))["reason"]
    for host in (f"{front.url}@{other}", f"{source.url}#@{front.url[7:]}", f"{front.url}\\@{other}",
                 f"{front.url}/?x=", f"{front.url}/%2e", front.url.replace("http", "gopher"),
                 front.url.replace("//", f"//ann:{SECRET}@"), f"{front.url}\0"):
        reason = client.error(400, "POST", "/_reindex", from_remote(host))["reason"]
        assert "must be of the form" in reason and SECRET not in reason
    for headers in ({"Host": other}, {"X": "a\r\nHost: b"}, {"X: y": "z"}):
        assert "header" in client.error(400, "POST", "/_reindex",
                                        from_remote(front.url, {"headers": headers}))["reason"]
    client.error(400, "POST", "/_reindex", from_remote(front.url), slices=2)
    assert front.seen == []
    front.alter = lambda path, reply: (307, {})
    assert "redirects" in client.error(503, "POST", "/_reindex", from_remote(front.url))["reason"]
    assert client.get("/*") == {}


def test_reindex_stops_waiting_for_a_silent_remote(source, front, importer):
    fill(source, "books", 3)
    client, ended = importer.client, threading.Event()
    front.alter = lambda path, reply: None if ended.wait(60) else 1
    task = client.post("/_reindex", from_remote(front.url, {"socket_timeout": "5m"}),
                       wait_for_completion=False)["task"]
    until(lambda: front.seen)
    client.post(f"/_tasks/{task}/_cancel")
    body = from_remote(front.url, {"socket_timeout": "1ms"})
    assert "sent nothing" in client.error(504, "POST", "/_reindex", body)["reason"]
    assert client.get(f"/_tasks/{task}", wait_for_completion=True)["response"]["canceled"]
    ended.set()
