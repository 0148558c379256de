"""Random queries."""

from collections.abc import Callable, Sequence
from random import Random
from typing import Any

from harness.probe import Json
from harness.scenario.fields import Field, Schema, words


class Queries:
    def __init__(self, r: Random, schema: Schema, sources: list[Json],
                 extra: Sequence[Callable[["Queries"], Json]] = (),
                 indices: Sequence[str] = ()) -> None:
        self.r = r
        self.schema = schema
        self.extra = extra
        self.indices = indices
        self.nesting = 0
        self.sources = sources  # Every document written so far; the nth was born with id n.

    def query(self, depth: int = 2) -> Json:
        makers: list[Callable[[], Json]] = [
            self.term, self.term, self.terms, self.range, self.range, self.exists, self.ids,
            self.prefix, self.match, self.match, self.match_phrase, self.multi_match,
            self.query_string, lambda: {"match_all": self.boost()},
        ]
        if depth and self.r.random() < 0.5:
            return self.bool(depth - 1) if self.r.random() < 0.85 else {
                "constant_score": {"filter": self.query(depth - 1), **self.boost()}}
        if self.extra and self.nesting < 2 and self.r.random() < 0.5:
            self.nesting += 1  # The extra generators may ask for queries to wrap.
            made = self.r.choice(self.extra)(self)
            self.nesting -= 1
            return made
        return self.r.choice(makers)()

    def home(self, number: int) -> str:
        """The index of the document with this id."""
        return self.indices[number % len(self.indices)]

    def maybe(self, chance: float, **options: Any) -> Json:
        return options if self.r.random() < chance else {}

    def one_of(self, *options: Json) -> Json:
        return self.r.choice(options)

    def boost(self) -> Json:
        return self.maybe(0.2, boost=self.r.choice([0.5, 2, 3.7]))

    def field(self, *types: str) -> Field:
        return self.schema.pick(self.r, lambda field: field.type in types)

    def value(self, field: Field) -> Any:
        """Most often one that some document holds."""
        if field.type == "text":
            return words(self.r, 1)[0]
        held: Any = self.r.choice(self.sources)
        for name in field.path.split("."):
            held = held.get(name) if isinstance(held, dict) else held
        held = held[0] if isinstance(held, list) and held else held
        if held in (None, []) or self.r.random() < 0.15:
            return field.draw(self.r, self.r.random())
        return held

    def text(self, most: int) -> str:
        return " ".join(words(self.r, self.r.randint(1, most)))

    def term(self) -> Json:
        field = self.r.choice(self.schema.fields)
        value = self.value(field)
        if field.type == "ip" and "." in value and self.r.random() < 0.5:
            value = value.rpartition(".")[0] + ".0/24"
        query = {"term": {field.path: {"value": value, **self.boost()}}}
        # Engines differ on whether a boolean is scored.
        return {"constant_score": {"filter": query}} if field.type == "boolean" else query

    def terms(self) -> Json:
        field = self.schema.pick(self.r, lambda field: field.type != "boolean")
        values = [self.value(field) for _ in range(self.r.choice([2, 3, 5, 40]))]
        # One distinct value may be rewritten to a scored term.
        query = {"terms": {field.path: values}}
        return {"constant_score": {"filter": query, **self.boost()}}

    def range(self) -> Json:
        field = self.schema.pick(self.r, lambda field: field.type not in ("text", "boolean"))
        values = [self.value(field), self.value(field)]
        values.sort(key=lambda value: (isinstance(value, str), value))  # Mostly low, then high.
        bounds = [(self.r.choice(["gt", "gte"]), values[0]),
                  (self.r.choice(["lt", "lte"]), values[1])]
        kept = self.r.sample(bounds, 1 if field.type == "ip" else self.r.randint(1, 2))
        return {"range": {field.path: {**dict(kept), **self.boost()}}}

    def exists(self) -> Json:
        path = self.r.choice(self.schema.stored).path
        return {"exists": {"field": self.r.choice([path, path, path.split(".")[0], "unmapped"])}}

    def ids(self) -> Json:
        count = self.r.choice([1, 4, 60])
        return {"ids": {"values": [str(self.r.randrange(len(self.sources) + 5))
                                   for _ in range(count)]}}

    def prefix(self) -> Json:
        field = self.field("text", "keyword")
        start = self.value(field)[:self.r.randint(1, 4)] or "b"
        return {"prefix": {field.path: {"value": start, **self.boost()}}}

    def match(self) -> Json:
        if self.r.random() < 0.1:
            field = self.field("keyword", "integer")
            return {"match": {field.path: "red" if (value := self.value(field)) == "" else value}}
        options = self.one_of({}, {}, {"operator": "and"},
                              {"minimum_should_match": self.r.choice([2, "60%", "-1"])})
        text = self.text(3 if "operator" in options else 7)
        return {"match": {self.field("text").path: {"query": text, **options, **self.boost()}}}

    def match_phrase(self) -> Json:
        chosen = words(self.r, self.r.choice([1, 2, 2, 2, 3]))
        slop = self.maybe(0.4, slop=self.r.randint(1, 4)) if len({*chosen}) == len(chosen) else {}
        return {"match_phrase": {
            self.field("text").path: {"query": " ".join(chosen), **slop, **self.boost()}}}

    def multi_match(self) -> Json:
        paths = sorted({self.field("text").path for _ in range(3)})
        options = self.one_of({}, {"tie_breaker": 0.3}, {"type": "most_fields"},
                              {"type": "phrase"}, {"operator": "and"})
        return {"multi_match": {
            "query": self.text(3), "fields": [path + self.r.choice(["", "^2"]) for path in paths],
            **options, **self.boost()}}

    def bool(self, depth: int) -> Json:
        clauses: Json = {}
        for occur in self.r.choices(["must", "filter", "should", "must_not"], [2, 2, 5, 1.5],
                                    k=self.r.randint(1, 4)):
            clauses.setdefault(occur, []).append(self.query(depth))
        if "should" in clauses:
            clauses |= self.maybe(
                0.3, minimum_should_match=self.r.randint(1, min(2, len(clauses["should"]))))
        return {"bool": {**clauses, **self.boost()}}

    def query_string(self) -> Json:
        return {"query_string": {"query": self.expression(1), "default_field": "body"}}

    def expression(self, depth: int) -> str:
        """Uses one operator at each level, since their mixtures follow no precedence."""
        r = self.r

        def clause() -> str:
            if depth and r.random() < 0.2:
                return f"({self.expression(depth - 1)})"
            low = r.randint(-60, 150)
            word = words(r, 1)[0]
            return r.choice([
                f"title:{word}", f"body:{word}^2", f'"{self.text(2)}"', f"body:{word[:2]}*",
                f"label:{r.choice(['red', 'Blue'])}", f"amount:[{low} TO {low + 40}]",
                f"amount:>={low}", "_exists_:logged", f"body:{word}"])

        first, *rest = [clause() for _ in range(r.randint(1, 3))]
        if r.random() < 0.4:
            return " AND ".join([first, *(r.choice(["", "", "NOT "]) + c for c in rest)])
        if r.random() < 0.5:
            return " OR ".join([first, *rest])
        signed = [r.choice(["", "+", "-"]) + clause for clause in rest]
        return " ".join([r.choice(["", "+"]) + first, *signed])
