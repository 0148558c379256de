"""The model's indices: writes, gets and searches."""

from collections.abc import Callable
from typing import Any

from harness.model.aggregations import Aggregator
from harness.model.documents import Document, filtered, merged
from harness.model.queries import Matcher
from harness.model.scoring import Scores
from harness.model.values import ip_text, shortest_f32
from harness.probe import Json, Probe
from harness.scenario.fields import SERIAL
from harness.scenario.script import Maintain, Scenario, Write

SORT_FORMATS: dict[str, Callable[[Any], Any]] = {
    "ip": ip_text, "float": shortest_f32, "half_float": shortest_f32,
}


class Model:
    """Searches see every write at once, so a scenario must refresh before it searches."""

    merge_purges = True

    def create(self, scenario: Scenario) -> None:
        self.shards = scenario.shards
        self.fields = {field.path: field.mapping for field in scenario.schema.fields}
        self.fields[SERIAL] = {"type": "long"}
        self.documents: dict[tuple[str, str], Document] = {}

    def maintain(self, indices: str, step: Maintain) -> None:
        """Refreshes, flushes and merges must change no answer."""

    def write(self, writes: list[Write]) -> list[int]:
        return [self.apply(write) for write in writes]

    def apply(self, write: Write) -> int:
        key, source = (write.index, write.id), write.body
        old = self.documents.get(key)
        if source is None:
            return 200 if self.documents.pop(key, None) else 404
        if write.action == "create" and old:
            return 409
        if write.action == "update":
            if not old and not source.get("doc_as_upsert"):
                return 404
            source = merged(old.source if old else {}, source["doc"])
        shards = self.shards[write.index]
        self.documents[key] = Document(write.index, shards, write.id, source, self.fields)
        return 200 if old else 201

    def expect(self, probe: Probe) -> Json:
        if probe.kind == "get":
            return self.get(probe.index, probe.body)
        if probe.kind == "mget":
            return {"docs": [self.get(probe.index, id) for id in probe.body["ids"]]}
        matcher = Matcher(list(self.documents.values()), self.fields)
        scores = matcher.run(probe.body.get("query", {"match_all": {}}))
        if probe.kind == "count":
            return {"count": len(scores)}
        hits = self.rank(probe.body, scores) if probe.body["size"] else []
        answer: Json = {"hits": {"total": {"value": len(scores)}, "hits": hits}}
        if aggs := probe.body.get("aggs"):
            answer["aggregations"] = Aggregator(matcher).run(aggs, list(scores))
        return answer

    def get(self, index: str, id: str) -> Json:
        document = self.documents.get((index, id))
        return {"_id": id, "found": bool(document), "_source": document and document.source}

    def sort_by(self, key: str | Json, documents: list[Document],
                scores: Scores) -> Callable[[Document], Any]:
        """Sorts `documents` stably, and returns what shows a document's sort value."""
        (field, options), = ({key: {}} if isinstance(key, str) else key).items()
        if field == "_doc":
            return lambda _: None
        if field == "_score":
            documents.sort(key=scores.__getitem__, reverse=True)
            return scores.__getitem__
        descending = options.get("order") == "desc"
        choose = max if options.get("mode", "max" if descending else "min") == "max" else min
        values = {d: choose(d.values[field]) for d in documents if field in d.values}
        present = sorted(values, key=values.__getitem__, reverse=descending)
        absent = [document for document in documents if document not in values]
        documents[:] = absent + present if options.get("missing") == "_first" else present + absent
        if show := SORT_FORMATS.get(self.fields[field]["type"]):
            values = {document: show(value) for document, value in values.items()}
        return values.get

    def rank(self, body: Json, scores: Scores) -> list[Json]:
        keys = body.get("sort", ["_score"])
        documents = list(scores)
        shown = [self.sort_by(key, documents, scores) for key in reversed(keys)][::-1]
        wanted = body.get("_source", True)
        rule = wanted if isinstance(wanted, dict) else {"includes": wanted}

        def source(document: Document) -> Json | None:
            if isinstance(wanted, bool):
                return document.source if wanted else None
            return filtered(document.source, rule.get("includes", []), rule.get("excludes", []))

        return [{"_index": document.index, "_id": document.id, "_source": source(document),
                 "_score": scores[document] if "_score" in keys else None,
                 "sort": [show(document) for show in shown]} for document in documents]
