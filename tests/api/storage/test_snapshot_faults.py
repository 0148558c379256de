"""Kills and pauses at each call that a snapshot or a deletion makes to its repository."""

import http.server
import itertools
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from urllib.parse import parse_qs, quote, unquote, urlsplit

import pytest

from harness import Server, until

WAIT = {"wait_for_completion": True}


class Bucket(http.server.ThreadingHTTPServer):
    """Enough of S3, in memory. It can hold up the calls that are signed with the key `first`."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.objects, self.lock = {}, threading.Lock()
        self.hold(None)

    def hold(self, number, methods=("GET", "PUT", "DELETE")):
        """From the call of this number on, among those with these methods."""
        self.left, self.methods, self.drops = number, methods, False
        self.reached, self.released = threading.Event(), threading.Event()

    def admits(self, method):
        with self.lock:
            released = self.released
            if self.left is None or method not in self.methods:
                return True
            self.left -= 1
            if self.left >= 0:
                return True
        self.reached.set()
        released.wait()
        return released is self.released and not self.drops

    def handle_error(self, *arguments):
        """A killed client resets its connections."""


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *arguments):
        pass

    def listing(self, query):
        escape = quote if "encoding-type" in query else str
        return ("<ListBucketResult><IsTruncated>false</IsTruncated>" + "".join(
            f"<Contents><Key>{escape(key)}</Key><Size>{len(value)}</Size><ETag>e</ETag>"
            "<LastModified>2020-01-01T00:00:00.000Z</LastModified></Contents>"
            for key, value in sorted(self.server.objects.copy().items())
            if key.startswith(query["prefix"][0])) + "</ListBucketResult>").encode()

    def do_GET(self):
        url, objects = urlsplit(self.path), self.server.objects
        key = unquote(url.path).removeprefix("/bucket").lstrip("/")
        size = int(self.headers.get("content-length", 0))
        content, reply = self.rfile.read(size), b""
        if len(content) < size or ("=first/" in self.headers["authorization"]
                                   and not self.server.admits(self.command)):
            self.close_connection = True
            return
        if self.command == "PUT":
            objects[key] = content
        elif self.command == "DELETE":
            objects.pop(key, None)
        else:
            reply = objects.get(key) if key else self.listing(parse_qs(url.query))
        self.send_response(404 if reply is None else 200)
        reply = b"<Error><Code>NoSuchKey</Code></Error>" if reply is None else reply
        self.send_header("Content-Length", len(reply))
        self.end_headers()
        self.wfile.write(reply)

    do_PUT = do_DELETE = do_GET


class Scene:
    """Two clusters that write to one repository. The snapshot `base` is of `books`, which both
    have; the first also has `notes`."""

    def __init__(self, bucket, first, second):
        self.bucket, self.first, self.second = bucket, first, second.client
        for server, key in ((first, "first"), (second, "second")):
            server.client.put("/_snapshot/r", {"type": "s3", "settings": {
                "endpoint": f"http://127.0.0.1:{bucket.server_port}", "bucket": "bucket",
                "region": "here", "access_key": key, "secret_key": "secret", "max_retries": 0}})
        first.client.load("books", [{"n": n} for n in range(20)])
        first.client.put("/_snapshot/r/base", **WAIT)
        self.second.post("/_snapshot/r/base/_restore", **WAIT)
        first.client.load("notes", [{"n": 1}])
        self.start = dict(bucket.objects)

    def interrupted(self, method, path, methods):
        """Yields while the first cluster's request is held at each of its calls in turn, with a
        function that lets it go on and gives its status."""
        def call():
            with suppress(OSError), self.first.connect() as client:
                status = client.request(method, path, **WAIT).status
                self.bucket.reached.set()
                return status

        def finish():
            self.bucket.released.set()
            status = future.result()
            self.bucket.hold(None)
            return status

        for number in itertools.count():
            self.bucket.objects = dict(self.start)
            self.bucket.hold(number, methods)
            with ThreadPoolExecutor() as pool:
                future = pool.submit(call)
                try:
                    assert self.bucket.reached.wait(60)
                    if self.bucket.left >= 0:
                        assert finish() == 200 and number >= 3
                        return
                    yield finish
                finally:
                    self.bucket.released.set()

    def check_all(self):
        """Restores each snapshot that is listed, and returns their names."""
        names = [one["snapshot"] for one in self.second.get("/_snapshot/r/*")["snapshots"]]
        for name in names:
            restored = self.second.post(f"/_snapshot/r/{name}/_restore", {
                "rename_pattern": "^", "rename_replacement": "copy-"}, **WAIT)["snapshot"]
            assert self.second.count("copy-books") == 20
            self.second.delete("/" + ",".join(restored["indices"]))
        return set(names)


@pytest.fixture(scope="module")
def scene():
    with Bucket() as bucket, Server() as first, Server() as second:
        threading.Thread(target=bucket.serve_forever, args=(0.01,)).start()
        try:
            yield Scene(bucket, first, second)
        finally:
            bucket.shutdown()


def kill_at_each_change(scene, method, path):
    for finish in scene.interrupted(method, path, ("PUT", "DELETE")):
        scene.first.kill()
        scene.bucket.drops = True
        finish()
        client = scene.first.start().client
        client.post("/_snapshot/r/_cleanup")
        yield client, scene.check_all()
        client.delete("/_snapshot/r/*")
        assert scene.bucket.objects == {}


def test_a_killed_snapshot_harms_no_other_and_frees_its_name(scene):
    outcomes = []
    for client, names in kill_at_each_change(scene, "PUT", "/_snapshot/r/new"):
        outcomes.append(names)
        if "new" not in names:
            client.put("/_snapshot/r/new", **WAIT)
    assert outcomes == [{"base"}] * (len(outcomes) - 1) + [{"base", "new"}]


def test_a_killed_deletion_harms_no_other_snapshot(scene, monkeypatch):
    scene.bucket.objects = dict(scene.start)
    scene.first.client.put("/_snapshot/r/more", **WAIT)
    monkeypatch.setattr(scene, "start", dict(scene.bucket.objects))
    outcomes = [names for _, names in kill_at_each_change(scene, "DELETE", "/_snapshot/r/more")]
    assert outcomes == [{"base", "more"}] + [{"base"}] * (len(outcomes) - 1)


def test_a_paused_snapshot_outlasts_another_cluster_deleting_what_it_borrows(scene):
    for finish in scene.interrupted("PUT", "/_snapshot/r/new", ("GET", "PUT", "DELETE")):
        scene.second.delete("/_snapshot/r/base")
        assert finish() == 200
        assert scene.check_all() == {"new"}


def test_a_paused_deletion_spares_what_another_cluster_takes_meanwhile(scene):
    for finish in scene.interrupted("DELETE", "/_snapshot/r/base", ("GET", "DELETE")):
        scene.second.put("/_snapshot/r/new", **WAIT)
        assert finish() == 200
        assert scene.check_all() == {"new"}


def test_a_paused_snapshot_that_was_taken_for_dead_fails(scene):
    failures = 0
    for finish in scene.interrupted("PUT", "/_snapshot/r/new", ("PUT",)):
        claims = [key for key in list(scene.bucket.objects) if key.endswith(".claim")]
        for claim in claims:  # As another cluster does with one that is a week old.
            del scene.bucket.objects[claim]
        scene.second.delete("/_snapshot/r/base")
        assert finish() == (500 if claims else 200)
        failures += bool(claims)
        listed = scene.second.get("/_snapshot/r/*")["snapshots"]
        assert [one["state"] for one in listed] == ["FAILED" if claims else "SUCCESS"]
    assert failures >= 3


@pytest.mark.parametrize("calls", [0, 3])
def test_a_scheduled_snapshot_that_a_crash_ends_is_taken_again(scene, calls):
    """Its first call comes before it is entered as running, and the policy is due only once."""
    scene.bucket.objects = dict(scene.start)
    scene.bucket.hold(calls)
    schedule = time.strftime("%S %M %H %d %m ? %Y", time.gmtime(time.time() + 1.5))
    scene.first.client.put("/_slm/policy/p", {"name": "due", "repository": "r",
                                              "schedule": schedule})
    assert scene.bucket.reached.wait(60)
    scene.first.kill()
    released = scene.bucket.released
    scene.bucket.hold(None)
    released.set()
    client = scene.first.start().client
    name = until(lambda: client.get("/_slm/policy/p")["p"].get("last_success"))["snapshot_name"]
    assert scene.check_all() == {"base", name}
    client.delete("/_slm/policy/p")
