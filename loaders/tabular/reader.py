"""Reads collection folders and single tables."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import polars as pl

from graph.errors import InputError
from graph.progress import step
from loaders import manifest
from loaders.checks import WITHHOLDING, checked, still_withheld
from loaders.tables import COLUMNS, BadRow, ReadOptions, Tables, table
from loaders.tabular import events, files, privacy
from loaders.tabular.columns import parse
from loaders.tabular.headers import IGNORE, LOG_COLUMNS, Headers, ignored, plain
from loaders.tabular.identify import (
    VAGUE_NAMES,
    UnknownTableError,
    identify,
    named_table,
    table_word,
)
from loaders.tabular.sheet import Sheet


def recognises(path: Path) -> bool:
    if not path.is_dir():
        return files.suffix(path) in files.FORMATS
    return (path / manifest.FILE).is_file() or any(map(_makes_a_collection, table_files(path)))


def table_files(folder: Path) -> list[Path]:
    found = (f for f in folder.iterdir() if f.is_file() and not f.name.startswith((".", "~")))
    return sorted(file for file in found if files.is_table(file))


def _makes_a_collection(file: Path) -> bool:
    """Whether a folder with this file is one of tables, even if it has photos too."""
    title = files.title(file)
    word = table_word(title)
    is_plain = word == title.casefold() or files.suffix(file) not in files.DOCUMENTS
    return bool(word) and word not in VAGUE_NAMES and is_plain


def read(paths: Sequence[Path], options: ReadOptions) -> Tables:
    _check(options)
    parts, chosen, headers = [], [], set()
    for path in paths:
        found = dict.fromkeys([path], "") if path.is_file() else _reasons_to_pass_over(path)
        unread = tuple(f"{file}: {why}" for file, why in found.items() if why)
        parts.append(Tables(passed_over=unread, saved=manifest.read(path)))
        chosen += [file for file, why in found.items() if not why]
    with step("Reading tables", sum(file.stat().st_size for file in chosen)) as advance:
        for file in chosen:
            sheets = files.read_sheets(file, options)
            parts += _read_file(file, sheets, options, was_named=file in paths)
            headers |= {plain(cell) for sheet in sheets for cell in sheet.header}
            advance(file.stat().st_size)
    for column, given in options.columns.items():
        for header in ignored(options.columns) if column == IGNORE else [given]:
            if header and plain(header) not in headers:
                raise InputError(f"`columns=` {column}={given}: no table has a column {header!r}.")
    cleared = frozenset(column for column, header in options.columns.items() if not header)
    return replace(Tables.joined(parts), cleared=cleared)


def _check(options: ReadOptions) -> None:
    ours = (column for columns in COLUMNS.values() for column in columns)
    known = dict.fromkeys([*ours, *LOG_COLUMNS, IGNORE])
    for column in options.columns.keys() - known:
        raise InputError(f"`columns=`: {column!r} is none of {', '.join(known)}.")
    if options.date_order not in (None, "dmy", "mdy"):
        raise InputError("`date_order=` is dmy or mdy.")
    events.check_options(options)


def _reasons_to_pass_over(folder: Path) -> dict[Path, str]:
    """Each table in a folder, and why it is not read, or no text if it is."""
    found = [file for file in table_files(folder) if file.name != manifest.VERTICES_FILE]
    plain_files = {files.title(f): f for f in found if files.suffix(f) not in files.DOCUMENTS}
    reasons = {}
    for file in found:
        title = files.title(file)
        if files.suffix(file) in files.DOCUMENTS and title in plain_files:
            reasons[file] = f"{plain_files[title].name} is read in its place"
        else:
            reasons[file] = "" if named_table(title) else "not named after a table"
    return reasons


def _read_file(
    path: Path, sheets: Sequence[Sheet], options: ReadOptions, was_named: bool
) -> list[Tables]:
    """The tables in a file. Beside one that fits, a sheet of notes is passed over."""
    filled = [sheet for sheet in sheets if sheet.header]
    if not filled:
        bad = tuple(row for sheet in sheets for row in _located(sheet, sheet.bad_rows))
        if was_named and not bad:
            raise InputError(f"{path} is empty.")
        return [Tables(passed_over=(f"{path}: empty",), bad_rows=bad)]
    parts, errors, own = [], [], files.title(path)
    for sheet in filled:
        is_named = bool(named_table(sheet.title)) and (len(filled) > 1 or not named_table(own))
        if sheet.is_hidden and not is_named:
            parts.append(Tables(passed_over=(f"{sheet.source}: a hidden sheet",)))
            continue
        for title in [sheet.title] if is_named else [own, ""][: len(filled)]:
            try:
                name, found = identify(sheet, title, options.columns)
            except UnknownTableError as error:
                if is_named and table_word(title) not in VAGUE_NAMES:
                    raise
                errors.append(error)
            else:
                parts.append(_read_sheet(path, sheet, name, found, table_word(title), options))
                break
        else:
            parts.append(Tables(passed_over=(f"{sheet.source}: its columns fit no table",)))
    is_needed = was_named or table_word(own) not in VAGUE_NAMES
    if errors and is_needed and not any(part.frames for part in parts):
        raise errors[0]
    return parts


def _read_sheet(
    path: Path, sheet: Sheet, name: str, found: Headers, word: str, options: ReadOptions
) -> Tables:
    try:
        rows, notes = parse(path.resolve().parent, sheet, name, found, word, options)
    except pl.exceptions.InvalidOperationError as error:
        raise InputError(f"{path} has a column of a type that cannot be read: {error}") from None
    note = f"{sheet.source}: {rows.height:,} rows of {name}: {notes}"
    frames = {name: rows}
    if name == "events" and (is_tagging := rows["type"] == "tag").any():
        frames = {name: rows.remove(is_tagging), "taggings": rows.filter(is_tagging)}
    tables = checked(Tables(frames, (note,), (), sheet.bad_rows), sheet.source, skip_bad_rows=True)
    if name == "images" and sheet.misshapen:
        flags = privacy.privacy_columns(sheet.header, options.columns)
        doubts = list(privacy.doubts(sheet, found["image"], flags))
        schema = {column: COLUMNS[name][column] for column in ("image", *WITHHOLDING)}
        withheld = still_withheld(table(name, pl.DataFrame(doubts, schema=schema)))
        tables = replace(tables, skipped=(*tables.skipped, withheld))
    return replace(tables, bad_rows=_located(sheet, tables.bad_rows))


def _located(sheet: Sheet, rows: Sequence[BadRow]) -> tuple[BadRow, ...]:
    """Bad rows in their order, each with its text as the file has it."""
    rows = sorted(rows, key=lambda row: row.line or 0)
    if sheet.unit != "line":
        return tuple(r._replace(file=f"{r.file}, {sheet.unit} {r.line}", line=None) for r in rows)
    lines = sheet.text().split("\n") if rows else []
    return tuple(row._replace(text=lines[(row.line or 1) - 1]) for row in rows)
