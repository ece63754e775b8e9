"""The files of an export, the same whether it is one file, a folder or a zip."""

import unicodedata
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from memory.errors import LoreError

# Chat exports shrink 5 to 30 times; a zip made to exhaust its reader, about 1,000 times.
MAX_ZIP_EXPANSION = 200
SUFFIXES = (".json", ".jsonl", ".ndjson", ".zip")
_ZIP_SIGNATURE = b"PK"
_ENCRYPTED = 0x1
# macOS leaves the first behind. The others hold what members uploaded, which could pose as an export.
_IGNORED_FOLDERS = ("__MACOSX", "__uploads", "_Files")


@dataclass(frozen=True)
class ExportFile:
    path: PurePosixPath  # within the export
    label: str  # where the operator finds it
    size: int
    opener: Callable[[], IO[bytes]]
    on_read: Callable[["ExportFile", int], None]  # told how far into the file a reader has come

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        with readable(self.label), self.opener() as stream:
            yield stream


class _Meter:
    """Files may be read in any order and more than once; the share done only grows."""

    def __init__(self, total: int, progress: Callable[[float], None]) -> None:
        self._total, self._progress = max(total, 1), progress
        self._reached: dict[str, int] = {}
        self._done = 0

    def __call__(self, file: ExportFile, position: int) -> None:
        gained = position - self._reached.get(file.label, 0)
        if gained > 0:
            self._reached[file.label] = position
            self._done += gained
            self._progress(min(self._done / self._total, 1.0))


@contextmanager
def files_in(path: Path, progress: Callable[[float], None]) -> Iterator[list[ExportFile]]:
    """A single file whatever its name, or the JSON and zip files in a folder or a zip, in order."""
    with readable(str(path)):
        if path.is_dir():
            yield _in_folder(path, progress)
        elif _is_zip(path):
            with _open_zip(path) as archive:
                yield _in_zip(archive, path, progress)
        else:
            size = path.stat().st_size
            yield [
                ExportFile(_normal(path.name), str(path), size, partial(_open, path), _Meter(size, progress))
            ]


def _open(file: Path) -> IO[bytes]:
    return file.open("rb")


def _is_zip(path: Path) -> bool:
    if path.exists() and not path.is_file():
        raise LoreError(f"{path} is a pipe or a device; save the export to a file and import that.")
    with _open(path) as stream:
        return stream.read(len(_ZIP_SIGNATURE)) == _ZIP_SIGNATURE


def _in_folder(folder: Path, progress: Callable[[float], None]) -> list[ExportFile]:
    names = {file: _normal(file.relative_to(folder).as_posix()) for file in sorted(folder.rglob("*"))}
    sizes = {file: file.stat().st_size for file, name in names.items() if _wanted(name) and file.is_file()}
    meter = _Meter(sum(sizes.values()), progress)
    return [
        ExportFile(names[file], str(file), size, partial(_open, file), meter) for file, size in sizes.items()
    ]


def _open_zip(path: Path) -> ZipFile:
    try:
        # Slack writes its names in UTF-8 without saying so.
        return ZipFile(path, metadata_encoding="utf-8")
    except UnicodeDecodeError:
        raise LoreError(f"The file names in {path} are not UTF-8; unzip it and import the folder.") from None


def _in_zip(archive: ZipFile, path: Path, progress: Callable[[float], None]) -> list[ExportFile]:
    members = [member for member in archive.infolist() if _wanted(_normal(member.filename))]
    members.sort(key=lambda member: member.filename)
    total = sum(member.file_size for member in members)
    if total > MAX_ZIP_EXPANSION * path.stat().st_size:
        raise LoreError(
            f"{path} expands to over {MAX_ZIP_EXPANSION} times its size; "
            "if you trust it, unzip it and import the folder."
        )
    # With the other methods, `zipfile` inflates without bound before it looks at the declared size.
    if any(m.flag_bits & _ENCRYPTED or m.compress_type not in (ZIP_STORED, ZIP_DEFLATED) for m in members):
        raise LoreError(f"{path} has a password or unusual compression; unzip it and import the folder.")
    meter = _Meter(total, progress)
    return [
        ExportFile(_normal(m.filename), f"{path}/{m.filename}", m.file_size, partial(archive.open, m), meter)
        for m in members
    ]


def _normal(name: str) -> PurePosixPath:
    # macOS decomposes accents in file names, and some Windows tools zip with backslashes.
    return PurePosixPath(unicodedata.normalize("NFC", name).replace("\\", "/"))


def _wanted(path: PurePosixPath) -> bool:
    ignored = path.name.startswith(".") or any(part.endswith(_IGNORED_FOLDERS) for part in path.parent.parts)
    return path.suffix.lower() in SUFFIXES and not ignored


@contextmanager
def readable(label: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise LoreError(
            f"{label} cannot be read ({error.strerror}); check the path and its permissions."
        ) from None
    except (BadZipFile, EOFError, NotImplementedError, zlib.error):
        raise LoreError(f"{label} is damaged or cut short; download the zip again.") from None
