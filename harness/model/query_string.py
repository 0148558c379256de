"""Turns a query string that uses one operator at each level into the queries it stands for."""

import re
from collections.abc import Iterator

from harness.probe import Json

TOKEN = re.compile(r'[()+-]|"[^"]*"|\w+:\[[^]]*]|[^\s()]+')


def leaf(token: str, default_field: str) -> Json:
    if token.startswith('"'):
        return {"match_phrase": {default_field: {"query": token[1:-1]}}}
    field, _, value = token.partition(":")
    if field == "_exists_":
        return {"exists": {"field": value}}
    if value.startswith("["):
        low, high = value[1:-1].split(" TO ")
        return {"range": {field: {"gte": low, "lte": high}}}
    if value.startswith(">="):
        return {"range": {field: {"gte": value[2:]}}}
    if value.endswith("*"):
        return {"prefix": {field: {"value": value[:-1]}}}
    word, _, boost = value.partition("^")
    return {"match": {field: {"query": word, "boost": float(boost or 1)}}}


def group(tokens: Iterator[str], default_field: str) -> Json:
    clauses: dict[str, list[Json]] = {"must": [], "should": [], "must_not": []}
    occur, conjunction = "should", False
    for token in tokens:
        if token == ")":
            break
        if token in ("AND", "OR"):
            conjunction = token == "AND"
        elif token in ("+", "-", "NOT"):
            occur = "must" if token == "+" else "must_not"
        else:
            clauses[occur].append(
                group(tokens, default_field) if token == "(" else leaf(token, default_field))
            occur = "should"
    if conjunction:
        clauses["must"] += clauses.pop("should")
    return {"bool": clauses}


def parse_query_string(text: str, default_field: str) -> Json:
    return group(iter(TOKEN.findall(text)), default_field)
