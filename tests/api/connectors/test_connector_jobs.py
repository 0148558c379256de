"""Who runs a job and when. The source is a bucket whose listing a test can hold up or fail."""

import threading
from contextlib import suppress
from datetime import datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from harness import Server, until
from harness.cluster import Cluster
from harness.connectors import Connector

pytestmark = pytest.mark.concurrent

SECRET = "hunter2-hunter2"
LISTING = b"<ListBucketResult><IsTruncated>false</IsTruncated></ListBucketResult>"
SETTINGS = {"connectors.retry_delay": "10ms", "connectors.retries": 2,
            "connectors.max_concurrent_jobs": 2}
EVERY_SECOND = {"enabled": True, "interval": "* * * * * ?"}


class Bucket(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.open = threading.Event()
        self.requests, self.statuses = [], []

    def connector(self, client, id="bucket"):
        return Connector(client, id, "s3", {
            "buckets": ["things"], "aws_access_key_id": "id", "aws_secret_access_key": SECRET,
            "endpoint": f"http://127.0.0.1:{self.server_port}", "region": "local",
            "max_attempts": 1})

    def await_requests(self, count):
        until(lambda: len(self.requests) >= count)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        bucket, status = self.server, 403
        if "list-type" in self.path:
            bucket.requests.append(self.path)
            status = bucket.statuses.pop() if bucket.statuses else 200
        with suppress(OSError):  # Its job has been stopped.
            self.send_response(status)
            self.end_headers()
            if status == 200:
                while not bucket.open.wait(0.02):
                    self.wfile.write(b" ")
                self.wfile.write(LISTING)

    def log_message(self, *args):
        pass


@pytest.fixture
def bucket():
    with Bucket() as bucket:
        threading.Thread(target=bucket.serve_forever, args=(0.005,)).start()
        yield bucket
        bucket.open.set()
        bucket.shutdown()


@pytest.fixture(scope="module")
def module_server():
    with Server(settings=SETTINGS) as server:
        yield server


@pytest.fixture
def node(module_server):
    yield module_server
    module_server.check()
    for connector in module_server.client.get("/_connector")["results"]:
        module_server.client.delete(f"/_connector/{connector['id']}", hard=True,
                                    delete_sync_jobs=True)
    until(lambda: not running_here(module_server.client))


def running_here(client):
    """The ids of the jobs that this node is running."""
    tasks = client.get("/_tasks", actions="connector/sync", nodes="_local", detailed=True,
                       group_by="none")["tasks"]
    return [task["description"] for task in tasks]


def test_a_job_leaves_its_mark_on_the_connector_unless_it_is_a_dry_run(node, bucket):
    bucket.open.set()
    connector = bucket.connector(node.client)
    before = connector.record()
    assert connector.sync(dry_run=True)["status"] == "completed"
    assert connector.record() == before
    job = connector.sync()
    assert job["created_at"] and job["started_at"] and job["worker_hostname"]
    assert connector.record().items() >= {
        "status": "connected", "last_sync_status": "completed", "last_synced": job["completed_at"],
        "last_indexed_document_count": 0}.items()


def test_a_record_that_is_put_back_keeps_its_secret(node, bucket):
    bucket.open.set()
    connector = bucket.connector(node.client)
    connector.update("change_detection", change_detection={"fields": ["a.b"]})
    connector.sync()
    record = connector.record()
    connector.update("configuration", configuration=record["configuration"])
    node.client.put(connector.path, record)
    for key in "configuration", "filtering", "scheduling", "change_detection":
        assert connector.record()[key] == record[key]
    assert connector.sync()["status"] == "completed"


def test_jobs_take_turns_and_can_be_cancelled(node, bucket):
    one, two, three = (bucket.connector(node.client, id) for id in ("one", "two", "three"))
    first, second, other, last = one.start(), one.start(), two.start(), three.start()
    bucket.await_requests(2)
    assert [one.job(job)["status"] for job in (first, second, other, last)] == \
        ["in_progress", "pending", "in_progress", "pending"]
    node.client.error(400, "PUT", f"/_connector/_sync_job/{last}/_claim", {"worker_hostname": "x"})
    one.cancel(first)
    assert one.wait(first)["status"] == "canceled"
    bucket.await_requests(3)
    assert [one.job(job)["status"] for job in (second, last)] == ["in_progress", "pending"]
    node.client.delete(two.path)
    assert two.wait(other)["status"] == "canceled"
    bucket.await_requests(4)
    bucket.open.set()
    assert [one.wait(job)["status"] for job in (second, last)] == ["completed"] * 2


@pytest.mark.parametrize("statuses, ending, requests", [
    ([503] * 2, "completed", 3), ([503] * 9, "error", 3), ([400] * 9, "error", 1)])
def test_only_passing_failures_are_retried(node, bucket, statuses, ending, requests):
    bucket.statuses += statuses
    bucket.open.set()
    connector = bucket.connector(node.client)
    job = connector.sync()
    assert (job["status"], len(bucket.requests)) == (ending, requests)
    assert (job["error"] is None) == (ending == "completed")
    record = connector.record()
    assert record["error"] == record["last_sync_error"] == job["error"]
    assert record["status"] == ("error" if job["error"] else "connected")


def test_a_job_outlives_a_stop_and_a_kill(node, bucket):
    connector = bucket.connector(node.client)
    job = connector.start()
    bucket.await_requests(1)
    node.stop()
    node.settings["connectors.max_concurrent_jobs"] = 0
    node.start()
    assert connector.job(job)["status"] == "suspended"
    node.settings.update(SETTINGS)
    node.restart()
    bucket.await_requests(2)
    node.kill()
    bucket.open.set()
    node.start()
    assert connector.wait(job)["status"] == "completed"


def test_a_cluster_runs_each_job_once_wherever_it_can(bucket, tmp_path):
    (tmp_path / "note.txt").write_text("a note")
    with Cluster(2, settings={**SETTINGS, "cluster.lease": "2s"}) as cluster:
        connector = bucket.connector(cluster[0].client)
        latecomer = cluster.add({"connectors.allowed_paths": tmp_path})
        cluster.wait_for_green()

        folder = Connector(cluster[0].client, "folder", "dir", {"directory": str(tmp_path)})
        assert folder.sync().items() >= {"status": "completed", "added_document_count": 1,
                                         "worker_hostname": latecomer.name}.items()
        folder.update("scheduling", scheduling={"full": EVERY_SECOND})
        nowhere = Connector(cluster[0].client, "nowhere", "dir",
                            {"directory": str(tmp_path.parent)})
        refusal = nowhere.sync()["error"]
        assert all(f"on node [{node.name}]" in refusal for node in cluster)

        # The secret was sealed before this node joined.
        until((latecomer.data / "security/keys").exists)
        job = connector.start()
        bucket.await_requests(1)
        [first] = [node for node in cluster if job in running_here(node.client)]
        connector.client = folder.client = cluster.others(first)[0].client
        first.pause()
        bucket.await_requests(2)
        first.resume()
        until(lambda: job not in running_here(first.client))
        assert connector.job(job)["status"] == "in_progress"
        bucket.open.set()
        ended = connector.wait(job)
        assert ended["status"] == "completed" and ended["worker_hostname"] != first.name

        def due_times():
            times = [datetime.fromisoformat(job["scheduled_for"]) for job in folder.jobs()
                     if job["trigger_method"] == "scheduled"]
            return times if len(times) >= 2 else None

        times = until(due_times)
        assert times == sorted(set(times), reverse=True)
        assert all(time.microsecond == 0 for time in times)
