"""The checks that the tables of every reader pass: ids, positions, weights and event types."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import polars as pl

from graph.errors import InputError
from graph.model import Kind, Relation
from loaders.event_types import canonical_type
from loaders.tables import EVENT_TYPES, REQUIRED, BadRow, Tables, id_columns, table

# Neo4j indexes about 8 kB, and NFKC can make a tag eleven times as long.
LONGEST_ID, LONGEST_TAG = 2000, 500  # bytes
_ROWS_SHOWN = 10
_MEMBER = f"(?s)^({'|'.join(Kind)}):."
_NO_WORD = r"[\p{P}\p{Cc}\p{Cf}\s]*$"
_RESERVED = [*map(str, Kind), "vertex", "hyperedge", "hyperlens", "topic"]
_PAIRS = {
    "friends": ("user", "friend"),
    "follows": ("user", "followed"),
    "similar": ("image", "other"),
    "events": ("user", "other"),
}
_TARGETS = ("image", "other", "tag")

# The value of each privacy flag that withholds an image or its position.
WITHHOLDING = {"public": False, "geo_is_public": False, "hidden": True}

Rule = tuple[pl.Expr, str | pl.Expr]  # when a row is bad, and why


def checked(tables: Tables, source: Path | str, skip_bad_rows: bool = False) -> Tables:
    """`tables` without their bad rows. A frame may bring the `line` and a known `fault` of each."""
    frames, bad, passed_over = {}, list(tables.bad_rows), list(tables.passed_over)
    skipped = tables.skipped
    for name, given in tables.frames.items():
        rows = _normalised(name, table(name, given))
        line, fault = (
            given.get_column(c, default=pl.repeat(None, rows.height, eager=True))
            for c in ("line", "fault")
        )
        causes = _causes(name, rows, fault)
        is_bad = causes.is_not_null()
        faults = zip(
            line.filter(is_bad), causes.drop_nulls(), rows.filter(is_bad).iter_rows(), strict=True
        )
        bad += [BadRow(source, at, cause, _shown(row)) for at, cause, row in faults]
        good = rows.filter(~is_bad)
        is_void, why = _void(name)
        frames[name] = good.remove(is_void)
        if count := good.height - frames[name].height:
            passed_over.append(f"{source}: {count:,} of the {name}, {why}")
        if name == "images" and is_bad.any():
            skipped += (still_withheld(rows.filter(is_bad)),)
    if bad and not skip_bad_rows:
        refuse(bad)
    return replace(
        tables, frames=frames, bad_rows=tuple(bad), passed_over=tuple(passed_over), skipped=skipped
    )


def refuse(rows: Sequence[BadRow]) -> None:
    listed = [str(row) for row in rows[:_ROWS_SHOWN]]
    if len(rows) > _ROWS_SHOWN:
        listed.append(f"and {len(rows) - _ROWS_SHOWN:,} more")
    count = "A row" if len(rows) == 1 else f"{len(rows):,} rows"
    fix = "Correct the input, or give `skip_bad_rows=` to load the rest."
    raise InputError("\n".join([f"{count} cannot be used, so nothing was loaded.", *listed, fix]))


def _shown(row: tuple[object, ...]) -> str:
    return ",".join(str(value) for value in row if value is not None)


def _normalised(name: str, rows: pl.DataFrame) -> pl.DataFrame:
    rows = rows.with_columns(pl.when(pl.col(c) != "").then(c) for c in id_columns(rows))
    if name == "images":
        # Cameras and Flickr write 0,0 when they know no position.
        is_null_island = pl.col("lat").eq_missing(0) & pl.col("lon").eq_missing(0)
        return rows.with_columns(pl.when(~is_null_island).then(pl.col("lat", "lon")))
    if name == "events":
        types = {text: canonical_type(text) or text for text in rows["type"].drop_nulls().unique()}
        rows = rows.with_columns(pl.col("type").replace(types))
        return rows.with_columns(pl.when(_needs(column)).then(column) for column in _TARGETS)
    if name == "hyperedges":
        lower = pl.col("kind").str.to_lowercase()
        kind = pl.when(lower.is_in([r.value for r in Relation])).then(lower).otherwise("kind")
        return rows.with_columns(kind.alias("kind"))
    return rows


def _needs(target: str) -> pl.Expr:
    """Whether the type of an event names its target in this column."""
    return pl.col("type").is_in([name for name, needed in EVENT_TYPES.items() if target in needed])


def _causes(name: str, rows: pl.DataFrame, known: pl.Series) -> pl.Series:
    causes = known.cast(pl.String)
    for is_bad, cause in _rules(name, rows):
        if rows.select(is_bad.any()).item():
            text = pl.lit(cause) if isinstance(cause, str) else cause
            causes = causes.fill_null(rows.select(pl.when(is_bad).then(text)).to_series())
    return causes


def _rules(name: str, rows: pl.DataFrame) -> Iterator[Rule]:
    for column in REQUIRED[name]:
        yield pl.col(column).is_null(), f"{column} is empty"
    for column in id_columns(rows):
        limit = LONGEST_TAG if column == "tag" else LONGEST_ID
        yield pl.col(column).str.len_bytes() > limit, f"{column} is longer than {limit:,} bytes"
    if "weight" in rows.columns:
        weight = pl.col("weight")
        cause = pl.format("weight {} is not between 0 and 1e30", weight)
        yield ~weight.is_between(0, 1e30), cause
    if name == "images":
        yield from _image_rules()
    if name == "events":
        unknown = f"the type '{{}}' is none of {', '.join(EVENT_TYPES)}"
        event = pl.col("type")
        yield ~event.is_in(list(EVENT_TYPES)), pl.format(unknown, event.str.head(60))
        for column in _TARGETS:
            cause = pl.format(f"{column} is empty, and the type {{}} needs it", event)
            yield _needs(column) & pl.col(column).is_null(), cause
    if name == "embeddings":
        size, usual = pl.col("vector").list.len(), pl.col("vector").list.len().mode().max()
        yield size != usual, pl.format("the vector has {} numbers, and the others {}", size, usual)
        yield size == 0, "vector is empty"
        yield (
            _any("vector", ~pl.element().is_finite().fill_null(False)),
            "the vector is not all numbers",
        )
    if name == "hyperedges":
        yield from _hyperedge_rules()


def _any(column: str, condition: pl.Expr) -> pl.Expr:
    return pl.col(column).list.eval(condition).list.any()


def _image_rules() -> Iterator[Rule]:
    lat, lon = pl.col("lat"), pl.col("lon")
    swapped = "latitude {} is not between -90 and 90. Are the lat and lon columns swapped?"
    yield ~lat.is_between(-90, 90), pl.format(swapped, lat)
    yield ~lon.is_between(-180, 180), pl.format("longitude {} is not between -180 and 180", lon)
    yield lat.is_null() != lon.is_null(), "a position needs both a latitude and a longitude"
    yield pl.col("views") < 0, "views is negative"
    is_long = pl.element().str.len_bytes() > LONGEST_TAG
    yield _any("tags", is_long), f"a tag is longer than {LONGEST_TAG} bytes"


def _hyperedge_rules() -> Iterator[Rule]:
    kind, member = pl.col("kind"), pl.element()
    is_label = kind.str.contains(r"^\p{L}[\p{L}\d_]{0,99}$") & ~kind.str.to_lowercase().is_in(
        _RESERVED
    )
    is_exported = pl.col("stored_origin").is_not_null()
    yield ~is_label & ~is_exported, "kind must be one word, such as Album, and not a kind of vertex"
    yield pl.col("members").list.len() == 0, "members is empty"
    is_alone = kind.is_in([r.value for r in Relation]) & (pl.col("members").list.n_unique() < 2)
    yield is_alone & ~is_exported, "this kind needs two members or more"
    is_malformed = ~member.str.contains(_MEMBER).fill_null(False)
    yield _any("members", is_malformed), "members must read like user:ana;image:42;tag:sunset"
    is_blank = member.str.contains(f"^tag:{_NO_WORD}")
    yield _any("members", is_blank) & ~is_exported, "a tag among the members is only punctuation"
    longest = pl.when(member.str.starts_with("tag:")).then(LONGEST_TAG).otherwise(LONGEST_ID)
    is_long = member.str.len_bytes() > longest + len(f"{Kind.PLACE}:")
    yield _any("members", is_long), "the id of a member is too long"


def _void(name: str) -> tuple[pl.Expr, str]:
    """Rows that are no mistake, but that say nothing."""
    if name in _PAIRS:
        return pl.col(_PAIRS[name][0]) == pl.col(_PAIRS[name][1]), "which link an id to itself"
    if name == "taggings":
        return pl.col("tag").str.contains(f"^{_NO_WORD}"), "whose tag is only punctuation"
    return pl.lit(False), ""


def still_withheld(bad_images: pl.DataFrame) -> pl.DataFrame:
    """What skipped rows withhold, so that a stored image or another row does not show it."""
    flags = (pl.when(pl.col(flag) == value).then(flag) for flag, value in WITHHOLDING.items())
    rows = bad_images.select("image", *flags).filter(
        pl.any_horizontal(pl.col(*WITHHOLDING).is_not_null()),
        pl.col("image").str.len_bytes().is_between(1, LONGEST_ID),
    )
    return table("images", rows)
