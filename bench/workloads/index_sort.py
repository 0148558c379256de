"""Generated readings that arrive by time, in an index that is sorted by sensor and then time."""

import json
from random import Random

from bench.workload import Phase, Shape, Workload, agg, between, phase, summary, term

READINGS, SENSORS = 300_000, 200
START_MILLIS = 1_700_000_000_000
PROPERTIES = {"sensor": {"type": "keyword"}, "at": {"type": "date"}, "value": {"type": "double"},
              "state": {"type": "keyword"}}
ORDER = [{"sensor": "asc"}, {"at": "desc"}]


def sensor(r: Random) -> str:
    return f"sensor-{r.randrange(SENSORS):03}"


def phases(scale: float) -> list[Phase]:
    r = Random(1)

    def line(number: int) -> str:
        reading = {"sensor": sensor(r), "at": START_MILLIS + number * 50,
                   "value": round(r.gauss(50, 15), 1), "state": r.choice(["ok", "ok", "warn"])}
        return f'{{"index":{{"_id":"{number}"}}}}\n{json.dumps(reading, separators=(",", ":"))}\n'

    return [phase("index", map(line, range(int(READINGS * scale))))]


SHAPES: dict[str, Shape] = {
    "in_index_order": lambda r: {"query": between("value", r.randint(20, 70), 100), "sort": ORDER},
    "page_in_index_order": lambda r: {
        "sort": ORDER, "search_after": [sensor(r), START_MILLIS + r.randrange(READINGS) * 50],
        "track_total_hits": False},
    "one_sensor": lambda r: summary(term("sensor", sensor(r)), mean=agg("avg", "value")),
}

WORKLOAD = Workload("index_sort", PROPERTIES, phases, SHAPES, settings={
    "index.sort.field": ["sensor", "at"], "index.sort.order": ["asc", "desc"]})
