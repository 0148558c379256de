"""HTTP as clients speak it: framing, compression, limits, and who may call."""

import gzip
import json
import socket
import zlib
from contextlib import ExitStack, suppress

import pytest

DOCUMENT = b'{"title":"a wide sea"}'
GZIP = {"Content-Encoding": "gzip"}


def connect(server):
    return socket.create_connection(("127.0.0.1", server.port), timeout=30)


def read_to_end(connection):
    with connection.makefile("rb") as stream:
        return stream.read()


def raw_exchange(server, request):
    """Everything the server sends until it closes the connection."""
    with connect(server) as connection:
        connection.sendall(request)
        return read_to_end(connection)


def chunked(body, size):
    pieces = [body[at:at + size] for at in range(0, len(body), size)] + [b""]
    return b"".join(b"%x\r\n%s\r\n" % (len(piece), piece) for piece in pieces)


def put_head(*headers):
    return b"\r\n".join([b"PUT /i/_doc/1 HTTP/1.1", b"Content-Type: application/json",
                         b"Connection: close", *headers, b"", b""])


def test_head_has_no_body_and_pipelined_requests_are_answered_in_order(server):
    replies = raw_exchange(server, b"HEAD / HTTP/1.1\r\n\r\n"
                                   b"GET /absent HTTP/1.1\r\nConnection: close\r\n\r\n")
    first, second, body = replies.split(b"\r\n\r\n")
    assert first.startswith(b"HTTP/1.1 200") and b"X-Elastic-Product: Elasticsearch" in first
    assert second.startswith(b"HTTP/1.1 404")
    assert json.loads(body)["error"]["type"] == "index_not_found_exception"


def test_the_path_is_split_before_it_is_decoded(client):
    assert client.put("/i/_doc/a%2Fb%20c+d%C3%A9", DOCUMENT)["_id"] == "a/b c+dé"
    assert client.get("/i/_doc/a%2Fb%20c%2Bdé?&filter_path=_id%2Cfound&") == {
        "_id": "a/b c+dé", "found": True}


@pytest.mark.parametrize("target", ["/i/_doc/%zz", "/i/_doc/%4", "/i/_doc/%FF", "/?pretty=%"])
def test_a_bad_escape_is_refused(client, target):
    assert "URL" in client.error(400, "GET", target)["reason"]


@pytest.mark.parametrize("encoding, body", [
    ("gzip", gzip.compress(DOCUMENT)),
    ("gzip", gzip.compress(DOCUMENT[:-1]) + gzip.compress(DOCUMENT[-1:])),
    ("deflate", zlib.compress(DOCUMENT)),
    ("identity", DOCUMENT),
], ids=["gzip", "two members", "deflate", "identity"])
def test_compressed_bodies_are_inflated(client, encoding, body):
    client.put("/i/_doc/1", body, headers={"Content-Encoding": encoding})
    assert client.get("/i/_doc/1")["_source"] == json.loads(DOCUMENT)


def test_truncated_or_unknown_compression_writes_nothing(client):
    whole = gzip.compress(DOCUMENT)
    for size in range(1, len(whole)):
        assert "gzip" in client.error(400, "PUT", "/i/_doc/1", whole[:size], headers=GZIP)["reason"]
    error = client.error(400, "PUT", "/i/_doc/1", whole, headers={"Content-Encoding": "br"})
    assert "[br]" in error["reason"]
    assert client.request("HEAD", "/i").status == 404


@pytest.mark.parametrize("count", [5, 900], ids=["whole", "streamed"])
def test_large_replies_are_compressed_on_request(client, count):
    client.load("i", [{"text": f"{n} " * 500} for n in range(count)])
    search = {"size": count, "sort": "_doc"}
    plain = client.request("POST", "/i/_search", search, headers={"Accept-Encoding": "gzip;q=0"})
    packed = client.request("POST", "/i/_search", search, headers={"Accept-Encoding": "br, gzip"})
    assert packed.headers["content-encoding"] == "gzip"
    assert ("transfer-encoding" in packed.headers) == (count > 5)
    assert json.loads(gzip.decompress(packed.body))["hits"] == plain.json["hits"]


def test_chunked_bodies_and_expect_continue(server):
    with connect(server) as connection:
        connection.sendall(put_head(b"Transfer-Encoding: chunked", b"Expect: 100-continue"))
        assert connection.recv(100).startswith(b"HTTP/1.1 100")
        connection.sendall(chunked(DOCUMENT, 3))
        assert read_to_end(connection).startswith(b"HTTP/1.1 201")


def test_oversized_bodies_get_413_however_they_come(start_server):
    server = start_server(settings={"http.max_content_length": "1mb"})
    body = b'{"a":"%s"}' % (b"x" * 20_000_000)
    packed = gzip.compress(body)
    for request in [
        put_head(b"Content-Length: %d" % len(body)) + body,
        put_head(b"Content-Length: 99999999999", b"Expect: 100-continue"),
        put_head(b"Transfer-Encoding: chunked") + chunked(body, 50000),
        put_head(b"Content-Length: %d" % len(packed), b"Content-Encoding: gzip") + packed,
    ]:
        reply = raw_exchange(server, request)
        assert reply.startswith(b"HTTP/1.1 413") and b"http.max_content_length" in reply
    assert server.client.put("/i/_doc/1", DOCUMENT.ljust(1 << 20))["result"] == "created"


def test_a_body_over_the_budget_gets_429(start_server):
    client = start_server(settings={"network.breaker.inflight_requests.limit": "1mb"}).client
    error = client.error(429, "PUT", "/i/_doc/1", DOCUMENT.ljust(2 << 20))
    assert error["type"] == "circuit_breaking_exception"
    for _ in range(5):
        client.put("/i/_doc/1", DOCUMENT.ljust(900_000))


@pytest.mark.parametrize("headers", [
    [b"Content-Length: 2", b"Content-Length: 3"],
    [b"Content-Length: 2", b"Transfer-Encoding: chunked"],
    [b"Content-Length : 2"],
    [b"Content-Length: 2", b"X-Note: a\rb"],
    [b"Transfer-Encoding: gzip"],
    [b"Content-Length: 2", b"Host: localhost", b"Host: localhost"],
])
def test_ambiguous_framing_is_refused(server, client, headers):
    assert raw_exchange(server, put_head(*headers) + b"{}").startswith(b"HTTP/1.1 400")
    assert client.request("HEAD", "/i").status == 404


@pytest.mark.parametrize("headers, status", [
    ({"Host": "LOCALHOST:9200"}, 200),
    ({"Host": "[::1]:9200"}, 200),
    ({"Host": "127.0.0.1:1", "Origin": "http://127.0.0.1:1"}, 200),
    ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "navigate"}, 200),
    ({"Host": "example.com"}, 403),
    ({"Host": "127.0.0.1.example.com"}, 403),
    ({"Host": "localhost.example.com:9200"}, 403),
    ({"Origin": "http://example.com"}, 403),
    ({"Origin": "http://127.0.0.1:3000"}, 403),
    ({"Origin": "null"}, 403),
    ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "no-cors"}, 403),
])
def test_web_pages_cannot_call(client, headers, status):
    reply = client.request("GET", "/", headers=headers)
    assert reply.status == status
    assert ("cluster_name" in reply.json) == (status == 200)


@pytest.mark.parametrize("name, fits", [
    (b"X-Padding", 28_000), (b"Cookie", 14_000), (b"X-Opaque-Id", 2048)])
def test_no_long_header_makes_a_write_go_unanswered(server, client, name, fits):
    def put(size):
        head = put_head(b"Content-Length: 2", name + b": a=" + b"b" * (size - 2))
        with suppress(ConnectionResetError):
            return raw_exchange(server, head + b"{}")[9:12]
    assert put(fits) == b"201" and put(fits + 700) == b"400"
    for size in [*range(15_800, 16_400, 50), *range(32_000, 32_800, 50)]:
        if size > fits:
            assert put(size) != b"200"
    assert client.get("/i/_doc/1")["_version"] == 1


def test_idle_and_half_sent_requests_block_nobody(start_server):
    server = start_server()
    with ExitStack() as stack:
        for n in range(300):
            stack.enter_context(connect(server)).sendall(b"GET / HT"[:n % 9])
        assert server.client.request("GET", "/").status == 200
        server.stop()
