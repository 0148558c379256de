"""What a connector learns about the pipelines that its documents go through."""

import pytest

from harness import Server
from harness.connectors import Connector


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("piped")
    (folder / "only.txt").write_text("text")
    return folder


@pytest.fixture(scope="module")
def server(folder):
    with Server(settings={"connectors.allowed_paths": folder}) as server:
        yield server


def define(client, name, *processors):
    client.put(f"/_ingest/pipeline/{name}", {"processors": processors})


def connect(client, folder, name):
    connector = Connector(client, name, "dir", {"directory": str(folder)})
    connector.use_pipeline(name)
    return connector


def test_only_a_change_to_what_may_run_repeats_the_work(client, folder):
    def store(number):
        client.put("/_scripts/s", {"script": {"lang": "painless", "source": f"ctx.n = {number}"}})

    def skips():
        return connector.sync()["skipped_document_count"] == 1

    store(1)
    define(client, "inner", {"script": {"id": "s"}})
    define(client, "outer", {"pipeline": {"name": "inner"}})
    connector = connect(client, folder, "outer")
    assert not skips()
    define(client, "outer", {"pipeline": {"name": "inner"}})
    define(client, "other")
    assert skips()
    store(2)
    assert not skips()
    define(client, "inner", {"pipeline": {"name": "{{no}}", "ignore_missing_pipeline": True}})
    assert not skips() and skips()
    define(client, "other", {"set": {"field": "o", "value": 1}})
    assert not skips()
    client.put(f"/{connector.index}/_settings", {"final_pipeline": "other"})
    assert not skips()


@pytest.mark.parametrize("name, processor, words, indexed", [
    ("ignored", {"trim": {"field": "no", "ignore_failure": True}}, "[trim]", 1),
    ("moved", {"reroute": {"destination": "elsewhere"}}, "connector's document", 0),
])
def test_a_document_stays_dirty(client, folder, name, processor, words, indexed):
    define(client, name, processor)
    connector = connect(client, folder, name)
    assert [connector.sync()["failed_document_count"] for _ in range(2)] == [1, 1]
    assert words in connector.failures()[0]["reason"]
    assert len(connector.documents()) == indexed
