"""The files of an export, seen alike whether they are in folders or still in zip files."""

import json
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from graph.errors import InputError
from loaders.photos.files import UNREADABLE, BadFile, check_size, opened, walk

MAX_JSON_BYTES = 2**26
MAX_ARCHIVE_BYTES = 2**37  # unpacked; Flickr puts 500 photos or videos in each archive
MAX_ARCHIVE_FILES = 1_000_000


@dataclass(frozen=True)
class File:
    path: Path  # of a file in an archive: photos.zip/cat.jpg
    member: tuple[zipfile.ZipFile, zipfile.ZipInfo] | None = None

    def json(self) -> Any:
        try:
            if self.member is None:
                with opened(self.path, MAX_JSON_BYTES) as file:
                    return json.load(file)
            archive, entry = self.member
            check_size(entry.file_size, MAX_JSON_BYTES)
            with archive.open(entry) as file:
                return json.loads(file.read(entry.file_size))
        except (ValueError, *UNREADABLE) as error:
            raise BadFile(f"unreadable ({error})") from error


def names(path: Path) -> Iterator[str]:
    """The names of the files in a folder or an archive, and in the archives at a folder's top."""
    for file in walk(path):
        if _is_archive(file, path) and zipfile.is_zipfile(file):
            with _archive(file) as archive:
                yield from (entry.path.name for entry in _members(file, archive))
        else:
            yield file.name


@contextmanager
def files(paths: Sequence[Path]) -> Iterator[list[File]]:
    """The same files, to be read within the block. Nothing is unpacked to disk."""
    found: list[File] = []
    with ExitStack() as stack:
        for path in map(Path.resolve, paths):
            for file in walk(path):
                if _is_archive(file, path):
                    found += _members(file, stack.enter_context(_archive(file)))
                else:
                    found.append(File(file))
        yield found


def _is_archive(file: Path, source: Path) -> bool:
    return file.suffix.lower() == ".zip" and source in (file, file.parent)


def _archive(path: Path) -> zipfile.ZipFile:
    try:
        return zipfile.ZipFile(path)
    except (OSError, zipfile.BadZipFile) as error:
        raise InputError(f"{path} cannot be read ({error}). Download it again.") from error


def _members(path: Path, archive: zipfile.ZipFile) -> Iterator[File]:
    entries = archive.infolist()
    if len(entries) > MAX_ARCHIVE_FILES or sum(e.file_size for e in entries) > MAX_ARCHIVE_BYTES:
        raise InputError(
            f"{path} holds more than the limit of {MAX_ARCHIVE_FILES:,} files or "
            f"{MAX_ARCHIVE_BYTES // 2**30} GB. Unpack it, and load the folder."
        )
    for entry in entries:
        name = Path(entry.filename)
        # A name with ".." or a root would point at a file outside the archive.
        if not (entry.is_dir() or name.anchor or any(part[0] == "." for part in name.parts)):
            yield File(path / name, (archive, entry))
