"""A JSON client for the REST API. Keyword arguments become query parameters."""

import json
from collections.abc import Iterable, Mapping
from typing import Any
from urllib.parse import urlencode

from harness.connection import Connection, Response, encode_request


class HttpError(Exception):
    def __init__(self, request: str, response: Response) -> None:
        super().__init__(f"{request} gave {response.status}: {response.body[:2000]!r}")
        self.response = response


def ndjson(lines: Iterable[Any]) -> bytes:
    return "".join(json.dumps(line, separators=(",", ":")) + "\n" for line in lines).encode()


def encode_body(body: Any) -> bytes | None:
    """Bytes and text go as they are; anything else is written as JSON."""
    if body is None or isinstance(body, bytes):
        return body
    return (body if isinstance(body, str) else json.dumps(body, separators=(",", ":"))).encode()


def with_params(path: str, params: Mapping[str, Any]) -> str:
    if not params:
        return path
    words = {name: json.dumps(v) if isinstance(v, bool) else v for name, v in params.items()}
    return path + ("&" if "?" in path else "?") + urlencode(words)


class Client(Connection):
    """`request` returns any reply; the other methods raise HttpError on an unexpected one."""

    authorization: str | None = None  # Sent with each request.

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def request(self, method: str, path: str, body: Any = None, *,
                headers: Mapping[str, str | None] | None = None, **params: Any) -> Response:
        target = with_params(path, params)
        if self.authorization:
            headers = {"Authorization": self.authorization, **(headers or {})}
        return self.exchange(encode_request(method, target, encode_body(body), headers))

    def call(self, method: str, path: str, body: Any = None, **params: Any) -> Any:
        """The JSON of a 2xx reply."""
        response = self.request(method, path, body, **params)
        if not 200 <= response.status < 300:
            raise HttpError(f"{method} {path}", response)
        return response.json

    def get(self, path: str, body: Any = None, **params: Any) -> Any:
        return self.call("GET", path, body, **params)

    def put(self, path: str, body: Any = None, **params: Any) -> Any:
        return self.call("PUT", path, body, **params)

    def post(self, path: str, body: Any = None, **params: Any) -> Any:
        return self.call("POST", path, body, **params)

    def delete(self, path: str, body: Any = None, **params: Any) -> Any:
        return self.call("DELETE", path, body, **params)

    def error(self, status: int, method: str, path: str, body: Any = None, **params: Any) -> Any:
        """The `error` object of a reply that must have this status."""
        response = self.request(method, path, body, **params)
        if response.status != status:
            raise HttpError(f"{method} {path}, which should give {status},", response)
        return response.json["error"]

    def create(self, index: str, properties: Mapping[str, Any] | None = None,
               **settings: Any) -> Any:
        body: dict[str, Any] = {"settings": settings} if settings else {}
        if properties:
            body["mappings"] = {"properties": properties}
        return self.put(f"/{index}", body)

    def bulk(self, index: str, lines: Iterable[Any], **params: Any) -> Any:
        """Sends action and document lines. Failed items are left for the caller to judge."""
        return self.post(f"/{index}/_bulk", ndjson(lines), **params)

    def load(self, index: str, documents: Mapping[str, Any] | Iterable[Any],
             refresh: bool = True) -> None:
        """Indexes documents by id, or a sequence of them as "0", "1"... All must succeed."""
        by_id = documents if isinstance(documents, Mapping) else dict(enumerate(documents))
        lines = (line for key in by_id for line in ({"index": {"_id": str(key)}}, by_id[key]))
        reply = self.bulk(index, lines, refresh=refresh)
        if reply["errors"]:
            failed = [item for item in reply["items"] if "error" in item["index"]]
            raise AssertionError(f"{len(failed)} documents were refused; the first: {failed[0]}")

    def search(self, index: str, body: Any = None, **params: Any) -> Any:
        return self.post(f"/{index}/_search", body, **params)

    def ids(self, index: str, body: Any = None, **params: Any) -> list[str]:
        """The ids of a search's hits, in order."""
        return [hit["_id"] for hit in self.search(index, body, **params)["hits"]["hits"]]

    def count(self, index: str, query: Any = None) -> int:
        return int(self.post(f"/{index}/_count", {"query": query} if query else None)["count"])

    def open_point_in_time(self, index: str) -> str:
        return str(self.post(f"/{index}/_pit", keep_alive="1m")["id"])

    def close_point_in_time(self, point: str) -> None:
        self.delete("/_pit", {"id": point})

    def delete_all_indices(self) -> None:
        for index in self.get("/_all", expand_wildcards="all"):
            self.delete(f"/{index}")
