"""Generated shop visits, with fields of few and of many values for each kind of aggregation."""

import json
from collections.abc import Iterator
from random import Random

from bench.workload import Phase, Zipf, between, phase
from harness.probe import Json

EVENTS = 1_000_000
FIRST_MILLIS, DAY_MILLIS, DAYS = 1_735_689_600_000, 86_400_000, 90
COUNTRIES = Zipf("us de gb fr in br jp ca es it nl au pl se mx tr kr ch be no".split())
DEVICES = Zipf(["phone", "desktop", "tablet", "tv"])
PAGES = Zipf([f"/item/{n}" for n in range(2000)], 0.8)
USERS = Zipf([f"u{n * 7919 % 100_003}" for n in range(100_000)], 0.5)
TAGS = Zipf([f"tag{n}" for n in range(50)])
WORDS = Zipf([f"{a}{b}{c}" for a in "bdfgklmprst" for b in ("an", "el", "im", "or", "us")
              for c in ("a", "et", "ing", "o", "ter", "y")])
CITIES = [(Random(n).uniform(-45, 60), Random(-n).uniform(-125, 150)) for n in range(1, 201)]

KEYWORD = {"type": "keyword"}
PROPERTIES = {
    "serial": {"type": "long"}, "@timestamp": {"type": "date"},
    "device": KEYWORD, "country": KEYWORD, "page": KEYWORD, "user": KEYWORD,
    "tags": KEYWORD,  # Several values.
    "coupon": KEYWORD,  # In one event of ten.
    "status": {"type": "short"}, "bytes": {"type": "long"},
    "price": {"type": "double"}, "quantity": {"type": "integer"},
    "client": {"type": "ip"}, "place": {"type": "geo_point"}, "search": {"type": "text"},
    "basket": {"type": "nested",  # In one event of five.
               "properties": {"page": KEYWORD, "size": KEYWORD, "price": {"type": "double"}}},
}


def event(r: Random, serial: int, count: int) -> Json:
    lat, lon = r.choice(CITIES)
    made = {
        "serial": serial, "@timestamp": FIRST_MILLIS + serial * DAYS * DAY_MILLIS // count,
        "device": DEVICES.one(r), "country": COUNTRIES.one(r), "page": PAGES.one(r),
        "user": USERS.one(r), "tags": sorted(set(TAGS.many(r, 3))),
        "status": 200 if r.random() < 0.9 else r.choice([301, 404, 404, 500]),
        "bytes": int(r.lognormvariate(9, 1.2)), "price": round(r.lognormvariate(3, 1), 2),
        "quantity": r.randint(1, 9),
        "client": f"{r.choice([10, 81, 172, 203])}.{r.randrange(64)}.{r.randrange(256)}.7",
        "place": [round(r.gauss(lon, 0.5), 5), round(r.gauss(lat, 0.5), 5)],
        "search": " ".join(WORDS.many(r, r.randint(1, 4))),
    }
    if r.random() < 0.1:
        made["coupon"] = f"c{r.randrange(300)}"
    if r.random() < 0.2:
        made["basket"] = [{"page": PAGES.one(r), "size": r.choice("SML"),
                           "price": r.randrange(100, 9000) / 100} for _ in range(r.randint(1, 3))]
    return made


def operations(scale: float) -> Iterator[str]:
    r, count = Random(1), int(EVENTS * scale)
    for serial in range(count):
        source = json.dumps(event(r, serial, count), separators=(",", ":"))
        yield f'{{"index":{{"_id":"{serial}"}}}}\n{source}\n'


def phases(scale: float) -> list[Phase]:
    return [phase("index", operations(scale))]


def days(r: Random, count: float = 30) -> Json:
    """A filter on a stretch of time that begins anywhere."""
    start = FIRST_MILLIS + int(r.uniform(0, DAYS - count) * DAY_MILLIS)
    return between("@timestamp", start, start + int(count * DAY_MILLIS))
