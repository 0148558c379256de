"""The calls of Filebeat, Logstash, Fluent Bit and Vector, shaped as their source builds them."""

import gzip
from urllib.parse import quote

import pytest

from harness.client import encode_body, ndjson
from harness.secure import SecureServer

NOW = "2030-01-31T12:00:00.123Z"
KEYWORD = {"type": "keyword", "ignore_above": 1024}
WITH_TEXT = {"fields": {"text": {"type": "match_only_text"}}}
ROLLOVER = {"policy": {"phases": {"hot": {"actions": {"rollover": {
    "max_age": "30d", "max_primary_shard_size": "50gb"}}}}}}
FEW_WORDS = "errors,items.*.error,items.*.status"


@pytest.fixture
def client(start_server):
    """Of a private server, as shippers leave templates and policies behind."""
    return start_server().client


def send(client, method, path, body, content_type="application/json; charset=UTF-8"):
    reply = client.request(method, path, gzip.compress(encode_body(body)), headers={
        "Content-Type": content_type, "Content-Encoding": "gzip", "Accept": "application/json"})
    assert reply.status == 200, reply.text
    return reply


def ship(client, action, events):
    """The bulk of Beats and Logstash, all of which must be accepted."""
    lines = ndjson(line for event in events for line in (action, event))
    reply = send(client, "POST", f"/_bulk?filter_path={FEW_WORDS}", lines)
    assert reply.json == {"errors": False,
                          "items": [{name: {"status": 201} for name in action}] * len(events)}
    client.post("/_refresh")


def status(client, method, path):
    return client.request(method, path).status


def types(client, index, *fields):
    found = client.get(f"/{index}/_field_caps", fields=",".join(fields))["fields"]
    return [next(iter(found.get(field, [None]))) for field in fields]


def group(**members):
    return {"properties": members}


def module_fields(name):
    """Every kind of definition that the Beats' generator of templates writes."""
    return group(
        **{f"label_{n}": KEYWORD for n in range(30)},
        **{kind: {"type": kind} for kind in (
            "long", "short", "byte", "float", "double", "half_float", "boolean", "date", "ip",
            "geo_point", "flattened", "object", "match_only_text", "constant_keyword", "ip_range",
            "binary", "histogram", "unsigned_long", "date_nanos", "version")},
        name={**KEYWORD, **WITH_TEXT}, url={"type": "wildcard", "ignore_above": 1024, **WITH_TEXT},
        raw={**KEYWORD, "index": False, "doc_values": False},
        exponent={"type": "long", "index": False, "doc_values": False},
        prose={"type": "text", "norms": False, "fields": {"keyword": KEYWORD}},
        unindexed={"type": "text", "norms": False, "index": False},
        share={"type": "scaled_float", "scaling_factor": 1000},
        sent={"type": "long", "meta": {"metric_type": "counter", "unit": "byte"}},
        copied={**KEYWORD, "copy_to": "message"},
        old_name={"type": "alias", "path": f"{name}.name"},
        payload={"type": "object", "enabled": False}, extra={"type": "object", "dynamic": True},
        answers={"type": "object", **group(ttl={"type": "long"})}, nothing=group())


def filebeat_template(name):
    modules = [f"module_{n}" for n in range(110)]
    dynamic = [{path: {"path_match": path, "match_mapping_type": kind, "mapping": mapping}}
               for path, kind, mapping in [
                   ("fields.*", "string", {"type": "keyword"}),
                   ("kubernetes.labels.*", "*", {"type": "keyword"}),
                   ("*.object.*", "long", {"type": "long"})]]
    dynamic.append({"strings_as_keyword": {"match_mapping_type": "string", "mapping": KEYWORD}})
    searched = [f"{module}.label_{n}" for module in modules for n in range(9)]
    return {
        "index_patterns": [name], "data_stream": {}, "priority": 150,
        "template": {
            "settings": {
                "index": {"lifecycle": {"name": "filebeat"}, "refresh_interval": "5s",
                          "mapping": {"total_fields": {"limit": 12500}},
                          "max_docvalue_fields_search": 200,
                          "query": {"default_field": ["message", *searched, "fields.*"]}},
                "analysis": {"analyzer": {
                    "script": {"type": "pattern", "pattern": r"[\W&&[^-]]+"}}}},
            "mappings": {
                "_meta": {"beat": "filebeat", "version": "9.4.0"}, "date_detection": False,
                "dynamic_templates": dynamic,
                **group(**{"@timestamp": {"type": "date"}},
                        **{module: module_fields(module) for module in modules},
                        **{f"list_{n}": {"type": "nested", **group(kind=KEYWORD)}
                           for n in range(30)},
                        message={"type": "match_only_text"}, fields={"type": "object"},
                        script={"type": "text", "norms": False, "analyzer": "script",
                                "search_analyzer": "script"},
                        kubernetes=group(labels=group(**{"*": {"type": "object"}})),
                        agent=group(name=KEYWORD,
                                    hostname={"type": "alias", "path": "agent.name"}))}}}


def test_filebeat_sets_itself_up_and_ships(client):
    name = "filebeat-9.4.0"
    licence = client.get("/_license?human=false")["license"]
    assert (licence["type"], licence["status"], licence["issuer"]) == ("basic", "active", "Trawl")
    assert "expiry_date_in_millis" not in licence
    for probe, path, body in [("GET", "/_ilm/policy/filebeat", ROLLOVER),
                              ("HEAD", f"/_index_template/{name}", filebeat_template(name)),
                              ("GET", f"/_data_stream/{name}", None)]:
        assert status(client, probe, path) == 404
        assert (send(client, "PUT", path, body).json if body else client.put(path))["acknowledged"]
        assert status(client, probe, path) == 200

    ship(client, {"create": {"_index": name}}, [
        {"@timestamp": NOW, "message": f"Disk {n} is full", "agent": {"name": f"web-{n % 2}"},
         "log": {"offset": n, "file": {"path": "/var/log/app.log", "inode": "131"}},
         "fields": {"team": "storage"}, "kubernetes": {"labels": {"tier": 3}},
         "script": "Get-Item x.y", "list_3": [{"kind": "a"}],
         "module_7": {"label_2": "spare", "constant_keyword": "app", "flattened": {"a": {"b": 1}}}}
        for n in range(10)])
    for text, count in [("full", 10), ("spare AND storage", 10), ("3", 1), ("dis*", 10),
                        ("absent", 0), ("agent.hostname:web-1", 5), ("script:get-item", 10),
                        ("script:item", 0), ("a disk with many other words to look for", 10)]:
        assert client.count(name, {"query_string": {"query": text}}) == count, text
    assert types(client, name, "kubernetes.labels.tier", "log.file.inode") == ["keyword"] * 2
    managed, = client.get(f"/{name}/_ilm/explain")["indices"].values()
    assert managed["policy"] == "filebeat"


def test_a_shipper_needs_few_privileges(client):
    assert not client.get("/_xpack")["features"]["security"]["enabled"]
    with SecureServer() as server:
        shipper = server.as_key({"shipper": {
            "cluster": ["monitor", "read_ilm"],
            "indices": [{"names": ["logs-*"], "privileges": ["auto_configure", "create_doc"]}]}})
        assert shipper.get("/_xpack")["features"]["security"]["enabled"]
        for path, expected in [("/", 200), ("/_license", 200), ("/_ilm/policy/filebeat", 404),
                               ("/_cluster/health", 200)]:
            assert status(shipper, "GET", path) == expected
        reply = shipper.bulk("logs-generic-default", [{"create": {}}, logstash_event()])
        assert not reply["errors"], reply
        assert status(shipper, "GET", "/logs-generic-default/_search") == 403


def logstash_event(**fields):
    return {"@timestamp": "2030-01-31T12:00:00.123456789Z", "@version": "1",
            "message": "Disk is full", "event": {"original": "Disk is full"},
            "data_stream": {"type": "logs", "dataset": "generic", "namespace": "default"}, **fields}


def test_logstash_writes_to_the_built_in_stream(client):
    assert client.request("HEAD", "/").headers["x-elastic-product"] == "Elasticsearch"
    assert client.get("/_license")["license"]["status"] == "active"
    node, = client.get("/_nodes/http")["nodes"].values()
    assert node["http"]["publish_address"] == f"127.0.0.1:{client.port}"
    assert "master" not in node["roles"] or len(node["roles"]) > 1  # Else sniffing passes it over.

    stream = "logs-generic-default"
    action = {"create": {"_id": None, "_index": stream, "routing": None}}
    source = {"ip": "10.1.2.3", "geo": {"location": {"lat": 52.5, "lon": 13.4}}}
    ship(client, action, [
        logstash_event(source=source, host={"name": "web-1"}, error={"message": "No space"}),
        logstash_event(source={"ip": "unknown"}, event={"created": NOW, "original": "x" * 40000})])
    assert types(client, stream, "source.ip", "source.geo.location", "event.created", "host.name",
                 "error.message") == ["ip", "geo_point", "date", "keyword", "text"]
    assert client.count(stream, {"term": {"source.ip": "10.0.0.0/8"}}) == 1

    ship(client, action, [logstash_event(**{f"key_{n}_{m}": m for m in range(100)})
                          for n in range(12)])
    assert client.count(stream, {"match": {"message": "full"}}) == 14


def test_logstash_manages_a_template_and_a_rollover_alias(client):
    assert client.get("/_xpack")["features"]["ilm"] == {"available": True, "enabled": True}
    alias, template = "ecs-logstash", "/_index_template/ecs-logstash"
    assert status(client, "HEAD", template) == 404
    send(client, "PUT", template, {
        "index_patterns": f"{alias}-*", "priority": 200, "version": 80001, "_meta": {"by": "test"},
        "template": {
            "settings": {"index": {"mapping": {"total_fields": {"limit": 10000}}},
                         "index.refresh_interval": "5s", "number_of_shards": 1,
                         "index.lifecycle.name": "logstash-policy",
                         "index.lifecycle.rollover_alias": alias},
            "mappings": {
                "dynamic_templates": [{"strings": {
                    "match": "*", "match_mapping_type": "string",
                    "mapping": {"type": "text", "norms": False, "fields": {"keyword": KEYWORD}}}}],
                **group(**{"@timestamp": {"type": "date"}}, ecs=module_fields("ecs"),
                        tags={**KEYWORD, "synthetic_source_keep": "none"},
                        geoip={"dynamic": True, **group(latitude={"type": "half_float"})})}}})
    assert status(client, "HEAD", f"/{alias}") == 404
    first = "/" + quote(f"<{alias}-{{now/d}}-000001>", safe="")
    send(client, "PUT", first, {"aliases": {alias: {"is_write_index": True}}})
    assert status(client, "HEAD", f"/{alias}") == 200
    # Of two that start together, the second looks for this type.
    assert client.error(400, "PUT", first)["type"] == "resource_already_exists_exception"
    assert status(client, "GET", "/_ilm/policy/logstash-policy") == 404
    send(client, "PUT", "/_ilm/policy/logstash-policy", ROLLOVER)

    ship(client, {"index": {"_id": None, "_index": alias, "routing": None}}, [logstash_event()])
    assert client.count(alias, {"term": {"message.keyword": "Disk is full"}}) == 1
    assert client.post(f"/{alias}/_rollover")["new_index"].endswith("-000002")


def test_fluent_bit_finds_success_in_the_start_of_a_reply(client):
    action = {"create": {"_index": "logstash-2030.01.31"}}
    lines = ndjson([action, {"@timestamp": NOW, "log": "started"}] * 3)
    reply = send(client, "POST", "/_bulk", lines, "application/x-ndjson")
    assert '"errors":false,"items":[' in reply.text[:60]
    assert [item["create"]["status"] for item in reply.json["items"]] == [201] * 3

    with_id = {"create": {"_index": "fluent-bit", "_id": "made from the record"}}
    reply = send(client, "POST", "/_bulk", ndjson([with_id, {}] * 2), "application/x-ndjson")
    assert [item["create"]["status"] for item in reply.json["items"]] == [201, 409]
    typed = ndjson([{"create": {"_index": "fluent-bit", "_type": "_doc"}}, {}])
    assert "[_type]" in client.error(400, "POST", "/_bulk", typed)["reason"]


def test_vector_finds_failure_as_text(client):
    assert client.get("/")["version"]["number"].startswith("9.")
    assert status(client, "GET", "/_cluster/health") == 200
    action = {"index": {"_index": "vector-2030.01.31"}}
    lines = ndjson([action, {"timestamp": NOW}, action, {"timestamp": "soon"}])
    reply = send(client, "POST", "/_bulk?timeout=60s", lines, "application/x-ndjson")
    assert '"errors":true' in reply.text
    good, bad = (item["index"] for item in reply.json["items"])
    assert (good["status"], bad["status"]) == (201, 400)
    assert bad["error"]["type"] == "document_parsing_exception" and "soon" in bad["error"]["reason"]


@pytest.mark.parametrize("templates", [[], [{"words": {"match": "w*", "mapping": KEYWORD}}]])
def test_new_fields_past_the_limit_may_be_ignored(start_server, templates):
    server = start_server()
    client, limit = server.client, "index.mapping.total_fields.limit"
    client.put("/wide", {"settings": {
        limit: 5, "index.mapping.total_fields.ignore_dynamic_beyond_limit": True},
        "mappings": {"dynamic_templates": templates}})
    documents = {"1": {"a": "text", "b": {"c": 1, "d.e": 2, "f": 3}, "g": None, "h": [{"i": 4}]},
                 "2": {"b": {"c": 5}, "j.k": 6}, "3": {"a": "fits"}}
    client.load("wide", documents)
    hits = client.search("wide")["hits"]["hits"]
    assert {hit["_id"]: hit["_source"] for hit in hits} == documents
    assert [hit.get("_ignored") for hit in hits] == [["b.d.e", "b.f", "h"], ["j"], None]
    assert "total fields" in client.error(400, "PUT", "/wide/_mapping", group(z=KEYWORD))["reason"]

    client.put("/wide/_settings", {limit: 20})
    client.load("wide", {"4": {"j.k": 7}})
    server.kill()
    server.start()
    assert client.ids("wide", {"query": {"exists": {"field": "b.c"}}}) == ["1", "2"]
    assert client.ids("wide", {"query": {"term": {"j.k": 7}}}) == ["4"]
