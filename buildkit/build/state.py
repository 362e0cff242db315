"""Small records that are trusted only if they are whole."""

import json
from pathlib import Path
from typing import Any

from buildkit.system.files import digest, write_atomically


def save_state(file: Path, state: dict[str, Any]) -> None:
    text = json.dumps(state)
    write_atomically(file, f"{digest(text)}\n{text}")


def read_state(file: Path) -> dict[str, Any]:
    """Empty if the record is missing or damaged."""
    try:
        checksum, _, text = file.read_bytes().partition(b"\n")
    except OSError:
        return {}
    state: dict[str, Any] = json.loads(text) if checksum == digest(text).encode() else {}
    return state


def take_state(file: Path) -> dict[str, Any]:
    """Removes the record, so that a run that is killed leaves none and the next starts afresh."""
    state = read_state(file)
    file.unlink(missing_ok=True)
    return state
