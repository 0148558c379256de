"""Takes a restricted reader of whole indices through a scenario, beside an administrator of a copy
that holds only what the reader may see."""

import copy
import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from random import Random
from typing import Any

from harness.answers import Mismatch, Rules, expect_equal
from harness.client import Client, HttpError, encode_body, ndjson
from harness.connection import Response
from harness.probe import Json, Probe, join_pages
from harness.scenario.feature import Feature
from harness.scenario.fields import Field
from harness.scenario.runner import Remote, check
from harness.scenario.script import Maintain, Scenario, Write
from harness.scenario.shrink import shrink


def audience(r: Random, progress: float) -> str:
    """One segment is hidden whole."""
    return "staff" if 0.6 < progress < 0.9 or r.random() < 0.4 else "all"


AUDIENCE = Feature(
    fields=[Field("audience", {"type": "keyword"}, audience)],
    # The average length of a field is the one statistic that hidden documents still bear on.
    settings=lambda _: {"similarity.default": {"type": "BM25", "b": 0}})


def without_paths(value: Any, hidden: set[str], path: str = "") -> Any:
    """Of a source. An object that loses all its members goes too."""
    if not isinstance(value, dict):
        return value
    kept = {name: without_paths(member, hidden, f"{path}{name}.")
            for name, member in value.items() if path + name not in hidden}
    return {name: member for name, member in kept.items() if member != {} or value[name] == {}}


def without_ignored(value: Any) -> Any:
    """A reader with hidden fields is never shown `_ignored`."""
    if isinstance(value, list):
        return [without_ignored(each) for each in value]
    if isinstance(value, dict):
        return {name: without_ignored(v) for name, v in value.items() if name != "_ignored"}
    return value


class VisibleCopy(Remote):
    def expect(self, probe: Probe) -> Json:
        answer = without_ignored(join_pages(probe.send(self.client)))
        assert isinstance(answer, dict)
        return answer


class FromAfar(Client):
    """Searches the scenario's indices as those of the remote `alias`, and hides that it does."""

    def __init__(self, near: Client, alias: str) -> None:
        super().__init__(near.port)
        self.authorization, self.prefix = near.authorization, f"{alias}:"

    def request(self, method: str, path: str, body: Any = None, **options: Any) -> Response:
        own, far = "random-", f"{self.prefix}random-"
        text = (encode_body(body) or b"").replace(own.encode(), far.encode())
        reply = super().request(method, path.replace(own, far), text or None, **options)
        return replace(reply, body=reply.body.replace(far.encode(), own.encode()))


class RestrictedScenario:
    """Hides the documents for staff, and some fields that the seed chooses."""

    def __init__(self, seed: int, documents: int, reads: int, features: Sequence[Feature],
                 layout: Sequence[int] = ()) -> None:
        self.whole = Scenario(seed, documents, reads, features=[*features, AUDIENCE], layout=layout)
        schema, r = self.whole.schema, Random(seed)
        self.hidden = {"audience"} | {field.path for field in schema.stored if r.random() < 0.15}

    @property
    def role(self) -> Json:
        return {"indices": [{"names": list(self.whole.shards), "privileges": ["read"],
                             "query": {"term": {"audience": "all"}},
                             "field_security": {"grant": ["*"], "except": sorted(self.hidden)}}]}

    def create(self, admin: Client, copier: Client) -> None:
        schema = copy.copy(self.whole.schema)
        schema.stored = [field for field in schema.stored if field.path not in self.hidden]
        schema.extra = [field for field in schema.extra if field.path not in self.hidden]
        # A field that only hidden documents have is mapped all the same.
        for index in self.whole.shards:
            for client, fields in ((admin, self.whole.schema), (copier, schema)):
                client.put(f"/{index}", {**self.whole.definition(index), "mappings": {
                    "properties": fields.properties(with_dynamic=True)}})

    def write(self, writes: list[Write], admin: Client, copier: Client) -> None:
        Remote(admin).write(writes)
        written = [{"_index": index, "_id": id}
                   for index, id in dict.fromkeys((write.index, write.id) for write in writes)]
        lines: list[Json] = []
        for address, doc in zip(written, admin.post("/_mget", {"docs": written})["docs"]):
            if doc.get("_source", {}).get("audience") == "all":
                lines += [{"index": address}, without_paths(doc["_source"], self.hidden)]
            else:
                lines.append({"delete": address})
        assert not copier.post("/_bulk", ndjson(lines))["errors"]

    def difference(self, probe: Probe, reader: Client, copier: Client) -> str | None:
        # A phrase's likelihood depends on the number of words in the whole shard.
        if any(f'"{name}"' in json.dumps(probe.body) for name in ("_ignored", "phrases")):
            return None
        try:
            if probe.kind in ("get", "mget"):
                if isinstance(reader, FromAfar):  # These do not cross clusters.
                    return None
                got, wanted = (join_pages(probe.send(client)) for client in (reader, copier))
                expect_equal("documents", got, wanted, uncompared=frozenset(
                    {"_version", "_seq_no", "_primary_term"}))
            else:
                check(Remote(reader), VisibleCopy(copier), probe, Rules(), self.whole.shards)
        except Mismatch as error:
            return str(error)
        except HttpError as error:  # Such as for a sort on a hidden field.
            refusals = [refusal(probe, client) for client in (reader, copier)]
            return None if refusals[0] == refusals[1] == 400 else f"{refusals}: {error}"
        return None

    def play(self, admin: Client, reader: Client, copier: Client) -> Iterator[str]:
        """Yields a report for each read that differs."""
        self.create(admin, copier)
        indices = self.whole.indices
        for step in self.whole.steps():
            if isinstance(step, Maintain):
                admin.post(f"/{indices}/{step.endpoint}")
                # Deleted documents count in the copy's statistics, but not in the reader's.
                copier.post(f"/{indices}/_refresh")
                copier.post(f"/{indices}/_forcemerge", max_num_segments=1)
                for client in (admin, copier):
                    client.post(f"/{indices}/_refresh")
            elif isinstance(step, list):
                self.write(step, admin, copier)
            elif first := self.difference(step, reader, copier):
                least = shrink(step, lambda p: self.difference(p, reader, copier) is not None)
                yield (f"seed {self.whole.seed}, hiding {sorted(self.hidden)}\n"
                       f"  {self.difference(least, reader, copier) or first}\n"
                       f"  {least.kind} {json.dumps(least.body)}")


def refusal(probe: Probe, client: Client) -> int | None:
    try:
        replace(probe, pages=1).send(client)
    except HttpError as error:
        return error.response.status
    return None
