"""release.json: what a release holds."""

import json
from pathlib import Path

import msgspec

from buildkit.errors import Failure, UsageError

RECORD = "release.json"
_FORMAT = 1


class Record(msgspec.Struct, frozen=True, kw_only=True):
    format: int = _FORMAT
    project: str
    version: str
    commit: str
    tag: str
    key: str | None
    variants: list[str]
    sources: list[str]
    repository: dict[str, str]  # each place there, with its file in the release


def read_record(release: Path) -> Record:
    try:
        document = json.loads((release / RECORD).read_bytes())
        if document["format"] > _FORMAT:
            raise UsageError(f"{release} was written by a newer buildkit", "upgrade buildkit")
        return msgspec.convert(document, Record)
    except (OSError, ValueError, TypeError, KeyError, RecursionError):
        hint = "restore it from a backup, or move the folder away"
        raise Failure(f"{release / RECORD} is not the record of a release", hint) from None
