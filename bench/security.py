"""Measures what TLS and a login add to a small search on a kept-alive connection.

Each way of calling gets the same searches, in short turns, so that all meet the same noise. The
time is the client's, from before it encrypts a request until it has decrypted the whole reply.
"""

import argparse
import json
import re
import socket
import statistics
import sys
from contextlib import ExitStack
from random import Random
from time import perf_counter_ns
from typing import Any

from bench.report import machine
from bench.workload import Zipf
from harness import Client, Server, encode_request
from harness.secure import SecureServer

DOCUMENTS, TURN_SEARCHES, LIMIT_MICROS = 20_000, 100, 50
WORDS = Zipf([f"word{rank}" for rank in range(5000)])
READER = {"reader": {"indices": [{"names": ["small*"], "privileges": ["read"]}]}}
LENGTH = re.compile(rb"Content-Length: (\d+)\r\n")
PLAIN, JUDGED = "No TLS, no login", "TLS and an API key"


class Way:
    """A blocking socket and no more, since the client's own work is part of the time."""

    def __init__(self, client: Client) -> None:
        self.socket = socket.create_connection(("127.0.0.1", client.port))
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if client.tls:
            self.socket = client.tls.wrap_socket(self.socket, server_hostname="127.0.0.1")
        self.headers = {"Authorization": client.authorization}
        self.turn_micros: list[float] = []

    def search(self, request: bytes) -> tuple[int, bytes]:
        started = perf_counter_ns()
        self.socket.send(request)
        reply = self.socket.recv(1 << 16)
        ended = perf_counter_ns()
        length = LENGTH.search(reply)
        assert length and reply.startswith(b"HTTP/1.1 200"), reply
        start = reply.index(b"\r\n\r\n") + 4
        while len(reply) < start + int(length[1]):
            more = self.socket.recv(1 << 16)
            ended = perf_counter_ns()
            assert more, "the server closed the connection"
            reply += more
        return ended - started, reply[start:]

    def take_turn(self, bodies: list[bytes]) -> list[Any]:
        requests = [encode_request("POST", "/small/_search", body, self.headers) for body in bodies]
        results = [self.search(request) for request in requests]
        self.turn_micros.append(statistics.median(nanos for nanos, _ in results) / 1000)
        # A bulk's pieces land in any order, so equal scores tie differently on each server.
        found = (json.loads(reply)["hits"] for _, reply in results)
        return [(hits["total"], [hit["_score"] for hit in hits["hits"]]) for hits in found]


def load(server: Server) -> None:
    random = Random(1)
    server.client.create("small", {"text": {"type": "text"}}, number_of_replicas=0)
    server.client.load("small", [{"text": " ".join(WORDS.many(random, 20))}
                                 for _ in range(DOCUMENTS)])
    server.client.post("/small/_forcemerge", max_num_segments=1)
    server.client.post("/small/_refresh")


def open_ways(stack: ExitStack) -> dict[str, Way]:
    plain = stack.enter_context(Server())
    login = stack.enter_context(SecureServer())
    both = stack.enter_context(SecureServer(tls=True))
    for server in plain, login, both:
        load(server)
    ways = {PLAIN: Way(plain.client),
            "An API key, no TLS": Way(login.as_key(READER)),
            JUDGED: Way(both.as_key(READER)),
            "TLS and a password": Way(both.as_user("reader", READER["reader"]))}
    for way in ways.values():
        stack.callback(way.socket.close)
    return ways


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=100, help="of 100 searches each way")
    random = Random(2)
    turns = parser.parse_args().turns
    with ExitStack() as stack:
        ways = open_ways(stack)
        for _ in range(turns):
            bodies = [json.dumps({"query": {"match": {"text": word}}}).encode()
                      for word in WORDS.many(random, TURN_SEARCHES)]
            hits = [way.take_turn(bodies) for way in random.sample(list(ways.values()), len(ways))]
            assert all(other == hits[0] for other in hits), "the answers differ"
    added = {name: statistics.median(own - plain for own, plain
                                     in zip(way.turn_micros, ways[PLAIN].turn_micros))
             for name, way in ways.items()}
    print(f"{machine()}\n\n| Way | Median | Added |\n| --- | --- | --- |")
    for name, way in ways.items():
        print(f"| {name} | {statistics.median(way.turn_micros):.0f} µs | {added[name]:.0f} µs |")
    if added[JUDGED] >= LIMIT_MICROS:
        print(f"\n{JUDGED} should add under {LIMIT_MICROS} µs.")
    return int(added[JUDGED] >= LIMIT_MICROS)


if __name__ == "__main__":
    sys.exit(main())
