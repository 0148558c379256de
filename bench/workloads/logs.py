"""A week of generated service logs, nearly in time order, with ids left to the engine."""

import time
from collections.abc import Iterator
from random import Random

from bench.workload import (Phase, Read, Shape, SteadyLoad, Workload, Zipf, agg, all_of, between,
                            match, phase, summary, term)
from harness.answers import Rules
from harness.probe import Json

LINES = 1_000_000
HOUR = 3_600_000
START = 1_741_132_800_000  # 2025-03-05, so that the week holds a change to summer time.
SPAN = 7 * 24 * HOUR
BATCH = 10_000

NOUNS = """order cart payment invoice account session profile product review shipment coupon refund
message report upload image token address wishlist subscription""".split()
SERVICES = Zipf([f"{noun}-{role}" for role in ("api", "worker") for noun in NOUNS], 0.8)
REGIONS = ["eu-west", "eu-north", "us-east", "us-west", "ap-south"]
HOSTS = Zipf([f"node-{n:03}.{REGIONS[n % 5]}" for n in range(400)], 0.4)
USERS = Zipf([f"u{n * 7919 % 1_000_003:07}" for n in range(100_000)], 0.7)
CLIENTS = Zipf([f"10.{n * 37 % 256}.{n * 101 % 251}.{1 + n % 241}" for n in range(50_000)], 0.7)
PATHS = Zipf([f"/api/v{1 + n % 3}/{NOUNS[n % 20]}s/{n * 613 % 99_991}" for n in range(20_000)], 0.9)
METHODS = Zipf(["GET", "POST", "PUT", "DELETE", "PATCH"], 2.0)
AGENTS = Zipf([f"{name}/{major}.{minor} ({system})" for major in range(131, 125, -1)
               for minor, name in enumerate(("Chrome", "Firefox", "Safari", "shop-app"))
               for system in ("Windows NT 10.0; Win64; x64", "Android 14; Mobile", "X11; Linux")])
CAUSES = Zipf(["connection reset by peer", "deadline exceeded", "too many open files",
               "deadlock detected", "certificate has expired", "no route to host",
               "disk quota exceeded", "broken pipe", "checksum mismatch", "pool exhausted"])
EVENTS = Zipf([
    ("info", 200, "{method} {path} completed in {ms} ms"),
    ("info", 200, "served {noun} {n} from cache for user {user}"),
    ("debug", 200, "query on table {noun} returned {few} rows after {ms} ms"),
    ("info", 201, "created {noun} {n} for user {user}"),
    ("info", 304, "{noun} {n} not modified since last request"),
    ("warn", 404, "{noun} {n} not found while handling {method} {path}"),
    ("info", 204, "published {noun} event to queue partition {few} at offset {n}"),
    ("debug", 200, "cache miss for {noun} {n}, loading from the primary database"),
    ("info", 302, "redirecting user {user} to the login page, session expired"),
    ("warn", 401, "authentication failed for user {user}: invalid token signature"),
    ("error", 500, "failed to update {noun} {n}: {cause}"),
    ("warn", 429, "rate limit reached for user {user}, retry after {few} seconds"),
    ("warn", 200, "slow request {method} {path} took {ms} ms waiting for a database connection"),
    ("error", 502, "upstream {noun} service unavailable after {few} attempts: {cause}"),
    ("warn", 400, "validation failed for {noun}: required field is missing"),
    ("error", 504, "timeout while calling the {noun} gateway, rolling back transaction {n}"),
], 1.2)
WORDS = "cache database failed timeout queue expired upstream validation retry created".split()
PHRASES = ["not found", "cache miss", "rate limit reached", "rolling back", "session expired",
           *CAUSES.values]

KEYWORD = {"type": "keyword"}
PROPERTIES = {
    "@timestamp": {"type": "date"},
    "level": KEYWORD, "service": KEYWORD, "host": KEYWORD, "user": KEYWORD, "trace": KEYWORD,
    "client": {"type": "ip"},
    "http": {"properties": {
        "method": KEYWORD, "path": KEYWORD, "agent": KEYWORD,
        "status": {"type": "short"}, "bytes": {"type": "long"},
    }},
    "duration": {"type": "float"},
    "message": {"type": "text"},
}


def trace_id(line: int) -> str:
    return f"{(line + 1) * 0x9E3779B97F4A7C15 % 2**64:016x}"


def lines(count: int, start: int, span: int, first: int = 0) -> Iterator[str]:
    r = Random(start)
    second, prefix = 0, ""
    columns = (SERVICES, HOSTS, USERS, CLIENTS, PATHS, METHODS, AGENTS, CAUSES)
    for base in range(0, count, BATCH):
        rows = zip(range(base, count), EVENTS.many(r, BATCH), *(c.many(r, BATCH) for c in columns))
        for n, event, service, host, user, client, path, method, agent, cause in rows:
            level, status, template = event
            bits = r.getrandbits(48)
            at = start + n * span // count + bits % 2000  # Shippers deliver a little out of order.
            if at // 1000 != second:
                second = at // 1000
                prefix = time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(second))
            ms = r.lognormvariate(3, 1) * (8 if status >= 500 else 1)
            message = template.format(method=method, path=path, ms=int(ms), user=user, cause=cause,
                                      noun=NOUNS[(bits >> 11) % 20], n=(bits >> 16) % 900_000,
                                      few=1 + (bits >> 40) % 32)
            yield (f'{{"create":{{}}}}\n{{"@timestamp":"{prefix}.{at % 1000:03}Z",'
                   f'"level":"{level}","service":"{service}","host":"{host}","user":"{user}",'
                   f'"trace":"{trace_id(first + n)}","client":"{client}",'
                   f'"http":{{"method":"{method}","path":"{path}","agent":"{agent}",'
                   f'"status":{status},"bytes":{int(r.expovariate(1 / 6000)) + 120}}},'
                   f'"duration":{ms:.2f},"message":"{message}"}}\n')


def phases(scale: float) -> list[Phase]:
    return [phase("index", lines(int(LINES * scale), START, SPAN))]


def later_lines(count: int, bulk_size: int) -> Phase:
    return phase("steady", lines(count, START + SPAN, HOUR, first=2**32), bulk_size)


def hours(r: Random, count: int) -> Json:
    start = START + r.randrange(SPAN - count * HOUR)
    return between("@timestamp", start, start + count * HOUR)


def nearly_all(r: Random) -> Json:
    """The whole week but for a few minutes, so that no two aggregations are the same."""
    return between("@timestamp", START + r.randrange(HOUR // 6), START + SPAN + HOUR)


def service(r: Random) -> Json:
    return term("service", SERVICES.one(r))


def over_time(aggs: Json | None = None, **interval: str) -> Json:
    return agg("date_histogram", "@timestamp", aggs, **interval)


NEWEST = [{"@timestamp": "desc"}]
SHAPES: dict[str, Shape] = {
    "match_all": lambda r: {"size": r.randint(5, 15), "sort": NEWEST, "query": {"match_all": {}}},
    "term_unique": lambda r: {"query": term("trace", trace_id(r.randrange(LINES)))},
    "term_keyword": lambda r: {"query": term("host", HOSTS.one(r))},
    "term_number": lambda r: {"query": term("http.bytes", r.randrange(120, 9000))},
    "term_ip_block": lambda r: {"query": term("client", f"10.{r.randrange(256)}.0.0/16")},
    "terms": lambda r: {"query": {"terms": {"user": r.sample(USERS.values, 30)}}},
    "prefix": lambda r: {"query": {"prefix": {"http.path": PATHS.one(r)[:-3]}}},
    "range_time": lambda r: {"query": hours(r, 6)},
    "range_number": lambda r: {"query": between("http.bytes", n := r.randrange(30_000), n + 500)},
    "match": lambda r: {"query": match("message", f"{r.choice(WORDS)} {r.choice(NOUNS)}")},
    "phrase": lambda r: {"query": {"bool": {
        "must": {"match_phrase": {"message": r.choice(PHRASES)}}, "filter": hours(r, 48)}}},
    "filters_newest": lambda r: {
        "query": all_of(service(r), term("level", "error"), hours(r, 24)), "sort": NEWEST},
    "must_not": lambda r: {"sort": NEWEST, "query": {"bool": {
        "filter": term("host", HOSTS.one(r)), "must_not": [term("level", "info"), service(r)]}}},
    "query_string": lambda r: {"sort": NEWEST, "query": {"query_string": {
        "default_field": "message",
        "query": f"({r.choice(WORDS)} OR {r.choice(NOUNS)}) AND http.status:[400 TO 599]"
                 f" AND NOT http.method:{METHODS.one(r)}"}}},
    "sort_oldest": lambda r: {"query": service(r), "sort": [{"@timestamp": "asc"}]},
    "sort_number": lambda r: {"query": hours(r, 72), "sort": [{"duration": "desc"}]},
    "sort_keyword": lambda r: {"query": service(r), "sort": [{"user": "asc"}, *NEWEST]},
    "page_deep": lambda r: {"query": service(r), "sort": NEWEST, "from": r.randint(900, 1100)},
    "page_500_hits": lambda r: {"query": hours(r, 12), "sort": NEWEST, "size": 500},
    "search_after": lambda r: Read("search_after", {
        "query": all_of(service(r), hours(r, 96)), "sort": NEWEST, "size": 50}, pages=5),
    "scroll": lambda r: Read("scroll", {
        "query": all_of(term("level", "warn"), hours(r, 4)), "sort": ["_doc"], "size": 1000}),
    "count": lambda r: Read("count", {"query": all_of(service(r), term("http.status", 200))}),
    "total_hits": lambda r: {
        "query": all_of(match("message", r.choice(WORDS)), hours(r, 96)), "sort": NEWEST,
        "track_total_hits": True},
    "agg_terms": lambda r: summary(nearly_all(r), by=agg("terms", "service")),
    "agg_terms_unfiltered": lambda r: summary(
        {"match_all": {}}, by=agg("terms", r.choice(["service", "host"]), size=r.randint(5, 25))),
    "agg_terms_many": lambda r: summary(nearly_all(r), by=agg("terms", "user", size=20)),
    "agg_terms_number": lambda r: summary(service(r), by=agg("terms", "http.status")),
    "agg_terms_avg": lambda r: summary(
        nearly_all(r), by=agg("terms", "host", {"mean": agg("avg", "duration")}, size=25)),
    "agg_terms_terms": lambda r: summary(
        hours(r, 72), by=agg("terms", "service", {"by": agg("terms", "level")})),
    "agg_histogram": lambda r: summary(
        nearly_all(r), by=agg("histogram", "http.bytes", interval=r.randint(10, 20) * 100)),
    "agg_hours": lambda r: summary(nearly_all(r), by=over_time(fixed_interval="1h")),
    "agg_days_zone_sum": lambda r: summary(nearly_all(r), by=over_time(
        {"bytes": agg("sum", "http.bytes")}, calendar_interval="day",
        time_zone=r.choice(["America/New_York", "Europe/Berlin", "Asia/Kolkata"]))),
    "agg_hours_terms": lambda r: summary(
        all_of(hours(r, 48), service(r)),
        by=over_time({"by": agg("terms", "level")}, calendar_interval="hour")),
    "agg_range": lambda r: summary(nearly_all(r), by=agg("range", "duration", ranges=[
        {"to": (n := r.randint(5, 20))}, {"from": n, "to": 10 * n}, {"from": 10 * n}])),
    "agg_filter_min_max": lambda r: summary(nearly_all(r), one={"filter": service(r), "aggs": {
        "least": agg("min", "duration"), "most": agg("max", "duration")}}),
    "agg_filters": lambda r: summary(nearly_all(r), by={"filters": {"filters": {
        "failed": between("http.status", 500, 600), "service": service(r),
        "word": match("message", r.choice(WORDS))}}}),
    "agg_stats": lambda r: summary(
        nearly_all(r), bytes=agg("stats", "http.bytes"), timed=agg("value_count", "duration")),
    "agg_cardinality": lambda r: summary(nearly_all(r), users=agg("cardinality", "user")),
    "agg_percentiles": lambda r: summary(
        hours(r, 72), time=agg("percentiles", "duration", percents=[50, 75, 90])),
    "msearch_dashboard": lambda r: Read("msearch", [
        {"query": (day := all_of(hours(r, 24), service(r))), "sort": NEWEST, "size": 20},
        summary(day, by=over_time(fixed_interval="30m")),
        summary(day, by=agg("terms", "host", size=5)),
        summary(day, time=agg("stats", "duration"))]),
}

WORKLOAD = Workload(
    "logs", PROPERTIES, phases, SHAPES, rules=Rules(ids=False),
    steady_load=SteadyLoad(later_lines, ["term_unique", "term_keyword", "match", "filters_newest",
                                         "agg_hours_terms"]))
