"""Patterns, prefix forms, searches across fields, intervals, spans and similar documents."""

from harness.probe import Json
from harness.scenario.feature import Feature
from harness.scenario.fields import Field, prose, title, words
from harness.scenario.queries import Queries

TYPED = ["typed", "typed._2gram", "typed._3gram"]
FILTERS = ["containing", "contained_by", "overlapping", "not_containing", "not_overlapping"]
ANALYSIS: Json = {
    "analysis.filter.same": {"type": "synonym_graph", "synonyms": ["cod, sea net", "haul, boat"]},
    "analysis.filter.few": {"type": "stop", "stopwords": ["of"]},
    "analysis.analyzer.widening": {"tokenizer": "standard", "filter": ["same", "few"]},
}


def word(q: Queries) -> str:
    return words(q.r, 1)[0]


def misspelt(q: Queries) -> str:
    letters = list(word(q))
    at = q.r.randrange(len(letters))
    letters[at:at + 2] = q.r.choice([letters[at:at + 2][::-1], [*letters[at:at + 2], "s"],
                                     ["e", *letters[at + 1:at + 2]]])
    return "".join(letters)


def unfinished(q: Queries) -> str:
    return " ".join([*words(q.r, q.r.randint(0, 2)), word(q)[:q.r.randint(1, 4)]])


def operator(q: Queries) -> Json:
    return q.one_of({}, {"operator": "and"}, {"minimum_should_match": "60%"})


def regexp(q: Queries) -> Json:
    atoms = [".", "[a-k]", "[^aeo]", "s", "e", "(ea|et)", "\\w", "@", '"a"', "<1-50>", "é", "[а-я]"]
    parts = [q.r.choice(atoms) + q.r.choice(["", "", "*", "+", "?", "{1,2}"]) for _ in range(3)]
    pattern = "".join(parts) + q.r.choice(["", ".*", "|cod", ".*&.{3,4}"])
    return {"regexp": {q.field("text", "keyword").path: {"value": pattern, **q.boost()}}}


def fuzzy(q: Queries) -> Json:
    return {"fuzzy": {"body": {
        "value": misspelt(q), "fuzziness": q.r.choice(["AUTO", "AUTO:2,4", 1, 2]),
        **q.maybe(0.3, prefix_length=1), **q.maybe(0.3, transpositions=False),
        **q.maybe(0.2, rewrite=q.r.choice(["constant_score", "top_terms_boost_200"])),
        "max_expansions": 200, **q.boost()}}}


def fuzzy_match(q: Queries) -> Json:
    """The peer merges the equal expansions of two words, and keeps either's statistics."""
    return {"match": {"body": {"query": misspelt(q), "fuzziness": "AUTO"}}}


def rewritten(q: Queries) -> Json:
    method = q.r.choice(["scoring_boolean", "top_terms_50", "top_terms_blended_freqs_50"])
    return {"prefix": {"body": {"value": word(q)[:2], "rewrite": method}}}


def phrase_prefix(q: Queries) -> Json:
    field = q.r.choice(["body", "typed", "typed._2gram", "hinted"])
    slop = q.maybe(0.3, slop=2) if field == "body" else {}
    return {"match_phrase_prefix": {field: {"query": unfinished(q), **slop}}}


def as_you_type(q: Queries) -> Json:
    return q.one_of(
        {"match_bool_prefix": {"body": {"query": unfinished(q), **operator(q)}}},
        {"multi_match": {"query": unfinished(q), "type": "bool_prefix", "fields": TYPED}},
        {"prefix": {q.r.choice([*TYPED, "hinted"]): unfinished(q)}},
        {"match_phrase": {q.r.choice(["typed", "hinted"]): q.text(4)}})


def across_fields(q: Queries) -> Json:
    text = " ".join(sorted(set(words(q.r, 3))))
    options = {"query": text, "fields": [q.r.choice(["title", "title^2"]), "body"], **operator(q)}
    return q.one_of({"combined_fields": options}, {"multi_match": {
        "type": "cross_fields", **options, **q.maybe(0.5, tie_breaker=0.3)}})


def simple_query_string(q: Queries) -> Json:
    def piece() -> str:
        return q.r.choice([word(q), word(q), f"-{word(q)}", f'"{word(q)} boat"~1',
                           word(q)[:2] + "*", f"({q.text(2)})", "+", "|", "(", '"', "\\-"])
    return {"simple_query_string": {
        "query": " ".join(piece() for _ in range(q.r.randint(1, 5))),
        "fields": q.r.choice([["body"], ["body", "title^2"]]),
        **q.maybe(0.4, default_operator="and")}}


def query_string(q: Queries) -> Json:
    text = q.r.choice([f"{misspelt(q)}~1", f"/{word(q)[0]}.[a-n]+/ OR {word(q)}"])
    return {"query_string": {"query": text, "default_field": "body"}}


def rule(q: Queries, depth: int) -> Json:
    order = {"ordered": q.r.random() < 0.5, **q.maybe(0.6, max_gaps=q.r.randint(0, 4))}
    if depth == 0:
        return q.one_of({"match": {"query": q.text(1)}}, {"match": {"query": q.text(3), **order}},
                        {"prefix": {"prefix": word(q)[:2]}}, {"wildcard": {"pattern": "?e*"}})
    relation = q.r.choice(FILTERS)
    # The peer's `not_containing` also drops an interval that only overlaps a longer one.
    other = {"match": {"query": word(q)}} if relation == "not_containing" else rule(q, 0)
    parts = {"intervals": [rule(q, q.r.randrange(depth)) for _ in range(2)],
             **q.maybe(0.3, filter={relation: other})}
    return q.one_of({"all_of": parts | order}, {"any_of": parts})


def intervals(q: Queries) -> Json:
    return {"intervals": {"body": {**rule(q, q.r.randrange(3)), **q.boost()}}}


def spans(q: Queries) -> Json:
    a, b, c = ({"span_term": {"body": each}} for each in q.r.sample(["the", "sea", "net", "of"], 3))
    near = {"span_near": {"clauses": [a, b], "slop": q.r.randint(0, 4),
                          "in_order": q.r.random() < 0.5}}
    return q.one_of(near, {"span_or": {"clauses": [a, b]}}, {"span_first": {"match": a, "end": 3}},
                    {"span_not": {"include": near, "exclude": c, "dist": 1}},
                    {"span_containing": {"big": near, "little": c}},
                    {"span_within": {"big": near, "little": c}},
                    {"span_near": {"slop": 2, "clauses": [
                        a, {"span_multi": {"match": {"prefix": {"body": word(q)[:3]}}}}]}})


def synonyms(q: Queries) -> Json:
    text = " ".join(q.r.sample(["cod", "haul", "of", "the", "and"], q.r.randint(1, 3)))
    given = {"query": text, "analyzer": "widening"}
    loose = q.maybe(0.4, auto_generate_synonyms_phrase_query=False)
    return q.one_of({"match": {"body": {**given, **loose, **q.maybe(0.4, operator="and")}}},
                    {"match_phrase": {"body": {**given, "query": text.replace("of", "sea")}}},
                    {"match_phrase": {"body": {**given, "query": "the of haul", "slop": 1}}})


def more_like_this(q: Queries) -> Json:
    return {"more_like_this": {"like": q.text(9), "fields": ["body"], "min_term_freq": 1,
                               "min_doc_freq": 1}}


FEATURE = Feature(
    fields=[Field("typed", {"type": "search_as_you_type"}, title),
            Field("hinted", {"type": "text", "index_prefixes": {}, "index_phrases": True}, prose)],
    settings=lambda _: ANALYSIS,
    queries=[regexp, fuzzy, fuzzy_match, rewritten, phrase_prefix, as_you_type, across_fields,
             simple_query_string, query_string, intervals, intervals, spans, synonyms,
             more_like_this])
