"""Corrections and completions of real English, and a search made from a template."""

import json
from random import Random

from bench.workload import Phase, Read, Shape, Workload, phase
from bench.workloads import text
from harness.probe import Json

DOCUMENTS = 200_000
PROPERTIES = {"title": {"type": "text"}, "offer": {"type": "completion"}}
TEMPLATE = '{"query":{"match":{"title":"{{words}}"}},"size":{{size}}{{^size}}10{{/size}} }'


def phases(scale: float) -> list[Phase]:
    r = Random(1)

    def line(number: int) -> str:
        title = f"{text.phrase(r)} {text.words(r, rare=1)}"
        document = {"title": title, "offer": {"input": title, "weight": r.randrange(10**6)}}
        return f'{{"index":{{"_id":"{number}"}}}}\n{json.dumps(document)}\n'

    return [phase("index", map(line, range(int(DOCUMENTS * scale))))]


def mistyped(r: Random, words: str) -> str:
    at = r.randrange(1, len(words))
    return words[:at] + r.choice("aeinst") + words[at + 1:]


def suggest(**suggester: object) -> Json:
    return {"suggest": {"s": suggester}}


SHAPES: dict[str, Shape] = {
    "term": lambda r: suggest(text=mistyped(r, text.words(r, rare=1)), term={"field": "title"}),
    "phrase": lambda r: suggest(text=mistyped(r, text.phrase(r)), phrase={"field": "title"}),
    "completion": lambda r: suggest(prefix=text.phrase(r)[:r.randint(1, 8)],
                                    completion={"field": "offer"}),
    "fuzzy_completion": lambda r: suggest(prefix=mistyped(r, text.phrase(r)[:6]),
                                          completion={"field": "offer", "fuzzy": {}}),
    "template": lambda r: Read("search/template", {
        "source": TEMPLATE, "params": {"words": text.words(r, medium=2)}}),
}

WORKLOAD = Workload("suggest", PROPERTIES, phases, SHAPES)
