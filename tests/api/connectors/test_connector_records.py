"""The records of connectors, jobs and secrets. Nothing here runs a sync."""

import base64
import subprocess

import pytest

from harness import trawl_binary, until
from harness.connectors import Connector

SECRET = "hunter2-hunter2"
MASK = "********"
JOBS = "/_connector/_sync_job"
FIELDS = {"host": {"label": "Host", "value": "one"}, "depth": {"label": "Depth", "value": 1},
          "token": {"label": "Token", "sensitive": True, "value": SECRET}}
BUCKET = {"buckets": "a, b", "aws_access_key_id": "id", "aws_secret_access_key": SECRET}


def rule(**members):
    return {"id": "r", "order": 3, "policy": "exclude", "field": "path", "rule": "regex",
            "value": "a.*", **members}


@pytest.fixture(autouse=True)
def tidy(client):
    yield
    for connector in client.get("/_connector", include_deleted=True)["results"]:
        client.delete(f"/_connector/{connector['id']}", hard=True, delete_sync_jobs=True)


@pytest.fixture
def outside(client):
    client.put("/_connector/wiki", {"index_name": "wiki", "service_type": "wiki"})
    client.put("/_connector/wiki/_configuration", {"configuration": FIELDS})
    return "/_connector/wiki"


@pytest.fixture
def bucket(client):
    return Connector(client, "bucket", "s3", BUCKET)


def values_of(record):
    return {name: field["value"] for name, field in record["configuration"].items()}


def test_connectors_are_listed_and_deleted(client, outside, bucket):
    def listed(**params):
        return [connector["id"] for connector in client.get("/_connector", **params)["results"]]

    assert listed() == ["bucket", "wiki"]
    assert listed(service_type="s3") == listed(size=1) == listed(query="uck") == ["bucket"]
    assert listed(**{"from": 9}) == []
    assert "used by another" in client.error(400, "POST", "/_connector",
                                             {"index_name": "wiki"})["reason"]
    client.delete(outside)
    client.error(404, "GET", outside)
    client.error(404, "POST", JOBS, {"id": "wiki"})
    assert client.get(outside, include_deleted=True)["deleted"] is True
    assert client.put(outside)["result"] == "created"
    assert client.get("/_all", expand_wildcards="all") == {}


def test_values_take_the_types_of_their_fields(client, bucket):
    bucket.configure(page_size="7", path_style_access="false")
    record = bucket.record()
    assert record["status"] == "configured"
    assert values_of(record).items() >= {"buckets": ["a", "b"], "page_size": 7,
                                         "path_style_access": False}.items()
    assert record["configuration"].keys() == \
        client.get("/_connector/_service_types")["s3"]["configuration"].keys()
    bucket.configure(aws_access_key_id=None)
    assert bucket.record()["status"] == "needs_configuration"
    assert "[aws_access_key_id]" in client.error(400, "POST", JOBS, {"id": "bucket"})["reason"]


@pytest.mark.parametrize("part, body, named", [
    ("configuration", {"values": {"page_size": "many"}}, "[page_size]"),
    ("configuration", {"values": {"page_size": -1}}, "[page_size]"),
    ("configuration", {"values": {"path_style_access": 2}}, "[path_style_access]"),
    ("configuration", {"values": {"buckets": [["a"]]}}, "[buckets]"),
    ("configuration", {"values": {"region": "a\0b"}}, "[region]"),
    ("configuration", {"values": {"region": "x", "colour": "red"}}, "[colour]"),
    ("configuration", {"values": {"aws_secret_access_key": [SECRET]}}, "[aws_secret_access_key]"),
    ("configuration", {"values": {"aws_session_token": MASK}}, "[aws_session_token]"),
    ("configuration", {"values": {"endpoint": "http://127.0.0.1:1"}}, "[aws_secret_access_key]"),
    ("configuration", {"values": {"region": "x" * 600_000}}, "512 KB"),
    ("last_sync", '{"sync_cursor":' + "[" * 198 + "]" * 198 + "}", "32 levels"),
    ("scheduling", {"scheduling": {"full": {"enabled": True, "interval": "0 0 * * *"}}}, "cron"),
    ("filtering", {"rules": [rule(value="(")]}, "("),
    ("filtering", {"rules": [rule(policy="maybe")]}, "[policy]"),
    ("change_detection", {"change_detection": {"mode": "fields"}}, "[fields]"),
    ("status", {"status": "created"}, "[configured] to [created]"),
    ("name", {"name": "n", "title": "t"}, "[title]"),
    ("colour", {}, "[_colour]"),
], ids=lambda value: str(value)[:30])
def test_a_bad_update_is_named_and_changes_nothing(client, bucket, part, body, named):
    before = bucket.record()
    reason = client.error(400, "PUT", f"{bucket.path}/_{part}", body)["reason"]
    assert named in reason and SECRET not in reason
    assert bucket.record() == before


def test_rules_are_activated_only_for_known_sources(client, outside, bucket):
    bucket.update("filtering", rules=[rule()])
    [domain] = bucket.record()["filtering"]
    assert domain["active"] == domain["draft"]
    assert [(r["id"], r["order"]) for r in domain["active"]["rules"]] == [("r", 3), ("DEFAULT", 4)]

    client.put(f"{outside}/_filtering", {"rules": [rule()]})
    client.error(400, "PUT", f"{outside}/_filtering/_activate")
    client.put(f"{outside}/_filtering/_validation",
               {"validation": {"state": "valid", "errors": []}})
    assert len(client.get(outside)["filtering"][0]["active"]["rules"]) == 1
    client.put(f"{outside}/_filtering/_activate")
    assert len(client.get(outside)["filtering"][0]["active"]["rules"]) == 2


@pytest.mark.parametrize("part, body, kept", [
    ("name", {"name": "other"}, True),
    ("configuration", {"values": {"depth": 1, "token": MASK}}, True),
    ("configuration", {"values": {"depth": 2}}, False),
    ("index_name", {"index_name": "other"}, False),
])
def test_the_cursor_goes_when_it_is_outdated(client, outside, part, body, kept):
    client.put(f"{outside}/_last_sync", {"sync_cursor": {"at": 5}})
    client.put(f"{outside}/_{part}", body)
    assert client.get(outside)["sync_cursor"] == ({"at": 5} if kept else None)


def test_a_secret_does_not_follow_its_host(client, outside):
    record = client.get(outside)
    record["configuration"]["host"]["value"] = "two"
    without_host = {"token": record["configuration"]["token"]}
    for path, body in [(outside, record),
                       (f"{outside}/_configuration", {"configuration": record["configuration"]}),
                       (f"{outside}/_configuration", {"configuration": without_host})]:
        assert "give [token] again" in client.error(400, "PUT", path, body)["reason"]
    client.put(f"{outside}/_configuration", {"values": {"host": "two", "token": SECRET}})
    assert values_of(client.get(outside)) == {"host": "two", "depth": 1, "token": MASK}
    client.put(f"{outside}/_service_type", {"service_type": "s3"})
    assert MASK not in values_of(client.get(outside)).values()


def test_secrets_are_nowhere_in_the_clear(client, server, outside, bucket):
    job = client.post(JOBS, {"id": "wiki"})["id"]
    client.put("/_connector/_secret/stored", {"value": SECRET})
    assert client.get("/_connector/_secret/stored") == {"id": "stored", "value": SECRET}
    seen = [client.request("GET", path).body for path in
            ["/_connector", outside, bucket.path, JOBS, f"{JOBS}/{job}", "/_cluster/state",
             "/*/_search?expand_wildcards=all"]]
    assert not any(b"sealed" in body for body in seen)
    files = [path.read_bytes() for path in server.data.rglob("*") if path.is_file()]
    assert any(b"connector_secret/stored" in content for content in files)
    for content in [*seen, *files, server.log.encode()]:
        assert SECRET.encode() not in content
        assert base64.b64encode(SECRET.encode()) not in content
    client.delete("/_connector/_secret/stored")
    client.error(404, "GET", "/_connector/_secret/stored")


def test_an_outside_service_drives_its_own_jobs(client, outside):
    job = f"{JOBS}/{client.post(JOBS, {'id': 'wiki'})['id']}"
    assert client.get(job, wait_for_completion=True, timeout="20ms")["status"] == "pending"
    client.error(400, "PUT", f"{job}/_complete")
    client.put(f"{job}/_claim", {"worker_hostname": "far"})
    client.put(f"{job}/_stats", {"indexed_document_count": 4, "deleted_document_count": 0,
                                 "indexed_document_volume": 1})
    client.put(f"{job}/_cancel")
    assert client.get(job)["status"] == "canceling"
    client.put(f"{job}/_complete")
    assert client.get(job).items() >= {"status": "canceled", "worker_hostname": "far",
                                       "indexed_document_count": 4}.items()
    assert "[dry_run]" in client.error(400, "POST", JOBS, {"id": "wiki", "dry_run": True})["reason"]


def test_jobs_do_not_pile_up(client, outside):
    jobs = [client.post(JOBS, {"id": "wiki"})["id"] for _ in range(100)]
    client.error(429, "POST", JOBS, {"id": "wiki"})
    for job in jobs:
        client.put(f"{JOBS}/{job}/_cancel")
    jobs.append(client.post(JOBS, {"id": "wiki"})["id"])
    assert [job["id"] for job in client.get(JOBS, size=500)["results"]] == jobs[:0:-1]
    client.delete(outside, delete_sync_jobs=True)
    assert client.get(JOBS)["count"] == 0


def test_a_single_node_takes_its_secrets_into_a_cluster(start_server, start_cluster, tmp_path):
    subprocess.run([trawl_binary(), "certificates", tmp_path], check=True, capture_output=True)
    cluster = start_cluster(0, settings={"transport.ssl.directory": tmp_path})
    first = cluster.add(start=False)
    alone = start_server(data=first.data)
    alone.client.put("/_connector/_secret/old", {"value": "from before"})
    alone.stop()
    first.start()
    second = cluster.add()
    second.client.put("/_connector/_secret/new", {"value": "from now"})
    assert first.client.get("/_connector/_secret/new")["value"] == "from now"
    until(lambda: second.client.request("GET", "/_connector/_secret/old").status == 200)
    assert second.client.get("/_connector/_secret/old")["value"] == "from before"
