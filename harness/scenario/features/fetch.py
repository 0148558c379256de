"""What a hit shows: fields, doc values, stored fields, script fields and highlights."""

from random import Random

from harness.probe import Json
from harness.scenario.feature import Feature
from harness.scenario.fields import SERIAL, WORDS, Field, words
from harness.scenario.queries import Queries

SHORT_WORDS = [word for word in WORDS if len(word) <= 3]


def sentences(r: Random, _: float) -> str:
    def sentence() -> str:
        length = r.choice([2, 5, 9, 40])
        text = "".join(word + r.choice([" "] * 12 + [", ", "-", " & ", " <b> ", " 😀 ", "\n"])
                       for word in words(r, length))
        return f"The {text}end{r.choice('...!?')}"
    return " ".join(sentence() for _ in range(r.randint(1, 7)))


def comparable(field: Field) -> bool:
    return field.type != "date_nanos"  # By default OpenSearch shows only milliseconds.


def fields(q: Queries, _: Json) -> Json:
    names = [q.schema.pick(q.r, comparable).path for _ in range(3)]
    dated = {"field": "logged", "format": q.r.choice(["yyyy/MM/dd HH", "epoch_millis"])}
    return {"fields": [*names, dated, q.r.choice(["owner.*", "tit*", "unmapped", "kept"])]}


def doc_values(q: Queries, _: Json) -> Json:
    # OpenSearch repeats the values of a field that is named twice, so each is named once.
    field = q.schema.pick(q.r, lambda f: comparable(f) and f.type != "text" and f.path != "amount")
    return {"docvalue_fields": [field.path, {"field": "amount", **q.maybe(0.5, format="0.00")}]}


def stored_fields(q: Queries, _: Json) -> Json:
    return {"stored_fields": ["_source", q.r.choice(["stocked", "sto*", "label"])]}


def words_query(q: Queries, pool: list[str], phrases: bool) -> Json:
    def text(count: int) -> str:
        # Without repeats: Lucene lets one word stand for both in a sloppy "sea sea".
        return " ".join(q.r.sample(pool[:12], count))
    return q.one_of(
        {"match": {"story": text(3)}},
        {"bool": {"should": [{"term": {"story": text(1)}}, {"match": {"story": text(2)}}],
                  "must_not": {"term": {"story": "kelp"}}}},
        *[{"match_phrase": {"story": {"query": text(2), "slop": q.r.choice([0, 0, 2])}}}] * phrases)


def highlight_unified(q: Queries, _: Json) -> Json:
    # Elasticsearch centres a fragment on its match, and OpenSearch on the match's start, which is
    # the same for short words. Without `require_field_match: false`, Elasticsearch also joins the
    # words of a phrase and ranks fragments otherwise.
    size = q.r.choice([0, 20, 60, 100])
    query = words_query(q, SHORT_WORDS if size else WORDS, phrases=True)
    if not size and q.r.random() < 0.3:
        query = q.one_of({"prefix": {"story": "se"}}, {"wildcard": {"story": "?a*"}})
    count = q.r.choice([0, 1, 2, 5])  # With 0, only OpenSearch trims what it shows.
    options = {"fragment_size": size, "number_of_fragments": count, **q.maybe(0.3, order="score"),
               **q.maybe(0.3 if count else 0, no_match_size=q.r.randint(1, 60)),
               **q.maybe(0.1, boundary_scanner="word"), "highlight_query": query}
    return {"highlight": {"require_field_match": False, **q.maybe(0.3, encoder="html"),
                          "fields": {"story": options, "tale": options}}}


def highlight_plain(q: Queries, _: Json) -> Json:
    # OpenSearch orders by score whatever is asked, and only roughly across several values.
    return {"highlight": {"fields": {"tale": {
        "type": "plain", "order": "score", "fragment_size": q.r.choice([20, 60, 100]),
        "number_of_fragments": q.r.choice([0, 1, 5]), "require_field_match": False,
        "fragmenter": q.r.choice(["span", "simple"]), **q.maybe(0.3, no_match_size=25),
        "highlight_query": words_query(q, WORDS, phrases=True)}}}}


def highlight_fvh(q: Queries, _: Json) -> Json:
    return {"highlight": {"fields": {"tale": {
        "type": "fvh", "fragment_size": q.r.choice([20, 60, 100]), "require_field_match": False,
        "number_of_fragments": q.r.choice([0, 1, 5]), **q.maybe(0.3, no_match_size=25),
        "highlight_query": words_query(q, WORDS, phrases=False)}}}}


def script_fields(q: Queries, _: Json) -> Json:
    source = q.r.choice([f"doc['{SERIAL}'].value * params.by", "doc['amount'].size()",
                         f"[params._source.{SERIAL}, 'x' + params.by]"])
    return {"_source": True,
            "script_fields": {"made": {"script": {"source": source, "params": {"by": 3}}}}}


FEATURE = Feature(
    fields=[
        Field("story", {"type": "text"}, sentences, density=0.9, array_share=0.2),
        Field("tale", {"type": "text", "term_vector": "with_positions_offsets"}, sentences),
        Field("kept", {"type": "keyword", "null_value": "none"}, lambda r, _: words(r, 1)[0],
              density=0.5, array_share=0.2),
        Field("stocked", {"type": "integer", "store": True}, lambda r, _: r.randrange(99),
              density=0.8, array_share=0.3)],
    options=[fields, doc_values, stored_fields, script_fields, highlight_unified,
             highlight_unified, highlight_plain, highlight_fvh])
