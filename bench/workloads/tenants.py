"""Five million orders of many tenants in six shards, for look-ups by id, routing and paging."""

from random import Random

from bench.workload import (Phase, Read, Shape, Workload, Zipf, agg, all_of, between, phase,
                            summary, term)
from harness.probe import Json

ORDERS = 5_000_000
TENANTS = Zipf([f"tenant-{n:04}" for n in range(2000)], 0.7)
STATES = Zipf("delivered shipped paid new returned cancelled".split())
FIRST_MILLIS, STEP_MILLIS = 1_735_689_600_000, 5000

PROPERTIES = {
    "number": {"type": "long"}, "code": {"type": "keyword"},  # The same value, mapped both ways.
    "tenant": {"type": "keyword"}, "state": {"type": "keyword"},
    "customer": {"type": "integer"}, "amount": {"type": "double"}, "placed": {"type": "date"},
}


def number(serial: int) -> int:
    """Unique, and in no order."""
    return serial * 2_654_435_761 % 999_999_999_989


def operation(r: Random, serial: int) -> str:
    tenant, own = TENANTS.one(r), number(serial)
    return (f'{{"index":{{"_id":"o{own:x}","routing":"{tenant}"}}}}\n'
            f'{{"number":{own},"code":"{own}","tenant":"{tenant}","state":"{STATES.one(r)}",'
            f'"customer":{r.randrange(400_000)},"amount":{r.randrange(100, 90_000) / 100},'
            f'"placed":{FIRST_MILLIS + serial * STEP_MILLIS}}}\n')


def phases(scale: float) -> list[Phase]:
    r = Random(1)
    return [phase("index", (operation(r, n) for n in range(int(ORDERS * scale))), 5000)]


def numbers(r: Random, count: int) -> list[int]:
    return [number(serial) for serial in r.sample(range(ORDERS), count)]


def days(r: Random, count: int) -> Json:
    start = FIRST_MILLIS + r.randrange(ORDERS * STEP_MILLIS)
    return between("placed", start, start + count * 86_400_000)


def of_tenant(r: Random, by_field: bool, dashboard: bool = False) -> Read:
    tenant = TENANTS.one(r)
    query = all_of(term("tenant", tenant), between("amount", r.randrange(400), 900))
    body = (summary(query, by=agg("terms", "state", {"sum": agg("sum", "amount")})) if dashboard
            else {"query": query, "sort": [{"placed": "desc"}]})
    return Read("search", body, routing=tenant, routing_is_implied=by_field)


def by_id(r: Random) -> Json:
    return {"sort": [{"_id": r.choice(["asc", "desc"])}]}


SHAPES: dict[str, Shape] = {
    "term_long": lambda r: {"query": term("number", numbers(r, 1)[0])},
    "term_keyword": lambda r: {"query": term("code", str(numbers(r, 1)[0]))},
    "terms_long": lambda r: {"query": {"terms": {"number": numbers(r, 100)}}},
    "terms_keyword": lambda r: {"query": {"terms": {"code": [*map(str, numbers(r, 100))]}}},
    "range_long": lambda r: {"query": between("number", low := numbers(r, 1)[0], low + 10**9)},
    "sort_id": lambda r: {**by_id(r), "query": term("state", STATES.one(r))},
    "sort_id_after": lambda r: {**by_id(r), "search_after": [f"o{numbers(r, 1)[0]:x}"]},
    "routed_by_hand": lambda r: of_tenant(r, by_field=False),
    "routed_by_field": lambda r: of_tenant(r, by_field=True),
    "routed_dashboard": lambda r: of_tenant(r, by_field=True, dashboard=True),
    "point_in_time": lambda r: Read("point_in_time", {
        "query": days(r, 7), "sort": ["amount", "number", "_shard_doc"], "size": 100}, pages=5),
    "collapse": lambda r: {"query": days(r, 7), "sort": [{"amount": "desc"}, "number"],
                           "collapse": {"field": "tenant"}},
    "collapse_inner_hits": lambda r: {
        "query": days(r, 1), "sort": [{"amount": "desc"}, "number"], "collapse": {
            "field": "customer", "inner_hits": {"name": "latest", "sort": [{"placed": "desc"}]}}},
    "post_filter": lambda r: {
        "query": days(r, 7), "post_filter": term("state", STATES.one(r)),
        "sort": [{"placed": "desc"}], "aggs": {"by": agg("terms", "state")}},
}

WORKLOAD = Workload("tenants", PROPERTIES, phases, SHAPES, shards=6,
                    settings={"routing_field": "tenant"}, memory_shapes=["sort_id"])
