"""The `s3` source against SeaweedFS, with a relay between them to play faults."""

import http.server
import itertools
import json
import re
import ssl
import threading
from contextlib import suppress
from types import SimpleNamespace

import pytest

from harness import Connection, encode_request
from harness.certificates import make_certificates
from harness.connectors import Connector
from harness.s3 import SECRET_KEY, USER, authorization, object_id, reading

NUMBERS = itertools.count()
ODD_KEYS = ["a b+c~%41&<é>.txt", "bell\a\r\n.txt", "bell-next.txt", "deep/er/what?#=;'\".md",
            "日本語/😀.txt", " lead.txt"]


@pytest.fixture
def bucket(seaweed):
    name = f"objects-{next(NUMBERS)}"
    seaweed.client.create_bucket(name)
    seaweed.store(name, "a.txt", "the first object")
    return name


@pytest.fixture
def connect(client, seaweed, bucket):
    connector = Connector(client, bucket, "s3", seaweed.values(bucket))

    def configured(**values):
        if values:
            connector.configure(**seaweed.values(bucket) | values)
        return connector
    yield configured
    connector.remove()


@pytest.fixture
def relay(seaweed):
    """Passes requests on, unless `intercept(handler)` has dealt with one."""
    state = SimpleNamespace(requests=[], intercept=lambda handler: False, release=threading.Event())

    class Handler(http.server.BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def log_message(self, *arguments):
            pass

        def fetch(self):
            upstream = Connection(seaweed.port)
            reply = upstream.exchange(encode_request(self.command, self.path, None, self.headers))
            upstream.close()
            return reply.status, reply.body, {k: v for k, v in reply.headers.items() if k == "etag"}

        def answer(self, status, body=b"", headers={}, cut_at=None):
            with suppress(OSError):
                self.send_response(status)
                for name, value in {**headers, "Content-Length": len(body)}.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(body[:0 if self.command == "HEAD" else cut_at])
            self.close_connection = cut_at is not None
            return True

        def refuse(self, status, code, message=""):
            return self.answer(status, f"<Error><Code>{code}</Code><Message>{message}</Message>"
                                       "</Error>".encode())

        def do_GET(self):
            state.requests.append((self.command, self.path, self.headers))
            state.intercept(self) or self.answer(*self.fetch())

        do_HEAD = do_GET

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as state.server:
        state.url = f"http://127.0.0.1:{state.server.server_port}"
        threading.Thread(target=state.server.serve_forever, args=(0.01,)).start()
        yield state
        state.release.set()
        state.server.shutdown()


def synced(connector, **counts):
    """The documents by key, after a sync that must end with these counts."""
    job = connector.sync()
    assert job["status"] == "completed", job
    assert {name: job[f"{name}_document_count"] for name in counts} == counts
    return {source["filename"]: source for source in connector.documents().values()}


def error_of(connector):
    job = connector.sync()
    assert job["status"] == "error", job
    return job["error"]


def readers(connector, **counts):
    return {key: [name for name in source["_allow_access_control"] if "account:" not in name]
            for key, source in synced(connector, **counts).items()}


def set_rules(connector, rules):
    connector.update("filtering", advanced_snippet={"value": rules})
    connector.client.put(f"{connector.path}/_filtering/_activate")


def test_objects_become_documents_whatever_their_keys(seaweed, bucket, connect):
    for key in ODD_KEYS:
        seaweed.store(bucket, key, f"text of {ODD_KEYS.index(key)}")
    seaweed.store(bucket, "page.html", "<title>Tides</title><p>High at noon")
    seaweed.store(bucket, "photo.jpg", b"\xff\xd8\xff")
    seaweed.store(bucket, "empty.txt", b"")
    connector = connect(page_size=1)
    found = synced(connector, added=len(ODD_KEYS) + 4, failed=0)
    assert [found[key]["body"] for key in ODD_KEYS] == [f"text of {n}" for n in range(6)]
    assert set(connector.documents()) == {object_id(bucket, key) for key in found}
    assert (found["page.html"]["title"], found["page.html"]["body"]) == ("Tides", "High at noon")
    assert "body" not in found["photo.jpg"] and not found["empty.txt"].get("body")
    first = found["a.txt"]
    assert (first["bucket"], first["size_in_bytes"], first["storage_class"]) == (
        bucket, 16, "STANDARD")
    assert first["owner"] and first["etag"] and first["_timestamp"]
    synced(connect(page_size=1000), skipped=len(found), indexed=0)


@pytest.mark.parametrize("odd", [[], ["top/f0/a+b/x", "top/f0/a b/x"], ["top/c+d/x", "top/é/x"]])
def test_folders_are_listed_side_by_side_and_each_object_once(seaweed, bucket, connect, relay, odd):
    keys = ["top.txt", "top/f0.txt", "top/f0-1/x", *odd,
            *(f"top/f{n % 9}/g{n % 2}/{n}" for n in range(36)),
            *(f"top/f0/{n}" for n in range(40))]
    for key in keys:
        seaweed.store(bucket, key, "text")
    seaweed.client.put(bucket, "top/marker/", b"")
    found = synced(connect(endpoint=relay.url, page_size=16), indexed=len(keys) + 1, failed=0)
    assert sorted(found) == sorted(["a.txt", *keys])
    is_split = any("prefix=top%2Ff8%2F" in path for _, path, _ in relay.requests)
    assert is_split == ("top/c+d/x" not in odd)
    synced(connect(page_size=1000), skipped=len(found), indexed=0, deleted=0)


def test_an_unchanged_object_is_not_asked_for(connect, relay):
    connector = connect(endpoint=relay.url)
    synced(connector, added=1)
    assert [path for _, path, _ in relay.requests if "a.txt" in path]
    relay.requests.clear()
    synced(connector, skipped=1)
    assert not [path for _, path, _ in relay.requests if "a.txt" in path]


def test_advanced_rules_choose_objects_once_each(seaweed, bucket, connect):
    for key in ("docs/b.txt", "docs/c.MD", "docs/d.html", "more/e.md"):
        seaweed.store(bucket, key, "text")
    connector = connect(buckets=["ignored"])
    set_rules(connector, [{"bucket": bucket, "prefix": "docs/", "extension": [".txt", ".md"]},
                          {"bucket": bucket, "extension": [".md"]}])
    assert sorted(synced(connector, indexed=3)) == ["docs/b.txt", "docs/c.MD", "more/e.md"]
    set_rules(connector, [{"bucket": bucket, "suffix": "x"}])
    assert "[suffix]" in error_of(connector)


def test_a_star_is_every_bucket(seaweed, bucket, connect, relay):
    def only_ours(handler):  # Other tests have filled other buckets.
        if handler.path.partition("?")[0] != "/":
            return False
        others = rb"<Bucket><Name>(?!%s<).*?</Bucket>" % bucket.encode()
        return handler.answer(200, re.sub(others, b"", handler.fetch()[1]))
    relay.intercept = only_ours
    assert list(synced(connect(buckets=["*"], endpoint=relay.url))) == ["a.txt"]


def test_a_missing_bucket_deletes_nothing_and_holds_up_no_other(seaweed, bucket, connect):
    synced(connect(), added=1)
    seaweed.client.delete(bucket, "a.txt")
    seaweed.store(bucket, "b.txt", "the second")
    connector = connect(buckets=["no-such-bucket", bucket])
    assert "NoSuchBucket" in json.dumps([connector.sync(), connector.failures()])
    assert set(connector.documents()) == {object_id(bucket, key) for key in ("a.txt", "b.txt")}
    assert "NoSuchBucket" in error_of(connect(buckets=["no-such-bucket"]))


def test_readers_follow_the_policy_and_on_request_the_acls(seaweed, bucket, connect):
    seaweed.store(bucket, "team/b.txt", "text")
    connector = connect()
    assert readers(connector) == {"a.txt": [], "team/b.txt": []}
    assert all(source["_allow_access_control"] for source in connector.documents().values())
    seaweed.client.set_policy(bucket, reading(bucket, "team/*", "ann", "bob"),
                              reading(bucket, "team/*", "bob", effect="Deny"))
    ann = [f"principal:{USER}ann"]
    assert readers(connector, changed=1) == {"a.txt": [], "team/b.txt": ann}

    connect(use_document_level_security=True).sync()
    for acl, expected in (("public-read", ["group:everyone"]), ("private", [])):
        seaweed.client.call("PUT", bucket, "a.txt", query="acl=", headers={"x-amz-acl": acl})
        assert readers(connector, changed=1) == {"a.txt": expected, "team/b.txt": ann}


def test_a_policy_that_cannot_be_read_grants_nothing(seaweed, bucket, connect, relay):
    seaweed.client.set_policy(bucket, reading(bucket, "*"))
    connector = connect(endpoint=relay.url)
    assert readers(connector) == {"a.txt": ["group:everyone"]}
    relay.intercept = lambda h: "?policy" in h.path and h.refuse(403, "AccessDenied")
    assert synced(connector, changed=1)["a.txt"]["_allow_access_control"] == ["_nobody"]


def test_passing_faults_are_retried_and_a_broken_download_resumes(connect, relay):
    faults = {"list-type": [lambda h: h.refuse(503, "SlowDown")],
              "a.txt": [lambda h: h.answer(*h.fetch(), cut_at=4)]}
    relay.intercept = lambda h: any(left.pop()(h) for word, left in faults.items()
                                    if left and word in h.path)
    assert synced(connect(endpoint=relay.url), failed=0)["a.txt"]["body"] == "the first object"
    assert [headers["Range"] for _, path, headers in relay.requests if "a.txt" in path] == [
        None, "bytes=4-"]
    assert not any(faults.values())


def test_an_object_that_changes_after_its_listing_waits_for_the_next_sync(
        seaweed, bucket, connect, relay):
    relay.intercept = lambda h: "a.txt" in h.path and seaweed.store(bucket, "a.txt", "x" * 16)
    connector = connect(endpoint=relay.url)
    assert synced(connector, failed=1) == {}
    assert f"[{bucket}/a.txt]: the object has changed" in connector.failures()[0]["reason"]
    relay.intercept = lambda handler: False
    assert synced(connector, failed=0)["a.txt"]["body"] == "x" * 16


def test_a_job_that_waits_for_the_store_can_be_cancelled(connect, relay):
    reached = threading.Event()
    relay.intercept = lambda handler: reached.set() or relay.release.wait()
    connector = connect(endpoint=relay.url, read_timeout=3600)
    job = connector.start()
    assert reached.wait(60)
    connector.cancel(job)
    assert connector.wait(job)["status"] == "canceled"


def test_a_redirect_is_not_followed(seaweed, connect, relay):
    relay.intercept = lambda h: h.answer(307, headers={"Location": f"{relay.url}/elsewhere"})
    assert "redirects are not followed" in error_of(connect(endpoint=relay.url))
    assert not [path for _, path, _ in relay.requests if "elsewhere" in path]


def test_the_token_the_region_and_the_buckets_host_are_signed(server, bucket, connect, relay):
    token = "session/token+1="
    relay.intercept = lambda h: (h.answer(301, headers={"x-amz-bucket-region": "eu-west-3"})
                                 if h.command == "HEAD" else h.refuse(400, "InvalidToken", token))
    host = f"localhost:{relay.server.server_port}"
    error = error_of(connect(endpoint=f"http://{host}", path_style_access=False,
                             aws_session_token=token))
    assert token not in error + server.log
    method, target, headers = relay.requests[-1]
    assert (headers["Host"], headers["x-amz-security-token"]) == (f"{bucket}.{host}", token)
    names = ("host", "x-amz-content-sha256", "x-amz-date", "x-amz-security-token")
    assert headers["Authorization"] == authorization(
        method, *target.split("?"), {name: headers[name] for name in names}, region="eu-west-3")


def test_a_certificate_is_checked(connect, relay, tmp_path):
    authority, certificate, key = (tmp_path / name for name in ("ca.crt", "s3.crt", "s3.key"))
    make_certificates(authority, certificate, key)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    accept = relay.server.get_request
    relay.server.get_request = lambda: (context.wrap_socket(accept()[0], server_side=True), None)
    assert "certificate" in error_of(connect(endpoint=relay.url.replace("http", "https")))
    assert not relay.requests
    synced(connect(ssl_ca=authority.read_text()), added=1)


@pytest.mark.parametrize("values, words", [
    ({"aws_secret_access_key": SECRET_KEY + "x"}, "SignatureDoesNotMatch"),
    ({"aws_session_token": "a\r\nb: c"}, "session token"),
    ({"endpoint": "file:///tmp"}, "[endpoint]"),
    ({"endpoint": f"http://me:{SECRET_KEY[:5]}@127.0.0.1:1"}, "[endpoint]"),
    ({"region": "a/b"}, "[region]"),
    ({"buckets": ["a/b"]}, "no bucket name"),
    ({"page_size": 0}, "page_size"),
    ({"use_text_extraction_service": True}, "[use_text_extraction_service] is not supported"),
])
def test_a_bad_configuration_is_named(server, connect, values, words):
    error = error_of(connect(**values))
    assert words in error and SECRET_KEY not in error + server.log
