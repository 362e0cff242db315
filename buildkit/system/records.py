"""Typed records on disk, which are trusted only if they are whole."""

import json
from pathlib import Path
from typing import TypeVar

import msgspec

from buildkit.system.files import digest, write_atomically

T = TypeVar("T")


def save_record(file: Path, record: object) -> None:
    # Python's own JSON, since it can hold a file name that is not UTF-8.
    text = json.dumps(msgspec.to_builtins(record, enc_hook=str))
    write_atomically(file, f"{digest(text)}\n{text}")


def read_record(file: Path, kind: type[T]) -> T | None:
    """None if the record is missing, damaged or of another kind."""
    try:
        return msgspec.convert(json.loads(checked_text(file)), kind, dec_hook=lambda t, v: t(v))
    except (ValueError, RecursionError):
        return None


def take_record(file: Path, kind: type[T]) -> T | None:
    """Removes the record, so that a run that is killed leaves none and the next starts afresh."""
    record = read_record(file, kind)
    file.unlink(missing_ok=True)
    return record


def checked_text(file: Path) -> bytes:
    """What follows the checksum. Empty unless the file is a whole record."""
    try:
        checksum, _, text = file.read_bytes().partition(b"\n")
    except OSError:
        return b""
    return text if checksum == digest(text).encode() else b""
