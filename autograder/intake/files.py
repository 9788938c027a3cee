"""List folders and archives alike, without extracting anything or following a link."""

import gzip
import io
import math
import os
import re
import stat
import tarfile
import time
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cache, partial
from pathlib import Path
from typing import IO

from autograder.intake import limits

CHECKPOINTS = ".ipynb_checkpoints"
ARCHIVES = (".zip", ".tar", ".tar.gz", ".tgz")
FOREIGN_ARCHIVES = (".rar", ".7z", ".gz", ".bz2", ".xz", ".zst")
DOCUMENTS = (".pdf", ".html", ".htm", ".doc", ".docx", ".odt")

_CLUTTER = {"__macosx", "__pycache__", "site-packages", "node_modules", "thumbs.db", "desktop.ini"}
_ZIP_ENCRYPTED, _ZIP_UTF8 = 0x1, 0x800
_LINK = "it is a link or a device, and only ordinary files are read"
_DAMAGE = (OSError, EOFError, ValueError, RuntimeError, zipfile.BadZipFile, tarfile.TarError)


class Refused(Exception):
    """A file cannot be read. The message gives the cause."""


@dataclass(frozen=True, slots=True)
class File:
    parts: tuple[str, ...]
    """Its path below the level being looked at, without what the LMS added."""
    origin: str
    size: int = 0
    modified: float = 0
    opener: Callable[[], IO[bytes]] | None = None
    refusal: str = ""
    is_folder: bool = False
    submitted: datetime | None = None
    """When its attempt was handed in, in naive UTC."""
    upload: int = 0
    """The LMS's running number for uploads."""
    is_late: bool = False
    saved: float = 0
    """When it, or the zip that it lies in, was written on this disk."""
    is_zipped: bool = False
    assignment: str = ""
    """The assignment's folder that it lies in, in nbgrader's tree."""
    notes: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return self.parts[-1]

    def has_suffix(self, *suffixes: str) -> bool:
        return self.name.lower().endswith(suffixes)

    def read(self, at_most: int) -> bytes:
        if self.opener is None:
            raise Refused(self.refusal)
        try:
            with self.opener() as stream:
                return stream.read(min(at_most, self.size))
        except (*_DAMAGE, zlib.error) as error:
            raise Refused(f"it cannot be read ({error})") from None


class _Zip(zipfile.ZipFile):
    def __reduce__(self) -> tuple[object, ...]:
        """A download's files can be sent to another process, which opens the zip once."""
        return _reopened, (self.filename,)


@cache
def _reopened(path: str) -> zipfile.ZipFile:
    return zipfile.ZipFile(path)


def _open(path: Path) -> IO[bytes]:
    return path.open("rb")


def disk_file(path: Path, parts: tuple[str, ...], origin: str = "") -> File:
    status, origin = path.lstat(), origin or "/".join(parts)
    if not stat.S_ISREG(status.st_mode):
        return File(parts, origin, refusal=_LINK)
    size, saved = status.st_size, status.st_mtime
    return File(parts, origin, size, int(saved), opener=partial(_open, path), saved=saved)


def list_folder(
    folder: Path, skip: Collection[Path] = (), above: tuple[str, ...] = ()
) -> Iterator[File]:
    """List files, and empty folders too, since one may stand for a student."""
    here = "/".join(above)
    if len(above) > limits.FOLDER_DEPTH:
        yield File(above, here, refusal=f"it lies over {limits.FOLDER_DEPTH} folders deep")
        return
    try:
        with os.scandir(folder) as scan:
            entries = [entry for entry in scan if not _is_clutter(entry.name)]
    except OSError as error:
        yield File(above or (folder.name,), here, refusal=f"it cannot be read ({error.strerror})")
        return
    if above and not entries:
        yield File(above, here, is_folder=True)
    for entry in entries:
        path = folder / entry.name
        parts = (*above, name_of(path))
        if not entry.is_dir(follow_symlinks=False):
            yield disk_file(path, parts)
        elif path not in skip:
            yield from list_folder(path, skip, parts)


def list_zip(stream: IO[bytes], most_files: int, saved: float = 0) -> list[File]:
    """List a zip, whose members stay readable as long as `stream` is open."""
    try:
        archive = _Zip(stream)
    except _DAMAGE as error:
        raise Refused(f"the zip is damaged or cut off ({error})") from None
    _check_count(len(archive.infolist()), most_files)
    files = []
    for member in archive.infolist():
        says_utf8 = member.flag_bits & _ZIP_UTF8
        name = member.filename
        parts = _split(name if says_utf8 else _decode_name(name.encode("cp437", "replace")))
        if not parts:
            continue
        refusal = _zip_refusal(member)
        files.append(
            File(
                parts,
                "/".join(parts),
                size=member.file_size,
                modified=_date(member),
                opener=None if refusal else partial(archive.open, member),
                refusal=refusal,
                is_folder=name.endswith(("/", "\\")),
                saved=saved,
                is_zipped=True,
            )
        )
    return files


def list_archive(content: bytes, name: str, spend: Callable[[int], None]) -> list[File]:
    """List a student's own zip or tar. `spend` is told of the bytes that this unpacks."""
    if content.startswith(b"PK") or name.lower().endswith(".zip"):
        # Counting directory records is far quicker than letting zipfile parse millions.
        _check_count(content.count(b"PK\x01\x02"), limits.STUDENT_FILES)
        return list_zip(io.BytesIO(content), limits.STUDENT_FILES)
    try:
        if content.startswith(b"\x1f\x8b"):
            content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(limits.FILE_BYTES + 1)
            spend(len(content))
        return list(_list_tar(tarfile.TarFile(fileobj=io.BytesIO(content))))
    except (*_DAMAGE, zlib.error) as error:
        raise Refused(f"the archive is damaged or cut off ({error})") from None


def name_of(path: Path) -> str:
    """Also of a file that was unpacked from a zip under a name that is not UTF-8."""
    return _decode_name(os.fsencode(path.name))


def _decode_name(raw: bytes) -> str:
    """Zip's own encoding is code page 437, but many tools write UTF-8 without saying so."""
    try:
        return raw.decode()
    except UnicodeDecodeError:
        return raw.decode("cp437")


def _list_tar(archive: tarfile.TarFile) -> Iterator[File]:
    for count, member in enumerate(archive, 1):
        _check_count(count, limits.STUDENT_FILES)
        parts = _split(_decode_name(os.fsencode(member.name)))
        if parts and member.isfile():
            opener = partial(tarfile.ExFileObject, archive, member)
            # A tar can spell NaN, which the ledger's JSON cannot.
            modified = member.mtime if math.isfinite(member.mtime) else 0
            yield File(parts, "/".join(parts), member.size, modified, opener)
        elif parts and not member.isdir():
            yield File(parts, "/".join(parts), refusal=_LINK)


def _date(member: zipfile.ZipInfo) -> float:
    """0 for the year in which zip's calendar begins, which tools write when they have no date."""
    return time.mktime((*member.date_time, 0, 0, -1)) if member.date_time[0] > 1980 else 0


def _zip_refusal(member: zipfile.ZipInfo) -> str:
    if member.flag_bits & _ZIP_ENCRYPTED:
        return "the zip is encrypted: it needs a password"
    if stat.S_ISLNK(member.external_attr >> 16):
        return _LINK
    # zipfile cannot bound what the other methods unpack to.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        return "the zip uses an unusual compression method: pack it again as an ordinary zip"
    return ""


def _check_count(count: int, most: int) -> None:
    if count > most:
        raise Refused(f"the archive holds more than the limit of {most:,} files")


def _split(name: str) -> tuple[str, ...]:
    parts = tuple(part for part in re.split(r"[/\\]", name) if part not in ("", ".", ".."))
    return () if any(map(_is_clutter, parts)) else parts


def _is_clutter(name: str) -> bool:
    lower = name.lower()
    if lower.startswith("."):
        return lower.startswith("._") or ".ipynb" not in lower
    return lower in _CLUTTER
