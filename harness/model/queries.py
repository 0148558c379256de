"""Which documents a query matches, and their scores."""

import ipaddress
import operator
from collections import Counter
from collections.abc import Callable
from typing import Any

from harness.model.documents import Document
from harness.model.query_string import parse_query_string
from harness.model.scoring import Scores, bm25
from harness.model.values import analyze, f32, indexed, ip_number, shortest_f32
from harness.probe import Json

COMPARISONS = {"gt": operator.gt, "gte": operator.ge, "lt": operator.lt, "lte": operator.le}
KEYED_BY_FIELD = {"term": "value", "prefix": "value", "match": "query", "match_phrase": "query",
                  "terms": "values", "range": ""}


def required_clauses(rule: int | str, optional: int) -> int:
    text = str(rule)
    count = optional * int(text[:-1]) // 100 if text.endswith("%") else int(text)
    return optional + count if count < 0 else count


def combine(must: list[Scores], should: list[Scores], required: int) -> Scores:
    """With no `must`, at least one `should` has to match whatever `required` says."""
    matched = Counter(document for scores in should for document in scores)
    candidates = set(must[0]).intersection(*must[1:]) if must else matched
    return {document: f32(sum(scores.get(document, 0) for scores in must + should))
            for document in candidates if matched[document] >= required}


class Matcher:
    """Each `on_` method answers one query type. Those keyed by field find it in `field`."""

    def __init__(self, documents: list[Document], fields: Json) -> None:
        self.documents = documents
        self.fields = fields

    def run(self, query: Json, boost: float = 1.0) -> Scores:
        (kind, body), = query.items()
        if kind in KEYED_BY_FIELD:
            (field, body), = body.items()
            body = {**(body if isinstance(body, dict) else {KEYED_BY_FIELD[kind]: body}),
                    "field": field}
        scores: Scores = getattr(self, f"on_{kind}")(body, f32(boost * body.get("boost", 1)))
        return scores

    def where(self, field: str, accept: Callable[[Any], bool], score: float) -> Scores:
        is_text = self.fields[field]["type"] == "text"
        held = operator.attrgetter("positions" if is_text else "values")
        return {d: score for d in self.documents if any(map(accept, held(d).get(field, ())))}

    def scored(self, field: str, terms: list[str], boost: float, slop: int = 0) -> Scores:
        return bm25(self.documents, field, terms, boost, slop, self.fields[field]["type"] == "text")

    def on_pinned(self, body: Json, boost: float) -> Scores:
        """Pins take neighbouring floats, from the second above 2^127 on."""
        scores = self.run(body["organic"], boost)
        pins = body.get("docs") or [{"_id": id} for id in body["ids"]]
        for steps, pin in enumerate(reversed(pins), 2):
            scores |= {d: shortest_f32(2.0**127 + steps * 2.0**104) for d in self.documents
                       if d.id == pin["_id"] and d.index == pin.get("_index", d.index)}
        return scores

    def on_match_all(self, _: Json, boost: float) -> Scores:
        return dict.fromkeys(self.documents, boost)

    def on_constant_score(self, body: Json, boost: float) -> Scores:
        return dict.fromkeys(self.run(body["filter"]), boost)

    def on_ids(self, body: Json, boost: float) -> Scores:
        ids = set(body["values"])
        return {document: boost for document in self.documents if document.id in ids}

    def on_exists(self, body: Json, boost: float) -> Scores:
        paths = {path for path in self.fields if f"{path}.".startswith(f"{body['field']}.")}
        return {d: boost for d in self.documents if not paths.isdisjoint(d.values)}

    def on_term(self, body: Json, boost: float) -> Scores:
        field, value = body["field"], body["value"]
        if self.fields[field]["type"] in ("text", "keyword"):
            return self.scored(field, [value], boost)
        if self.fields[field]["type"] == "ip":
            network = ipaddress.ip_network(value)
            low, high = ip_number(str(network[0])), ip_number(str(network[-1]))
            return self.where(field, lambda held: bool(low <= held <= high), boost)
        return self.on_terms({"field": field, "values": [value]}, boost)

    def on_terms(self, body: Json, boost: float) -> Scores:
        wanted = {indexed(self.fields[body["field"]], value) for value in body["values"]}
        return self.where(body["field"], wanted.__contains__, boost)

    def on_range(self, body: Json, boost: float) -> Scores:
        bounds = [(compare, indexed(self.fields[body["field"]], body[name]))
                  for name, compare in COMPARISONS.items() if name in body]
        return self.where(
            body["field"], lambda held: all(compare(held, to) for compare, to in bounds), boost)

    def on_prefix(self, body: Json, boost: float) -> Scores:
        return self.where(body["field"], lambda held: bool(held.startswith(body["value"])), boost)

    def on_match(self, body: Json, boost: float) -> Scores:
        field = body["field"]
        terms = [self.on_term({"field": field, "value": term}, boost)
                 for term in analyze(self.fields[field], body["query"])]
        if body.get("operator") == "and" or len(terms) == 1:
            return combine(terms, [], 0)
        return combine([], terms, required_clauses(body.get("minimum_should_match", 1), len(terms)))

    def on_match_phrase(self, body: Json, boost: float) -> Scores:
        terms = analyze(self.fields[body["field"]], body["query"])
        return self.scored(body["field"], terms, boost, body.get("slop", 0)) if terms else {}

    def on_multi_match(self, body: Json, boost: float) -> Scores:
        match = self.on_match_phrase if body.get("type") == "phrase" else self.on_match
        fields = [name.partition("^") for name in body["fields"]]
        parts = [match({**body, "field": field}, boost * float(weight or 1))
                 for field, _, weight in fields]
        share = 1 if body.get("type") == "most_fields" else body.get("tie_breaker", 0)
        scores = {}
        for document, total in combine([], parts, 1).items():
            best = max(part.get(document, 0) for part in parts)
            scores[document] = f32(best + (total - best) * share)
        return scores

    def on_query_string(self, body: Json, boost: float) -> Scores:
        return self.run(parse_query_string(body["query"], body["default_field"]), boost)

    def on_bool(self, body: Json, boost: float) -> Scores:
        must, should, filters, excluded = ([self.run(query, boost) for query in body.get(occur, [])]
                                           for occur in ("must", "should", "filter", "must_not"))
        must += [dict.fromkeys(scores, 0.0) for scores in filters]
        if not must and not should:
            must = [self.on_match_all({}, 0 if excluded else boost)]
        required = required_clauses(body.get("minimum_should_match", 0), len(should))
        return {document: score for document, score in combine(must, should, required).items()
                if not any(document in scores for scores in excluded)}
