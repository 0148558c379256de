"""What a sync does with each kind of index, and its list of failures, through the `dir` source."""

import pytest

from harness import Server
from harness.connectors import Connector

FILES = 6


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("synced")
    for number in range(FILES):
        (folder / f"{number}.txt").write_text(f"text {number}")
    return folder


@pytest.fixture(scope="module")
def server(folder):
    with Server(settings={"connectors.allowed_paths": folder}) as server:
        yield server


@pytest.fixture
def connect(client, folder):
    return lambda name, index=None: Connector(client, name, "dir", {"directory": str(folder)},
                                              index=index)


def counts(job):
    assert job["status"] == "completed", job["error"]
    names = ("added", "changed", "skipped", "deleted", "failed", "excluded")
    return {name: job[f"{name}_document_count"] for name in names if job[f"{name}_document_count"]}


def test_a_new_index_follows_its_template_and_finds_long_identities(client, connect):
    long = "group:" + "x" * 1000
    client.put("/_ingest/pipeline/grant",
               {"processors": [{"set": {"field": "_allow_access_control", "value": [long]}}]})
    client.put("/_index_template/fresh", {
        "index_patterns": ["fresh"], "template": {"settings": {"default_pipeline": "grant"}}})
    connector = connect("fresh")
    connector.use_pipeline("search-default-ingestion")
    assert counts(connector.sync(dry_run=True)) == {"added": FILES}
    assert client.request("GET", "/fresh").status == 404
    assert connector.sync()["total_document_count"] == FILES
    assert client.count("fresh", {"term": {"_allow_access_control.keyword": long}}) == FILES


def test_an_alias_gives_its_write_index_and_routing(client, connect):
    client.put("/before", {"aliases": {"both": {}}})
    client.put("/after", {"settings": {"number_of_shards": 3},
                          "mappings": {"_routing": {"required": True}},
                          "aliases": {"both": {"is_write_index": True, "routing": "r"}}})
    connector = connect("aliased", "both")
    assert counts(connector.sync()) == {"added": FILES}
    client.put("/_ingest/pipeline/refuse", {"processors": [{"fail": {"message": "no"}}]})
    connector.use_pipeline("refuse")
    connector.configure(pattern="[01].txt")
    assert counts(connector.sync()) == {"failed": 2, "deleted": FILES - 2}
    connector.use_pipeline("search-default-ingestion")
    assert counts(connector.sync()) == {"changed": 2}
    assert counts(connector.sync()) == {"skipped": 2}
    assert (client.count("before"), client.count("after")) == (0, 2)
    assert "requires routing" in connect("unrouted", "after").sync()["error"]


def test_an_index_keeps_its_own_word_on_a_connectors_fields(client, connect):
    client.put("/_ingest/pipeline/no-id", {"processors": [{"remove": {"field": "id"}}]})
    client.create("mapped", {"id": {"type": "object"},
                             "_allow_access_control": {"type": "keyword"}})
    connector = connect("mapped")
    connector.use_pipeline("no-id")
    assert counts(connector.sync()) == {"added": FILES}


def test_an_edited_document_is_still_restored_or_deleted(client, connect):
    connector = connect("edited")
    connector.sync()
    original = connector.documents()
    client.post("/edited/_update_by_query", {"script": {"source": "ctx._source.tag = 0"}})
    for id in original:
        for tag in (1, 2):
            client.post(f"/edited/_update/{id}", {"doc": {"tag": tag}})
    client.post("/edited/_doc", {"body": "not the connector's"})
    connector.configure(pattern="[01].txt")
    assert counts(connector.sync()) == {"changed": 2, "deleted": FILES - 2}
    left = connector.documents()
    assert len(left) == 3 and sum(original.get(id) == left[id] for id in left) == 2


def test_streams_and_time_series_are_refused(client, connect):
    client.put("/_index_template/stream", {"index_patterns": ["stream"], "data_stream": {}})
    connector = connect("stream")
    assert "data stream" in connector.sync()["error"]
    client.put("/_data_stream/stream")
    assert "data stream" in connector.sync()["error"]
    client.put("/series", {
        "settings": {"index.mode": "time_series", "index.routing_path": ["host"]},
        "mappings": {"properties": {"host": {"type": "keyword", "time_series_dimension": True}}}})
    assert "time series" in connect("series").sync()["error"]


def test_failures_are_listed_until_the_connector_goes(client, connect):
    client.put("/_ingest/pipeline/picky", {"processors": [
        {"fail": {"if": "ctx.body == 'text 1'", "message": "not one"}},
        {"fail": {"if": "ctx.body == 'text 2'", "message": "not two", "ignore_failure": True}}]})
    connector = connect("picky")
    connector.use_pipeline("picky")
    assert counts(connector.sync()) == {"added": FILES - 2, "failed": 2}
    job = connector.sync()
    assert counts(job) == {"skipped": FILES - 2, "failed": 2}
    failures = sorted(connector.failures(), key=lambda failure: "two" in failure["reason"])
    assert "not one" in failures[0]["reason"] and "not two" in failures[1]["reason"]
    assert {(failure["stage"], failure["job_id"]) for failure in failures} == {
        ("pipeline", job["id"])}
    page = client.get("/_connector/picky/_failures", **{"from": 1, "size": 5})
    assert (page["count"], len(page["results"])) == (2, 1)

    connector.remove()
    client.error(404, "GET", "/_connector/picky/_failures")
    connector = connect("picky")
    assert connector.failures() == []


def test_an_id_is_its_first_connectors_for_as_long_as_that_exists(connect):
    first, second = connect("first", "shared"), connect("second", "shared")
    first.sync()
    assert counts(second.sync()) == {"failed": FILES}
    assert "another connector" in second.failures()[0]["reason"]
    first.remove()
    assert counts(second.sync()) == {"changed": FILES}
    assert second.failures() == []
