"""Points, ranges, aliases, and the keyword-like types."""

from random import Random
from typing import Any

from harness.probe import Json
from harness.scenario.feature import Feature
from harness.scenario.fields import SERIAL, Field, address, quarters
from harness.scenario.queries import Queries

# Left out because OpenSearch differs: `flattened`, which it lacks, `[null]` as a point, which it
# refuses, and boxes whose edge is a document's own coordinate, which it rounds inward.
HUBS = [(48.9, 2.3), (-16.5, 179.9), (89.5, 30.0), (0.0, 0.0)]


def coordinates(r: Random) -> tuple[float, float]:
    lat, lon = r.choice(HUBS)
    spread = r.choice([0.01, 1, 30])
    return (max(-90, min(89.999, r.gauss(lat, spread))), (r.gauss(lon, spread) + 180) % 360 - 180)


def point(r: Random, _: float, in_query: bool = False) -> Any:
    """OpenSearch takes GeoJSON only in documents."""
    lat, lon = coordinates(r)
    forms: list[Any] = [{"lat": lat, "lon": lon}, f"{lat},{lon}", f"POINT ({lon:.9f} {lat:.9f})",
                        {"type": "Point", "coordinates": [lon, lat]}]
    return r.choice(forms[:-1] if in_query else forms)


def bounds(r: Random, low: Any, high: Any) -> Json:
    ends = {r.choice(["gte", "gt"]): low, r.choice(["lte", "lt"]): high}
    return {name: end for name, end in ends.items() if r.random() < 0.9} or ends


def whole_span(r: Random, _: float) -> Json:
    low = r.randint(-20, 40)
    return bounds(r, low, low + r.randint(2, 30))


def real_span(r: Random, _: float) -> Json:
    low = quarters(r, 0)
    return bounds(r, low, low + r.randint(1, 200) / 4)


def day_span(r: Random, _: float) -> Json:
    low = r.randint(1, 14)
    return bounds(r, *(f"2024-03-{day:02}T00:00:00.000Z" for day in (low, low + r.randint(1, 14))))


def address_span(r: Random, _: float) -> Json:
    low = r.randrange(100)
    return bounds(r, f"10.0.0.{low}", f"10.0.0.{low + r.randint(3, 100)}")


def path(r: Random, _: float) -> str:
    return "/".join(r.choices(["usr", "bin", "Lib", "var", "log"], k=r.randint(1, 4)))


SPANS = [
    Field("span_integer", {"type": "integer_range"}, whole_span, array_share=0.3),
    Field("span_long", {"type": "long_range"}, whole_span, density=0.7),
    Field("span_float", {"type": "float_range"}, real_span, array_share=0.1),
    Field("span_double", {"type": "double_range"}, real_span),
    Field("span_date", {"type": "date_range"}, day_span, array_share=0.1),
    Field("span_ip", {"type": "ip_range"}, address_span, array_share=0.2),
]
OTHERS = [
    Field("place", {"type": "geo_point"}, point, array_share=0.2),
    Field("file", {"type": "wildcard"}, path, density=0.8, array_share=0.1),
    Field("lax", {"type": "ip", "ignore_malformed": True},
          lambda r, _: address(r, 0) if r.random() < 0.8 else "nowhere"),
]


def near(q: Queries) -> Json:
    distance = q.r.choice(["900m", "60km", "500mi", "4000km", "19000km"])
    return {"geo_distance": {"place": point(q.r, 0, True), "distance": distance, **q.boost()}}


def boxed(q: Queries) -> Json:
    (one, left), (other, right) = coordinates(q.r), coordinates(q.r)
    top, bottom = max(one, other) + 0.0005, min(one, other)
    return {"geo_bounding_box": {"place": q.one_of(
        {"top_left": [left, top], "bottom_right": [right, bottom]},
        {"top": top, "left": left, "bottom": bottom, "right": right}), **q.boost()}}


def related(q: Queries) -> Json:
    field = q.r.choice(SPANS)
    relation = q.r.choice(["intersects", "contains", "within"])
    return {"range": {field.path: {**field.draw(q.r, 0), "relation": relation, **q.boost()}}}


def holding(q: Queries) -> Json:
    field = q.r.choice(SPANS)
    return {"term": {field.path: q.r.choice(list(field.draw(q.r, 0).values()))}}


def filtered(q: Queries) -> Json:
    return {"constant_score": {"filter": q.one_of(
        {"wildcard": {"file": f"*{path(q.r, 0)}*"}}, {"term": {"file": path(q.r, 0)}},
        {"term": {"_ignored": "lax"}}, {"exists": {"field": q.r.choice(SPANS + OTHERS).path}})}}


def by_distance(q: Queries, body: Json) -> Json:
    if "sort" not in body or "search_after" in body:
        return {}
    key = {"place": point(q.r, 0, True), "order": q.r.choice(["asc", "desc"]),
           **q.maybe(0.5, mode=q.r.choice(["min", "max", "avg", "median"])),
           **q.maybe(0.3, unit="km"), **q.maybe(0.4, distance_type="plane")}
    return {"sort": [{"_geo_distance": key}, SERIAL]}


FEATURE = Feature(fields=SPANS + OTHERS, queries=[near, boxed, related, related, holding, filtered],
                  options=[by_distance])
