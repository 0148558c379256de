"""The `script` query and sort, over random expressions that no document can make fail."""

from random import Random

from harness.probe import Json
from harness.scenario.feature import Feature
from harness.scenario.fields import SERIAL, Field, iso, moment
from harness.scenario.queries import Queries

BERTHS = ["north", "south", "Öland", "quay 7"]
CREW = "(doc['crew'].size() == 0 ? {} : doc['crew'].value)"
BERTH = "(doc['berth'].empty ? '' : doc['berth'].value)"
SAILED = "(doc['sailed'].empty ? 0 : doc['sailed'].value.{})"


def integer(r: Random, depth: int) -> str:
    if depth == 0:
        return r.choice([
            CREW.format(r.randrange(3)), "params.n", str(r.randint(1, 99)), "doc['draft'].size()",
            f"{BERTH}.length()", SAILED.format(r.choice([
                "getHour()", "dayOfYear", "toInstant().toEpochMilli()", "plusMonths(1).dayOfMonth",
                "withZoneSameInstant(ZoneId.of('Asia/Tehran')).minute"]))])
    a, b = integer(r, depth - 1), integer(r, depth - 1)
    return r.choice([f"({a} {r.choice('+-*&^')} {b})", f"({a} {r.choice('/%')} ({b} | 1))",
                     f"((int) {number(r, depth - 1)})", f"({test(r, depth - 1)} ? {a} : {b})"])


def number(r: Random, depth: int) -> str:
    if depth == 0:
        return r.choice(["(doc['draft'].empty ? 0.5 : doc['draft'].value)", "params.r", "1.5f",
                         integer(r, 0)])
    a, b = number(r, depth - 1), number(r, depth - 1)
    return r.choice([f"({a} {r.choice('+-*')} {b})", f"Math.{r.choice(['min', 'max'])}({a}, {b})",
                     f"Math.sqrt(Math.abs({a}))", f"Math.round({a})", integer(r, depth)])


def test(r: Random, depth: int) -> str:
    if depth == 0:
        return r.choice([f"({BERTH} == '{r.choice(BERTHS)}')", f"({BERTH} =~ /th$/)",
                         "doc['berth'].contains('south')", "doc['crew'].empty",
                         "doc['crew'].stream().anyMatch(c -> c > 20)"])
    return r.choice([f"({number(r, depth)} {r.choice(['<', '>=', '!='])} {number(r, depth - 1)})",
                     f"({test(r, depth - 1)} {r.choice(['&&', '||'])} !{test(r, depth - 1)})"])


def script(r: Random, source: str) -> Json:
    return {"source": source, "params": {"n": r.randint(-9, 9), "r": r.randint(1, 40) / 8}}


def script_query(q: Queries) -> Json:
    return {"script": {"script": script(q.r, test(q.r, q.r.randint(0, 2))), **q.boost()}}


def script_sort(q: Queries, _: Json) -> Json:
    r = q.r
    kind, source = r.choice([("number", number(r, 2)),
                             ("string", f"{BERTH}.toUpperCase() + {integer(r, 1)}")])
    return {"sort": [{"_script": {"type": kind, "script": script(r, source),
                                  "order": r.choice(["asc", "desc"])}}, SERIAL]}


FEATURE = Feature(
    fields=[
        Field("crew", {"type": "integer"}, lambda r, _: r.randint(-5, 40), density=0.8,
              array_share=0.2),
        Field("draft", {"type": "double"}, lambda r, _: r.randint(0, 900) / 100, density=0.8),
        Field("berth", {"type": "keyword"}, lambda r, _: r.choice(BERTHS), density=0.9,
              array_share=0.2),
        Field("sailed", {"type": "date"}, lambda r, at: iso(moment(r, at)), density=0.9)],
    queries=[script_query], options=[script_sort])
