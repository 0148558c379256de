"""A web server's access log, parsed on its way in by a pipeline of grok, date and set."""

import time
from collections.abc import Iterator
from random import Random
from typing import Any

from bench.workload import (Phase, Read, Shape, Workload, Zipf, agg, all_of, between, phase,
                            summary, term)
from bench.workloads.logs import (AGENTS, CLIENTS, EVENTS, KEYWORD, METHODS, PATHS, SPAN, START,
                                  USERS, hours, nearly_all, over_time)
from harness.answers import Rules
from harness.probe import Json

LINES = 300_000
ZONES = {"+0000": 0, "+0100": 3600, "-0500": -5 * 3600}

PIPELINE: Json = {"processors": [
    {"grok": {"field": "message", "patterns": [
        r'%{IPORHOST:client.address} %{USER:user.ident} %{USER:user.name} \[%{HTTPDATE:time}\] '
        r'"%{WORD:http.method} %{NOTSPACE:http.path} HTTP/%{NUMBER:http.version}" '
        r'%{INT:http.status:int} (?:-|%{INT:http.bytes:long}) '
        r'"%{DATA:http.referrer}" "%{DATA:http.agent}"']}},
    {"date": {"field": "time", "formats": ["dd/MMM/yyyy:HH:mm:ss Z"]}},
    {"set": {"field": "event.dataset", "value": "web.access"}},
]}

PROPERTIES = {
    "@timestamp": {"type": "date"},
    "message": {"type": "text"},
    "time": KEYWORD,
    "client": {"properties": {"address": {"type": "ip"}}},
    "user": {"properties": {"ident": KEYWORD, "name": KEYWORD}},
    "event": {"properties": {"dataset": KEYWORD}},
    "http": {"properties": {
        "method": KEYWORD, "path": KEYWORD, "version": KEYWORD, "referrer": KEYWORD,
        "agent": KEYWORD, "status": {"type": "short"}, "bytes": {"type": "long"},
    }},
}


def lines(count: int) -> Iterator[str]:
    r = Random(count)
    columns: tuple[Zipf[Any], ...] = (EVENTS, CLIENTS, USERS, METHODS, PATHS, PATHS, AGENTS)
    for n, row in enumerate(zip(*(column.many(r, count) for column in columns))):
        (_, status, _), client, user, method, path, came_from, agent = row
        zone = r.choice(list(ZONES))
        at = time.gmtime((START + n * SPAN // count) // 1000 + ZONES[zone])
        if r.random() < 0.1:
            client = f"2001:db8:{r.getrandbits(8):x}::{r.getrandbits(16):x}"
        size = "-" if status in (204, 304) else int(r.expovariate(1 / 6000)) + 120
        referrer = f"https://shop.example{came_from}" if r.random() < 0.6 else "-"
        yield (f'{{"create":{{}}}}\n{{"message":"{client} - {user if r.random() < 0.3 else "-"} '
               f'[{time.strftime("%d/%b/%Y:%H:%M:%S", at)} {zone}] '
               f'\\"{method} {path} HTTP/{r.choice(["1.1", "2.0"])}\\" {status} {size} '
               f'\\"{referrer}\\" \\"Mozilla/5.0 {agent}\\""}}\n')


def phases(scale: float) -> list[Phase]:
    return [phase("index", lines(int(LINES * scale)))]


SHAPES: dict[str, Shape] = {
    "client_lines": lambda r: {
        "query": term("client.address", CLIENTS.one(r)), "sort": [{"@timestamp": "desc"}]},
    "count_failures": lambda r: Read("count", {"query": all_of(
        between("http.status", 400, 600), term("event.dataset", "web.access"), hours(r, 48))}),
    "agg_methods_bytes": lambda r: summary(
        nearly_all(r), by=agg("terms", "http.method", {"bytes": agg("sum", "http.bytes")})),
    "agg_agents": lambda r: summary(hours(r, 72), by=agg("terms", "http.agent")),
    "agg_hours": lambda r: summary(nearly_all(r), by=over_time(fixed_interval="1h")),
}

WORKLOAD = Workload("pipeline", PROPERTIES, phases, SHAPES, rules=Rules(ids=False),
                    settings={"default_pipeline": "access"}, pipelines={"access": PIPELINE})
