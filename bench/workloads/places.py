"""Generated holiday lets: points around towns, spans of free days and party sizes, file paths."""

import json
from datetime import date, timedelta
from random import Random

from bench.workload import Phase, Shape, Workload, Zipf, phase
from harness.probe import Json

LETS = 200_000
TOWNS = Zipf([f"{Random(n).uniform(-45, 62)},{Random(-n).uniform(-170, 170) + n % 7}"
              for n in range(1, 400)], 0.7)
ROOMS = Zipf("kitchen garden terrace bedroom hall pool view street loft".split())

PROPERTIES = {
    "serial": {"type": "long"},
    "place": {"type": "geo_point"},
    "free": {"type": "date_range"},
    "guests": {"type": "integer_range"},
    "price": {"type": "scaled_float", "scaling_factor": 100},
    "rating": {"type": "half_float"},
    "checksum": {"type": "unsigned_long"},
    "photo": {"type": "wildcard"},
}
GRID_DEGREES = 360 / 2**32


def spot(r: Random) -> Json:
    lat, lon = map(float, TOWNS.one(r).split(","))
    return {"lat": round(r.gauss(lat, 0.3), 6), "lon": round(r.gauss(lon, 0.4), 6)}


def days(r: Random, most: int) -> Json:
    first = date(2025, 1, 1) + timedelta(r.randrange(365))
    last = first + timedelta(r.randint(1, most))
    return {"gte": f"{first}T00:00:00.000Z", "lte": f"{last}T00:00:00.000Z"}


def let(r: Random, serial: int) -> Json:
    least = r.randint(1, 4)
    return {"serial": serial, "place": spot(r), "free": days(r, 60),
            "guests": {"gte": least, "lte": least + r.randrange(8)},
            "price": round(r.lognormvariate(4.5, 0.6), 2), "rating": r.randint(4, 20) / 4,
            "checksum": r.getrandbits(64),
            "photo": f"/lets/{r.randrange(3000)}/{ROOMS.one(r)}-{r.randrange(4)}.jpg"}


def phases(scale: float) -> list[Phase]:
    r = Random(1)
    return [phase("index", (f'{{"index":{{"_id":"{n}"}}}}\n{json.dumps(let(r, n))}\n'
                            for n in range(int(LETS * scale))))]


def within(r: Random, kilometres: int) -> Json:
    # Elasticsearch moves a centre onto the grid of stored points, and OpenSearch does not.
    centre = {axis: round(degrees / GRID_DEGREES) * GRID_DEGREES
              for axis, degrees in spot(r).items()}
    return {"geo_distance": {"place": centre, "distance": f"{r.randint(1, 3) * kilometres}km"}}


def viewport(r: Random) -> Json:
    centre, half = spot(r), r.uniform(0.1, 3)
    edges = {"top": centre["lat"] + half, "bottom": centre["lat"] - half,
             "left": max(centre["lon"] - half, -180), "right": min(centre["lon"] + half, 180)}
    return {"geo_bounding_box": {"place": edges}}


def ranked(query: Json) -> Json:
    return {"query": query, "sort": ["rating", "serial"], "track_total_hits": True}


def nearest(r: Random) -> Json:
    return {"sort": [{"_geo_distance": {"place": spot(r)}}, "serial"]}


SHAPES: dict[str, Shape] = {
    "geo_distance_near": lambda r: ranked(within(r, 10)),
    "geo_distance_far": lambda r: ranked(within(r, 1500)),
    "geo_bounding_box": lambda r: ranked(viewport(r)),
    "geo_distance_sort": nearest,
    "range_contains": lambda r: ranked(
        {"range": {"free": {**days(r, 10), "relation": "contains"}}}),
    "range_holds_value": lambda r: ranked({"term": {"guests": r.randint(1, 11)}}),
    "scaled_float_range": lambda r: ranked({"range": {"price": {"lte": r.randint(30, 200)}}}),
    "unsigned_long_range": lambda r: ranked({"range": {"checksum": {"gte": r.getrandbits(64)}}}),
    "wildcard_field": lambda r: ranked(
        {"wildcard": {"photo": f"*{r.randrange(100)}/{ROOMS.one(r)}*"}}),
}

WORKLOAD = Workload("places", PROPERTIES, phases, SHAPES, unique_field="serial")
