"""What a project tried to download while it was configured."""

import os
import posixpath
import re
from collections.abc import Iterator
from pathlib import Path

from buildkit.buildsystems.base import Attempt
from buildkit.buildsystems.cmake.cache import CACHE, Cache, read_cache
from buildkit.buildsystems.cmake.trace import Call, calls, tracing
from buildkit.buildsystems.offline import offline
from buildkit.model.pins import Pin
from buildkit.system import process

_REMOTE = re.compile(r"(?!file:)[\w+]+://")
_CLIENTS = {"curl", "wget", "git"}


def wanted_downloads(attempt: Attempt) -> list[Pin]:
    cache = read_cache(attempt.build)
    traced = list(calls(attempt.record, "FetchContent_Declare", "file", "execute_process"))
    return [*_fetched(traced, cache), *_by_hand(traced), *_by_sub_builds(attempt, traced, cache)]


def _pin(call: Call) -> Pin:
    name, algorithm, _, checksum = call.words[0].lower(), *call.after("URL_HASH").partition("=")
    return Pin(
        f"third_party/{name}",
        url=call.after("URL"),
        sha256=checksum.lower() if algorithm.upper() == "SHA256" else "",
        git=call.after("GIT_REPOSITORY"),
        commit=call.after("GIT_TAG"),
    )


def _fetched(traced: list[Call], cache: Cache) -> Iterator[Pin]:
    """Disconnected, FetchContent carries on without. It leaves an empty setting for the folder."""
    declarations = [call for call in traced if call.command == "fetchcontent_declare"]
    for name, call in {call.words[0].lower(): call for call in reversed(declarations)}.items():
        folder, pin = cache.get(f"FETCHCONTENT_SOURCE_DIR_{name.upper()}"), _pin(call)
        if folder and not folder.value and (pin.git or _REMOTE.match(pin.url)):
            yield pin._replace(name=name)


def _by_hand(traced: list[Call]) -> Iterator[Pin]:
    """file(DOWNLOAD) fails in silence unless the project asks how it went."""
    for call in traced:
        if call.command == "file" and _REMOTE.match(url := call.after("DOWNLOAD")):
            checksum = call.after("EXPECTED_HASH").lower().partition("sha256=")[2]
            yield Pin.of_address(url, is_git=False)._replace(sha256=checksum)
        elif programs := _CLIENTS & {*map(posixpath.basename, call.words)}:
            for url in filter(
                _REMOTE.match, call.words if call.command == "execute_process" else ()
            ):
                yield Pin.of_address(url, is_git="git" in programs)


def _by_sub_builds(attempt: Attempt, traced: list[Call], cache: Cache) -> Iterator[Pin]:
    """Before FetchContent, projects ran a second CMake for ExternalProject's download step."""
    root, record = attempt.root, attempt.record.with_suffix(".sub-build")
    places = (c.after("WORKING_DIRECTORY") or c.after("-B") for c in traced if c.command != "file")
    for place in dict.fromkeys(filter(os.path.isabs, places)):
        folder = Path(root.host_path(place))
        if folder == attempt.build or attempt.build not in folder.parents:
            continue
        if not (folder / CACHE).exists():
            continue
        record.unlink(missing_ok=True)
        command = [*offline(root), "cmake", *tracing(root.path(record)), "."]
        process.capture(root.wrap(command, folder), cwd=folder, env=attempt.env, check=False)
        for call in calls(record, "ExternalProject_Add"):
            pin, source = _pin(call), call.after("SOURCE_DIR")
            is_there = os.path.isdir(there := root.host_path(source)) and os.listdir(there)
            if (pin.git or _REMOTE.match(pin.url)) and not is_there:
                options = (name for name, entry in cache.items() if entry.value == source)
                yield pin._replace(option=next(options, "") if source else "")
