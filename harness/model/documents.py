"""A document as the model holds it, and the shard that it lives on."""

import struct
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import Any

from harness.model.values import analyze, indexed
from harness.probe import Json

POSITION_GAP = 100  # Between the values of an array.
MASK = 0xFFFFFFFF


def murmur3(data: bytes) -> int:
    """MurmurHash3 x86 32 with seed 0, as a signed number."""
    def rotate(value: int, bits: int) -> int:
        return (value << bits | value >> 32 - bits) & MASK

    state = 0
    for at, (block,) in enumerate(struct.iter_unpack("<I", data + bytes(-len(data) % 4))):
        state ^= rotate(block * 0xCC9E2D51 & MASK, 15) * 0x1B873593 & MASK
        if at < len(data) // 4:
            state = rotate(state, 13) * 5 + 0xE6546B64 & MASK
    state ^= len(data)
    state = (state ^ state >> 16) * 0x85EBCA6B & MASK
    state = (state ^ state >> 13) * 0xC2B2AE35 & MASK
    state ^= state >> 16
    return state - (state >> 31 << 32)


def leaves(value: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        for name, child in value.items():
            yield from leaves(child, f"{path}.{name}" if path else name)
    elif isinstance(value, list):
        for item in value:
            yield from leaves(item, path)
    elif value is not None:
        yield path, value


def merged(source: Json, change: Json) -> Json:
    return source | {
        name: merged(source[name], value)
        if isinstance(value, dict) and isinstance(source.get(name), dict) else value
        for name, value in change.items()}


def filtered(source: Json, includes: list[str], excludes: list[str], parent: str = "") -> Json:
    result = {}
    for name, value in source.items():
        path = parent + name
        included = not includes or any(fnmatchcase(path, pattern) for pattern in includes)
        if any(fnmatchcase(path, pattern) for pattern in excludes):
            continue
        if isinstance(value, dict):
            value = filtered(value, [] if included else includes, excludes, path + ".")
            included = included or bool(value)
        if included:
            result[name] = value
    return result


def shard_of(id: str, shards: int) -> int:
    return murmur3(id.encode("utf-16-le")) % shards


class Document:
    def __init__(self, index: str, shards: int, id: str, source: Json, fields: Json) -> None:
        self.index, self.id, self.source = index, id, source
        self.shard = index, shard_of(id, shards)
        self.values: dict[str, list[Any]] = {}
        self.positions: dict[str, dict[str, list[int]]] = {}  # By field, then by term.
        self.lengths: dict[str, int] = {}
        self._next_position: dict[str, int] = {}
        for path, value in leaves(source):
            self._add(path, fields[path], value)
            for name, mapping in fields[path].get("fields", {}).items():
                self._add(f"{path}.{name}", mapping, value)

    def _add(self, path: str, mapping: Json, value: Any) -> None:
        if "ignore_above" in mapping and len(value) > mapping["ignore_above"]:
            return
        values = self.values.setdefault(path, [])
        held = indexed(mapping, value)
        if mapping["type"] in ("keyword", "ip") and held in values:
            return  # Numbers keep their repeats; these do not.
        values.append(held)
        if mapping["type"] in ("text", "keyword"):
            terms = analyze(mapping, value)
            positions = self.positions.setdefault(path, {})
            start = self._next_position.get(path, 0)
            for position, term in enumerate(terms, start):
                positions.setdefault(term, []).append(position)
            self._next_position[path] = start + len(terms) + POSITION_GAP
            self.lengths[path] = self.lengths.get(path, 0) + len(terms)
