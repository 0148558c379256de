"""Aggregations over a list of documents."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable
from datetime import datetime, timedelta, tzinfo
from typing import Any
from zoneinfo import ZoneInfo

from harness.answers import SKETCH_TOLERANCE, Between
from harness.model.documents import Document
from harness.model.queries import Matcher
from harness.model.scoring import Scores
from harness.model.values import EPOCH, MILLISECOND, date_text, indexed, ip_text
from harness.probe import Json

EXACT_DISTINCT = 3000  # The default precision_threshold.
UNIT_MILLIS = {"h": 3_600_000, "d": 86_400_000}
MONTHS = {"month": 1, "quarter": 3, "year": 12}
# A step from a bucket's start that lands in the next bucket, whatever the clocks do.
STRIDE_DAYS = {"day": 1.5, "week": 8, "month": 32, "quarter": 93, "year": 367}


def zone_named(name: str) -> tzinfo:
    return (name[0] in "+-" and datetime.strptime(name, "%z").tzinfo) or ZoneInfo(name)


def calendar_start(millis: int, unit: str, zone: tzinfo) -> int:
    day = (EPOCH + millis * MILLISECOND).astimezone(zone).date()
    if unit == "week":
        day -= timedelta(days=day.weekday())
    elif unit != "day":
        day = day.replace(month=day.month - (day.month - 1) % MONTHS[unit], day=1)
    return (datetime(day.year, day.month, day.day, tzinfo=zone) - EPOCH) // MILLISECOND


def percentile_bounds(values: list[float], percent: float) -> Between | None:
    """Wide enough for any interpolation, and for a sketch's error in rank and in value."""
    if not values:
        return None
    rank, slack = percent / 100 * (len(values) - 1), 1 + len(values) / 50
    low = values[max(0, math.floor(rank - slack))]
    high = values[min(len(values) - 1, math.ceil(rank + slack))]
    return Between(low - abs(low) * SKETCH_TOLERANCE, high + abs(high) * SKETCH_TOLERANCE)


class Aggregator:
    """Each `on_` method answers one aggregation type; `aggs` are its sub-aggregations."""

    def __init__(self, matcher: Matcher) -> None:
        self.matcher = matcher
        self._matches: dict[int, Scores] = {}

    def run(self, aggs: Json, documents: list[Document]) -> Json:
        results = {}
        for name, request in aggs.items():
            kind, = request.keys() - {"aggs"}
            if kind in ("min", "max", "sum", "avg"):
                results[name] = self.single_value(kind, request[kind], documents)
            else:
                answer = getattr(self, f"on_{kind}")
                results[name] = answer(request[kind], documents, request.get("aggs", {}))
        return results

    def type_of(self, body: Json) -> str:
        return str(self.matcher.fields[body["field"]]["type"])

    def values(self, body: Json, document: Document) -> list[Any]:
        if held := document.values.get(body["field"]):
            return held
        mapping = self.matcher.fields[body["field"]]
        return [indexed(mapping, body["missing"])] if "missing" in body else []

    def all_values(self, body: Json, documents: list[Document]) -> list[Any]:
        return [value for document in documents for value in self.values(body, document)]

    def group(self, body: Json, documents: list[Document],
              key_of: Callable[[Any], Any]) -> dict[Any, list[Document]]:
        groups = defaultdict(list)
        for document in documents:
            for key in set(map(key_of, self.values(body, document))):
                groups[key].append(document)
        return groups

    def bucket(self, documents: list[Document], aggs: Json, **labels: Any) -> Json:
        return {**labels, "doc_count": len(documents), **self.run(aggs, documents)}

    def single_value(self, kind: str, body: Json, documents: list[Document]) -> Json:
        value = self.on_stats(body, documents, {})[kind]
        if value is not None and self.type_of(body) == "date":
            return {"value": value, "value_as_string": date_text(value)}
        return {"value": value}

    def on_stats(self, body: Json, documents: list[Document], _: Json) -> Json:
        values = [float(value) for value in self.all_values(body, documents)]
        total = math.fsum(values)
        return {"count": len(values), "sum": total, "avg": total / len(values) if values else None,
                "min": min(values, default=None), "max": max(values, default=None)}

    def on_value_count(self, body: Json, documents: list[Document], _: Json) -> Json:
        return {"value": len(self.all_values(body, documents))}

    def on_cardinality(self, body: Json, documents: list[Document], _: Json) -> Json:
        count = len(set(self.all_values(body, documents)))
        estimate = Between(count * (1 - SKETCH_TOLERANCE), count * (1 + SKETCH_TOLERANCE))
        return {"value": count if count <= EXACT_DISTINCT else estimate}

    def on_percentiles(self, body: Json, documents: list[Document], _: Json) -> Json:
        values = sorted(self.all_values(body, documents))
        return {"values": {str(float(p)): percentile_bounds(values, p) for p in body["percents"]}}

    def on_terms(self, body: Json, documents: list[Document], aggs: Json) -> Json:
        groups = self.group(body, documents, lambda value: value)
        (criterion, direction), = body.get("order", {"_count": "desc"}).items()

        def rank(key: Any) -> Any:
            if criterion in aggs:
                return self.run({criterion: aggs[criterion]}, groups[key])[criterion]["value"]
            return key if criterion == "_key" else len(groups[key])

        def labels(key: Any) -> Json:
            match self.type_of(body):
                case "boolean":
                    return {"key": key, "key_as_string": "true" if key else "false"}
                case "date":
                    return {"key": key, "key_as_string": date_text(key)}
                case kind:
                    return {"key": ip_text(key) if kind == "ip" else key}

        keys = sorted(sorted(groups), key=rank, reverse=direction == "desc")
        size = body.get("size", 10)
        return {"sum_other_doc_count": sum(len(groups[key]) for key in keys[size:]),
                "buckets": [self.bucket(groups[key], aggs, **labels(key)) for key in keys[:size]]}

    def histogram_keys(self, body: Json, groups: dict[Any, list[Document]], bounds: Iterable[int],
                       following: Callable[[int], int]) -> list[int]:
        if least := body.get("min_doc_count", 0):
            return [key for key in sorted(groups) if len(groups[key]) >= least]
        known = sorted([*groups, *bounds])
        keys = known[:1]
        while keys and keys[-1] < known[-1]:
            keys.append(following(keys[-1]))
        return keys

    def on_histogram(self, body: Json, documents: list[Document], aggs: Json) -> Json:
        interval, offset = float(body["interval"]), body.get("offset", 0)

        def slot(value: float) -> int:
            return int(math.floor((value - offset) / interval))

        groups = self.group(body, documents, slot)
        bounds = map(slot, body.get("extended_bounds", {}).values())
        return {"buckets": [self.bucket(groups[n], aggs, key=n * interval + offset)
                            for n in self.histogram_keys(body, groups, bounds, lambda n: n + 1)]}

    def on_date_histogram(self, body: Json, documents: list[Document], aggs: Json) -> Json:
        zone = zone_named(body.get("time_zone", "UTC"))
        unit, fixed = body.get("calendar_interval"), body.get("fixed_interval", "")
        stride = int(STRIDE_DAYS[unit] * UNIT_MILLIS["d"]) if unit else (
            int(fixed[:-1]) * UNIT_MILLIS[fixed[-1]])
        offset = (zone.utcoffset(EPOCH) or timedelta()) // MILLISECOND  # Only for fixed zones.

        def start(millis: int) -> int:
            return calendar_start(millis, unit, zone) if unit else (
                millis - (millis + offset) % stride)

        per_milli = 10**6 if self.type_of(body) == "date_nanos" else 1
        groups = self.group(body, documents, lambda value: start(value // per_milli))
        keys = self.histogram_keys(body, groups, [], lambda key: start(key + stride))
        return {"buckets": [
            self.bucket(groups[key], aggs, key=key, key_as_string=date_text(key, zone))
            for key in keys]}

    def on_range(self, body: Json, documents: list[Document], aggs: Json) -> Json:
        def edges(span: Json) -> tuple[float, float]:
            return span.get("from", -math.inf), span.get("to", math.inf)

        buckets = []
        for span in sorted(body["ranges"], key=edges):
            low, high = edges(span)
            inside = [d for d in documents if any(low <= v < high for v in self.values(body, d))]
            key = f"{span.get('from', '*')}-{span.get('to', '*')}"
            buckets.append(self.bucket(inside, aggs, **{"key": key, **span}))
        return {"buckets": {b.pop("key"): b for b in buckets} if body.get("keyed") else buckets}

    def matching(self, query: Json, documents: list[Document]) -> list[Document]:
        if id(query) not in self._matches:
            self._matches[id(query)] = self.matcher.run(query)
        return [document for document in documents if document in self._matches[id(query)]]

    def on_filter(self, body: Json, documents: list[Document], aggs: Json) -> Json:
        return self.bucket(self.matching(body, documents), aggs)

    def on_filters(self, body: Json, documents: list[Document], aggs: Json) -> Json:
        if isinstance(body["filters"], list):
            return {"buckets": [self.on_filter(q, documents, aggs) for q in body["filters"]]}
        groups = {name: self.matching(q, documents) for name, q in body["filters"].items()}
        if other := body.get("other_bucket_key"):
            taken = {document for group in groups.values() for document in group}
            groups[other] = [document for document in documents if document not in taken]
        return {"buckets": {name: self.bucket(group, aggs) for name, group in groups.items()}}
