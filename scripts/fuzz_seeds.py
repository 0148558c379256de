"""Gives the fuzz targets that take JSON a first corpus.

It has the lines of tests/fuzz/NAME.seeds, and the requests that the API tests spell out.

Usage: fuzz_seeds.py CORPORA
"""

import ast
import hashlib
import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl

ROOT = Path(__file__).resolve().parent.parent
METHODS = {"GET", "HEAD", "POST", "PUT", "DELETE"}
TELLING_KEYS = {"document": {"properties", "dynamic_templates"}, "processors": {"processors"},
                "lifecycle": {"policy", "phases", "data_retention", "downsampling"},
                "role": {"cluster", "indices", "remote_indices"}}
UNKNOWN = "1"


def type_names(kind: str) -> set[str]:
    tables = "".join(path.read_text() for path in ROOT.glob("src/**/registry.c"))
    return set(re.findall(rf"&(\w+)_{kind}_type\b", tables))


QUERIES, FIELD_TYPES = type_names("query"), type_names("field")


class TestFile:
    def __init__(self, path: Path) -> None:
        self.nodes = list(ast.walk(ast.parse(path.read_text())))
        self.names = {target.id: node.value for node in self.nodes if isinstance(node, ast.Assign)
                      for target in node.targets if isinstance(target, ast.Name)}
        self.objects = [self.value(node) for node in self.nodes if isinstance(node, ast.Dict)]
        self.fields = {name: str(field["type"]) for found in self.objects
                       for name, field in found.items()
                       if isinstance(field, dict) and str(field.get("type")) in FIELD_TYPES}

    def value(self, node: ast.AST, depth: int = 0) -> Any:
        """As much of it as can be told without running the test."""
        if isinstance(node, ast.Constant) and isinstance(node.value, str | int | float | None):
            return node.value
        if isinstance(node, ast.Name) and node.id in self.names and depth < 2:
            return self.value(self.names[node.id], depth + 1)
        if isinstance(node, ast.Dict):
            return {str(self.value(key, depth)): self.value(item, depth)
                    for key, item in zip(node.keys, node.values) if key}
        if isinstance(node, ast.List | ast.Tuple):
            return [self.value(item, depth) for item in node.elts]
        if isinstance(node, ast.JoinedStr):
            return "".join(str(self.value(part, depth)) for part in node.values)
        return UNKNOWN

    def rename(self, value: Any, parent: str = "") -> Any:
        """The sample index names each field after its type."""
        if isinstance(value, dict):
            holds_fields = parent in QUERIES or parent in ("sort", "fields", "properties")
            return {self.fields.get(key, key) if holds_fields else key: self.rename(item, key)
                    for key, item in value.items()}
        if isinstance(value, list):
            return [self.rename(item, parent) for item in value]
        if isinstance(value, str) and ("field" in parent or parent == "sort"):
            return self.fields.get(value, "long" if parent == "field" else value)
        return "nested" if parent == "path" else value

    def bodies(self) -> Iterator[tuple[str, Any]]:
        for found in map(self.rename, self.objects):
            if str(found.get("type")) in FIELD_TYPES:
                yield "index", {"mappings": {"properties": {found["type"]: found}}}
                yield "document", {"properties": {"a": found}}
            for target, keys in TELLING_KEYS.items():
                if keys & found.keys():
                    yield target, found
            if {"settings", "mappings"} & found.keys():
                yield "index", found
            elif {"properties", "dynamic_templates"} & found.keys():
                yield "index", {"mappings": found}
            elif "analysis" in found or any(key.startswith("index.") for key in found):
                yield "index", {"settings": found}

    def requests(self) -> Iterator[tuple[str, Any]]:
        for call in self.nodes:
            if not isinstance(call, ast.Call) or not isinstance(call.func, ast.Attribute):
                continue
            given = [call.func.attr.upper(), *map(self.value, call.args), None]
            for method, target, body in zip(given, given[1:], given[2:]):
                if str(method) in METHODS and str(target).startswith("/"):
                    path, _, query = target[1:].partition("?")
                    first, *rest = path.split("/")
                    params = {word.arg: self.value(word.value) for word in call.keywords}
                    request = {"method": method, "params": dict(parse_qsl(query)) | params,
                               "path": [first if first.startswith("_") else "things", *rest]}
                    yield "rest", request | ({"body": self.rename(body)} if body else {})


def save(corpus: Path, seed: bytes) -> None:
    corpus.mkdir(parents=True, exist_ok=True)
    (corpus / hashlib.sha1(seed).hexdigest()).write_bytes(seed)


def main(corpora: Path) -> None:
    for path in ROOT.glob("tests/fuzz/*.seeds"):
        for line in path.read_bytes().splitlines():
            save(corpora / path.stem, line)
    for path in ROOT.glob("tests/api/**/test_*.py"):
        file = TestFile(path)
        for target, seed in [*file.bodies(), *file.requests()]:
            save(corpora / target, json.dumps(seed, separators=(",", ":")).encode())


if __name__ == "__main__":
    main(Path(sys.argv[1]))
