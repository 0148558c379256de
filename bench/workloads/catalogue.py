"""A generated shop catalogue on two shards, whose products are replaced, updated and deleted."""

import json
from itertools import product as combinations
from random import Random

from bench.workload import (Phase, Read, Shape, Workload, Zipf, agg, all_of, between, match, phase,
                            summary, term)
from harness.answers import Rules
from harness.probe import Json

PRODUCTS = 150_000
SYLLABLES = "ka lo mi ra ven tor su bel dan fi nor pa ze qui mon ta ri os lu gen".split()
COINED = ["".join(parts) for parts in combinations(SYLLABLES, repeat=3)]
BRANDS = Zipf([name.title() for name in COINED[::7]], 0.9)
THINGS = Zipf("""chair lamp kettle jacket backpack speaker blanket bottle desk mirror boots helmet
keyboard pan tent watch rug drill camera shelf scarf stool charger vase glove""".split(), 0.6)
TRAITS = Zipf("""light compact classic portable waterproof adjustable wireless folding soft heavy
modern rustic quiet insulated recycled handmade slim sturdy outdoor travel""".split(), 0.6)
MATERIALS = Zipf("steel cotton oak leather glass wool bamboo ceramic nylon copper".split())
COLOURS = Zipf("black white grey blue red green brown yellow orange pink".split())
PROSE = Zipf([*"the and with for a of in to is easy use made home".split(), *TRAITS.values,
              *MATERIALS.values, *THINGS.values, *COINED])

KEYWORD = {"type": "keyword"}
PROPERTIES = {
    "sku": KEYWORD, "brand": KEYWORD, "category": KEYWORD, "colours": KEYWORD,
    "name": {"type": "text", "fields": {"raw": KEYWORD}},
    "description": {"type": "text"},
    "price": {"type": "double"},
    "discount": {"type": "byte"},
    "stock": {"type": "integer"},
    "available": {"type": "boolean"},
    "added": {"type": "date"},
    "reviews": {"properties": {"rating": {"type": "float"}, "count": {"type": "integer"}}},
}


def sku(number: int) -> str:
    return f"P{number * 48_271 % 99_999_989:08}"


def offer(r: Random) -> Json:
    stock = max(0, r.randint(-100, 500))
    return {"price": round(r.lognormvariate(3.5, 1), 2), "stock": stock, "available": stock > 0}


def product(r: Random, number: int) -> Json:
    brand, thing = BRANDS.one(r), THINGS.one(r)
    return {
        "sku": sku(number), "brand": brand, "category": thing,
        "name": f"{brand} {TRAITS.one(r)} {MATERIALS.one(r)} {thing}",
        "description": " ".join(PROSE.many(r, r.randint(15, 60))),
        "colours": sorted(set(COLOURS.many(r, 3))), **offer(r),
        "added": f"{r.randint(2019, 2024)}-{r.randint(1, 12):02}-{r.randint(1, 28):02}",
        "reviews": {"rating": r.randint(10, 50) / 10, "count": int(r.expovariate(0.02))},
        **({"discount": r.randint(1, 12) * 5} if r.random() < 0.15 else {}),
    }


def operation(action: str, number: int, body: Json | None = None) -> str:
    line = f'{{"{action}":{{"_id":"{sku(number)}"}}}}\n'
    return line + json.dumps(body, separators=(",", ":")) + "\n" if body else line


def phases(scale: float) -> list[Phase]:
    r = Random(1)
    numbers = range(int(PRODUCTS * scale))

    def some(share: float) -> list[int]:
        return r.sample(numbers, int(len(numbers) * share))

    return [
        phase("index", (operation("index", n, product(r, n)) for n in numbers)),
        phase("replace", (operation("index", n, product(r, n)) for n in some(0.25))),
        phase("update", (operation("update", n, {"doc": offer(r)}) for n in some(0.25))),
        phase("delete", (operation("delete", n) for n in some(0.1))),
    ]


def skus(r: Random, count: int) -> list[str]:
    return [sku(number) for number in r.sample(range(PRODUCTS), count)]


def category(r: Random) -> Json:
    return term("category", THINGS.one(r))


def wanted(r: Random) -> Json:
    return {"multi_match": {"query": f"{TRAITS.one(r)} {THINGS.one(r)}", "operator": "and",
                            "fields": ["name^2", "description"]}}


def price_band(r: Random) -> Json:
    low = r.randint(5, 80)
    return between("price", low, low * 2)


SHAPES: dict[str, Shape] = {
    "get": lambda r: Read("get", skus(r, 1)[0]),
    "mget": lambda r: Read("mget", {"ids": skus(r, 20)}),
    "ids": lambda r: {"query": {"ids": {"values": skus(r, 10)}}},
    "search_filtered": lambda r: {"query": {"bool": {
        "must": wanted(r), "filter": [term("available", True), price_band(r)]}}},
    "browse_by_price": lambda r: {
        "query": all_of(category(r), term("colours", COLOURS.one(r))),
        "sort": [{"price": "asc"}, "sku"], "size": 24, "from": 24 * r.randrange(4)},
    "sort_by_name": lambda r: {"query": price_band(r), "sort": ["name.raw", "sku"]},
    "discounted": lambda r: {
        "query": all_of({"exists": {"field": "discount"}}, match("name", MATERIALS.one(r))),
        "sort": [{"reviews.rating": "desc"}, "sku"], "_source": ["name", "price", "reviews.*"]},
    "facets": lambda r: {"query": wanted(r), "aggs": {
        "brands": agg("terms", "brand", shard_size=2000), "colours": agg("terms", "colours"),
        "prices": agg("histogram", "price", interval=50, min_doc_count=1),
        "rating": agg("avg", "reviews.rating")}},
    "months_stock": lambda r: summary(price_band(r), by=agg(
        "date_histogram", "added", {"stock": agg("sum", "stock")}, calendar_interval="month")),
}

WORKLOAD = Workload("catalogue", PROPERTIES, phases, SHAPES, shards=2, rules=Rules(scores=False),
                    unique_field="sku")
