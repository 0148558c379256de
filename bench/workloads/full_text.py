"""Typing errors, unfinished words, nearness and similarity, on the text workload's documents."""

from random import Random

from bench.workload import Shape, Workload
from bench.workloads.text import PROPERTIES, body, multi_match, phases, phrase, words
from harness.probe import Json

TYPED = ["title.typed", "title.typed._2gram", "title.typed._3gram"]
EVERY_TERM = 1000  # Which terms a lower limit keeps depends on the peer's segments.


def misspelt(r: Random) -> str:
    word = words(r, medium=1)
    at = r.randrange(len(word))
    return word[:at] + r.choice("aeiost") + word[at + 1:]


def unfinished(r: Random) -> str:
    first, second = phrase(r, 2).split()
    return f"{first} {second[:4]}" if len(second) > 3 else f"{first} {words(r, medium=1):s<4.4}"


def query(name: str, content: Json) -> Json:
    return {"query": {name: content}}


def intervals(r: Random) -> Json:
    either = [{"match": {"query": words(r, medium=1)}} for _ in range(2)]
    return query("intervals", {"body": {"all_of": {"ordered": True, "max_gaps": 10, "intervals": [
        {"match": {"query": phrase(r, 2), "max_gaps": 2}}, {"any_of": {"intervals": either}}]}}})


SHAPES: dict[str, Shape] = {
    "regexp": lambda r: query("regexp", {"body": words(r, medium=1)[:2] + "[a-z]+(ing|ed|s)"}),
    "regexp_suffix": lambda r: query("regexp", {"body": ".*" + words(r, rare=1)[-5:]}),
    "fuzzy": lambda r: query("fuzzy", {"body": misspelt(r)}),
    "fuzzy_match": lambda r: body(f"{misspelt(r)} {words(r, rare=1)}", fuzziness="AUTO",
                                  prefix_length=1),
    "phrase_prefix": lambda r: query("match_phrase_prefix", {
        "body": {"query": unfinished(r), "max_expansions": EVERY_TERM}}),
    "bool_prefix": lambda r: query("match_bool_prefix", {"body": unfinished(r)}),
    "as_you_type": lambda r: query("multi_match", {
        "query": unfinished(r), "type": "bool_prefix", "fields": TYPED}),
    "cross_fields": lambda r: multi_match(r, type="cross_fields"),
    "combined_fields": lambda r: query("combined_fields", {
        "query": words(r, medium=2), "fields": ["title^3", "body"]}),
    "simple_query_string": lambda r: query("simple_query_string", {
        "query": f'"{phrase(r, 2)}" | ({words(r, medium=1)} +{words(r, common=1)})',
        "fields": ["title^3", "body"]}),
    "intervals": intervals,
    "span_near": lambda r: query("span_near", {"slop": 3, "clauses": [
        {"span_term": {"body": word}} for word in phrase(r, 2).split()]}),
    "more_like_this": lambda r: query("more_like_this", {
        "like": words(r, common=2, medium=8, rare=4), "fields": ["body"], "min_term_freq": 1,
        "minimum_should_match": 2}),
}

WORKLOAD = Workload("full_text", {
    **PROPERTIES, "title": {"type": "text", "fields": {"typed": {"type": "search_as_you_type"}}},
}, phases, SHAPES)
