"""A read to put to an engine: one request, or a walk over several pages."""

import json
import shlex
from dataclasses import dataclass, field
from typing import Any, Literal

from harness.client import Client, HttpError, encode_body, ndjson, with_params
from harness.connection import Response, encode_request

Json = dict[str, Any]
Kind = Literal["search", "count", "msearch", "get", "mget", "scroll", "search_after",
               "point_in_time", "search/template"]
MAX_PAGES = 10_000  # Ends a walk that would never end.


@dataclass
class Probe:
    kind: Kind
    index: str
    body: Any  # An id for get, and a list of search bodies for msearch.
    pages: int = MAX_PAGES
    routing: str | None = None
    search_type: str | None = None
    minimize_roundtrips: bool | None = None
    encoded: bytes = field(init=False, repr=False)

    def __post_init__(self) -> None:
        self.encoded = encode_request(*self.first_request())

    @property
    def walks(self) -> bool:
        return self.kind in ("scroll", "search_after", "point_in_time")

    @property
    def takes_mode(self) -> bool:
        """Whether Elasticsearch accepts `ccs_minimize_roundtrips` with it."""
        return self.kind in ("search", "msearch", "scroll", "search_after")

    def with_options(self, path: str) -> str:
        params = {"scroll": "1m" if self.kind == "scroll" else None, "routing": self.routing,
                  "search_type": self.search_type,
                  "ccs_minimize_roundtrips": self.minimize_roundtrips}
        return with_params(path, {name: v for name, v in params.items() if v is not None})

    def first_request(self) -> tuple[str, str, bytes | None]:
        if self.kind == "get":
            return "GET", f"/{self.index}/_doc/{self.body}", None
        if self.kind == "msearch":
            lines = (line for body in self.body for line in ({}, body))
            return "POST", self.with_options(f"/{self.index}/_msearch"), ndjson(lines)
        path = f"/{self.index}/_{'search' if self.walks else self.kind}"
        return "POST", self.with_options(path), encode_body(self.body)

    def curl(self, url: str) -> str:
        method, path, body = self.first_request()
        words = ["curl", "-X", method, url + path]
        if body:
            words += ["-H", "Content-Type: application/json", "--data-binary", body.decode()]
        return shlex.join(words) + (f"  # and the next pages, by {self.kind}" if self.walks else "")

    def send(self, client: Client) -> list[Response]:
        """The reply for each page. Raises HttpError if the engine refuses."""
        if self.kind == "point_in_time":
            point = client.open_point_in_time(self.index)
            pages = self.walk_point_in_time(client, point)
            client.close_point_in_time(point)
            return pages
        replies = [self._accept(client.request(*self.first_request()) if client.authorization
                                else client.exchange(self.encoded))]
        while self.walks:
            page = replies[-1].json
            hits = page["hits"]["hits"]
            if not hits or len(replies) == self.pages:
                if self.kind == "scroll":
                    client.request("DELETE", "/_search/scroll", {"scroll_id": page["_scroll_id"]})
                break
            if self.kind == "scroll":
                path, body = "/_search/scroll", {"scroll": "1m", "scroll_id": page["_scroll_id"]}
            else:
                path = self.with_options(f"/{self.index}/_search")
                body = {**self.body, "search_after": hits[-1]["sort"]}
            replies.append(self._accept(client.request("POST", path, body)))
        return replies

    def walk_point_in_time(self, client: Client, point: str) -> list[Response]:
        path, body = self.with_options("/_search"), {**self.body, "pit": {"id": point}}
        replies: list[Response] = []
        while True:
            replies.append(self._accept(client.request("POST", path, body)))
            if not (hits := replies[-1].json["hits"]["hits"]) or len(replies) == self.pages:
                break
            body["search_after"] = hits[-1]["sort"]
        return replies

    def _accept(self, reply: Response) -> Response:
        if reply.status != 200 and (self.kind, reply.status) != ("get", 404):
            raise HttpError(f"the {self.kind}", reply)
        return reply


def join_pages(replies: list[Response]) -> Json:
    """The first reply, with the hits of the later ones appended."""
    answer: Json = json.loads(replies[0].body)
    for reply in replies[1:]:
        answer["hits"]["hits"] += reply.json["hits"]["hits"]
    return answer
