"""The proxy that cross-cluster tests count with must itself count right."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import Client, encode_request, until
from harness.link import Link

REQUEST = encode_request("GET", "/")


def test_requests_in_turn_add_up_and_those_side_by_side_count_once(server):
    with Link(server.port) as link, Client(link.port) as one, Client(link.port) as other:
        with link.counting() as traffic:
            for client in (one, other, one):
                client.exchange(REQUEST)
        assert (traffic.round_trips, traffic.connections) == (3, 2)
        assert traffic.request_bytes == 3 * len(REQUEST)
        with ThreadPoolExecutor() as pool:
            with link.counting(allowed_round_trips=0) as traffic:
                replies = [pool.submit(client.exchange, REQUEST) for client in (one, other)]
                until(lambda: traffic.request_bytes == 2 * len(REQUEST))
                assert not any(reply.done() for reply in replies)
            assert [reply.result().status for reply in replies] == [200, 200]
        assert traffic.round_trips == 1


def test_it_is_no_faster_than_asked(server):
    with Link(server.port, 0.02, 100_000) as link, Client(link.port) as client:
        started = time.monotonic()
        with link.counting() as traffic:
            client.get("/")
        assert time.monotonic() - started >= 0.04 + traffic.reply_bytes * 8 / 100_000


def test_it_fails_within_a_reply_and_mends(server):
    with Link(server.port) as link, Client(link.port) as client, ThreadPoolExecutor() as pool:
        with link.failing("down", after_reply_bytes=20):
            with pytest.raises(ConnectionResetError):
                client.get("/")
            with pytest.raises(ConnectionRefusedError):
                client.get("/")
        with link.failing("hung", after_reply_bytes=20):
            reply = pool.submit(client.get, "/")
            until(lambda: link.failure)
            assert not reply.done()
        assert reply.result() == server.client.get("/")
