"""Long generated articles of made-up words in Cyrillic, Greek, accented Latin and Han, under
random ids."""

import json
from random import Random

from bench.workload import Phase, Shape, Workload, Zipf, match, phase
from harness.probe import Json

ARTICLES, VOCABULARY, BULK_SIZE = 8000, 40_000, 100
HAN = "".join(map(chr, range(0x4E00, 0x4E00 + 3000)))
ALPHABETS = ["абвгдежзиклмнопрстуфхцчшыэюя", "αβγδεζηθικλμνξοπρτυφχψωάέήίό",
             "aábcčdeéěhiíjklmnňoprřsštuůvyýzž"]
PROPERTIES = {"number": {"type": "integer"}, "title": {"type": "text"}, "body": {"type": "text"}}


def vocabulary(letters: str, shortest: int, longest: int) -> Zipf[str]:
    r = Random(letters)
    return Zipf(["".join(r.choices(letters, k=r.randint(shortest, longest)))
                 for _ in range(VOCABULARY)])


SPACED = [vocabulary(letters, 2, 10) for letters in ALPHABETS]
UNSPACED = vocabulary(HAN, 1, 3)


def prose(r: Random, words: Zipf[str], count: int) -> str:
    space, stop = ("", "。") if words is UNSPACED else (" ", ". ")
    return "".join(space.join(words.many(r, 12)).capitalize() + stop for _ in range(count // 12))


def article_id(number: int) -> str:
    return f"{Random(number).getrandbits(128):032x}"


def article(r: Random, number: int) -> Json:
    words = r.choice([*SPACED, UNSPACED])
    return {"number": number, "title": prose(r, words, 12),
            "body": prose(r, words, min(int(r.lognormvariate(6.8, 0.9)), 30_000))}


def phases(scale: float) -> list[Phase]:
    r = Random(12)
    return [phase("index", (
        f'{{"index":{{"_id":"{article_id(n)}"}}}}\n'
        f'{json.dumps(article(r, n), ensure_ascii=False)}\n'
        for n in range(int(ARTICLES * scale))), BULK_SIZE)]


def some(r: Random, count: int) -> str:
    return " ".join(r.choice(SPACED).many(r, count))


def titles(query: Json, **more: Json) -> Json:
    return {"query": query, "_source": ["title"], **more}


SHAPES: dict[str, Shape] = {
    "match": lambda r: titles(match("body", some(r, 3))),
    "match_whole": lambda r: {"query": match("body", some(r, 2))},
    "phrase": lambda r: titles({"match_phrase": {"body": some(r, 2)}}),
    "phrase_han": lambda r: titles({"match_phrase": {"body": "".join(UNSPACED.many(r, 2))}}),
    "prefix": lambda r: titles({"prefix": {"body": some(r, 1)[:2]}}, sort={"number": "asc"}),
    "highlight": lambda r: titles(match("body", some(r, 2)), highlight={"fields": {"body": {}}}),
}

# OpenSearch ranks passages as Elasticsearch does only without this mode.
WORKLOAD = Workload("languages", PROPERTIES, phases, SHAPES,
                    settings={"highlight.weight_matches_mode.enabled": False})
