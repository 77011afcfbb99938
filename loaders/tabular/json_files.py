"""Reads JSON Lines, and the arrays of objects in a JSON file."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from graph.errors import InputError
from loaders.tables import BadRow, ReadOptions
from loaders.tabular.headers import known_names, plain
from loaders.tabular.privacy import privacy_columns
from loaders.tabular.sheet import Sheet, text_of

Record = dict[str, Any]

LARGEST_DOCUMENT = 2**30  # bytes
_NAMES = ("raw", "name", "title", "tag", "text", "label", "_content")  # of an object in a list
_DEPTH = 3  # of the objects that are looked into

# Numbers stay as typed, so that long ids survive.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str)
_PAIR = re.compile(
    r"""(?<![\w$-])([\w$-]+)["']?\s*:\s*(?:"((?:[^"\\]|\\.)*)"|["']?([^\s,"'{}\[\]]*))"""
)


def _decoded(text: str) -> Any:
    value = _DECODER.decode(text)
    if "\\ud" in text or "\\uD" in text:
        json.dumps(value, ensure_ascii=False).encode()  # fails on half a character
    return value


def read_json(path: Path, options: ReadOptions) -> list[Sheet]:
    text = text_of(path, options.encoding, LARGEST_DOCUMENT, LARGEST_DOCUMENT)
    if re.match(r"\s*(\{[^\n]*\n\s*\{|$)", text) and not re.match(r"\s*\{[^\n]*\[\s*\n", text):
        return [_lines(path, text)]  # many programs give JSON Lines this ending
    return _document(path, text)


def read_json_lines(path: Path, options: ReadOptions) -> list[Sheet]:
    text = text_of(path, options.encoding)
    return _document(path, text) if re.match(r"\s*\[\s*\{", text) else [_lines(path, text)]


def _document(path: Path, text: str) -> list[Sheet]:
    try:
        document = _decoded(text)
    except json.JSONDecodeError as error:
        where = f"{path}, line {error.lineno}, column {error.colno}"
        raise InputError(f"{where}: it is not valid JSON ({error.msg}).") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON ({error}).") from None
    arrays = [(key, items) for key, items in _arrays(document, "", _DEPTH) if key != "tags"]
    if isinstance(document, dict) and not any(items for _, items in arrays):
        is_record = not known_names({}).isdisjoint(
            plain(key) for key, value in document.items() if isinstance(value, str)
        )
        arrays = [("", [document])] if is_record else arrays
    if not arrays:
        raise InputError(
            f'{path} holds no array of objects, such as [{{"user": "ana", "image": 7}}].'
        )
    sheets = []
    for key, items in arrays:
        source = f"{path}, under {key!r}" if key else str(path)
        numbered = list(enumerate(items, 1))
        sheets.append(replace(_sheet(source, numbered, [], []), title=key, unit="object"))
    return sheets


def _arrays(value: Any, key: str, depth: int) -> Iterator[tuple[str, list[Any]]]:
    """The arrays of objects with their keys, as in `{"data": {"photos": [...]}}`."""
    if isinstance(value, list) and (not value or any(isinstance(item, dict) for item in value)):
        yield key, value
    elif isinstance(value, dict) and depth:
        for inner, item in value.items():
            yield from _arrays(item, inner, depth - 1)


def _lines(path: Path, text: str) -> Sheet:
    items, bad = [], []
    fragments: list[Record] = []
    for line, row in enumerate(text.split("\n"), 1):
        try:
            item = _decoded(row) if row.strip() else {}
        except (ValueError, RecursionError) as error:
            bad.append(BadRow(path, line, f"it is not valid JSON ({getattr(error, 'msg', error)})"))
            item = None
        else:
            items.append((line, item))
        if not isinstance(item, dict):
            fragments += map(_salvaged, re.split(r"\}[\s,]*\{", row))
    return replace(_sheet(str(path), items, bad, fragments), text=lambda: text)


def _salvaged(text: str) -> Record:
    """The keys and values that can be made out in broken JSON."""
    pairs = reversed(_PAIR.findall(text))
    return {key: bare or _unescaped(quoted) for key, quoted, bare in pairs if bare or quoted}


def _unescaped(text: str) -> str:
    try:
        return str(_decoded(f'"{text}"'))
    except ValueError:
        return text


def _flat(record: Record, depth: int = _DEPTH) -> Record:
    """`record` with `{"owner": {"id": 7}}` as `owner.id`."""
    if not depth or dict not in map(type, record.values()):
        return record
    flat = {}
    for key, value in record.items():
        if not isinstance(value, dict):
            flat[key] = value
            continue
        for inner, item in _flat(value, depth - 1).items():
            # MongoDB and Flickr wrap plain values, as in {"$oid": ...} and {"_content": ...}.
            flat[key if inner.startswith(("$", "_content")) else f"{key}.{inner}"] = item
    return flat


def _cell(value: Any) -> str | None:
    if value is None or isinstance(value, str):
        return value and value.strip()
    if isinstance(value, list) and value and isinstance(value[0], dict):  # [{"name": "pier"}]
        name = next((key for key in _NAMES if key in value[0]), None)
        value = [item.get(name, item) if isinstance(item, dict) else item for item in value]
    return json.dumps(value)


def _sheet(
    source: str, items: Sequence[tuple[int, Any]], bad: list[BadRow], fragments: Sequence[Record]
) -> Sheet:
    others = [at for at, item in items if not isinstance(item, dict)]
    bad += [BadRow(source, at, "it is not one JSON object") for at in others]
    lines = [at for at, item in items if isinstance(item, dict) and item]
    records = [_flat(item) for _, item in items if isinstance(item, dict) and item]
    keys = {key: None for record in records for key in record}
    known = set() if records else known_names({})
    for key in {key: None for fragment in fragments for key in fragment}:
        if plain(key) in known or privacy_columns([key], {}):
            keys[key] = None
    header = list(keys)

    def column(i: int) -> pl.Series:
        return pl.Series([_cell(record.get(header[i])) for record in records], dtype=pl.String)

    misshapen = [[fragment.get(key) for key in header] for fragment in fragments]
    return Sheet(source, header, pl.Series(lines, dtype=pl.Int64), column, tuple(bad), misshapen)
