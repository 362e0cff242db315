"""A repository of earlier releases, in a folder or on a server."""

import os
import re
import shutil
import tempfile
from collections.abc import Collection, Iterable
from pathlib import Path

from buildkit.errors import Failure, UsageError
from buildkit.formats import FORMATS
from buildkit.formats.index import Indexed
from buildkit.model.conditions import Target
from buildkit.release.checksums import SUMS, parse_sums
from buildkit.system import gpg, process
from buildkit.system.files import file_digest

_TIMEOUT = 30


class Unreachable(Failure):
    """The server gives no answer, or not for this file."""


class Absent(Unreachable):
    """It answers that it has no such file."""


class Kept:
    """The repository in the release folder. `publish` checks it against its SHA256SUMS."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def file(self, place: str) -> Path:
        if not (self.folder / place).is_file():
            raise Absent(f"there is no {self.folder / place}", "restore it from a backup")
        return self.folder / place

    def signed(self, place: str, signature: str) -> bytes:
        return self.file(place).read_bytes()

    def hashed(self, place: str, sha256: str) -> bytes:
        return self.checked(place, sha256).read_bytes()

    def checked(self, place: str, sha256: str) -> Path:
        if file_digest(file := self.file(place)) != sha256:
            hint = "restore it from a backup, or wait for an upload that is under way"
            raise Failure(f"{self.name_of(place)} is not as it was released", hint)
        return file

    def name_of(self, place: str) -> str:
        return str(self.folder / place)

    def contents(self, targets: Iterable[Target]) -> list[Indexed]:
        """SHA256SUMS is not signed, so it only says where to look, as the targets do."""
        try:
            listed = parse_sums(self.file(SUMS).read_text(encoding="utf-8", errors="replace"))
        except Absent:
            listed = {}
        found: list[Indexed] = []
        for format in FORMATS.values():
            kind = format.repository
            known = {kind.section_at(place) for place in listed} - {""}
            likely = {kind.section_of(one) for one in targets if one.format == format.name}
            for section in sorted(known | likely):
                if section in known or self._has(kind.top_index(section)):
                    found += kind.read_index(section, self)
        return found

    def _has(self, place: str) -> bool:
        try:
            return bool(self.file(place))
        except Absent:
            return False


class Served(Kept):
    """The one at `release.url`. Only an index that bears one of `keys` vouches for a package."""

    def __init__(self, url: str, keys: Collection[str], scratch: Path) -> None:
        super().__init__(Path(tempfile.mkdtemp(dir=scratch)))
        self.url, self._keys = url.rstrip("/"), keys
        self._keyring = Path(f"{self.folder}.gpg")

    def name_of(self, place: str) -> str:
        return f"{self.url}/{place}"

    def file(self, place: str) -> Path:
        if not re.fullmatch(r"[^/.][^/]*(/[^/.][^/]*)*", place):
            raise Failure(f"{self.url} lists {place!r}, which is no place in a repository")
        if not (file := self.folder / place).exists():
            _download(self.url, place, file)
        return file

    def signed(self, place: str, signature: str) -> bytes:
        file = self.file(place)
        if not self._keys:
            hint = "set release.key to the fingerprint of the key that signed it"
            raise UsageError(f"there is no key to check {self.name_of(place)} against", hint)
        if not self._keyring.exists():
            gpg.with_agent(*gpg.PROGRAM, "--output", self._keyring, "--export", "--", *self._keys)
        if not self._keyring.exists():
            hint = "import the project's public key from a source that you trust: gpg --import"
            raise UsageError(f"gpg does not have the key {', '.join(self._keys)}", hint)
        try:
            command = ["gpgv", "--status-fd=1", f"--keyring={self._keyring}"]
            done = process.capture([*command, self.file(signature), file], check=False)
        except Absent:
            raise Failure(f"{self.name_of(place)} is not signed, so it cannot be trusted") from None
        if done.returncode or "REVKEYSIG" in done.stdout:
            raise Failure(
                f"{self.name_of(place)} does not bear a valid signature of the project's key",
                "check release.url; after a change of key, see release.earlier-keys",
                done.stderr,
            )
        return file.read_bytes()


def _download(url: str, place: str, file: Path) -> None:
    import http.client
    import urllib.error
    import urllib.parse
    import urllib.request

    address = f"{url}/{urllib.parse.quote(place)}"
    request = urllib.request.Request(address, headers={"Cache-Control": "no-cache"})
    file.parent.mkdir(parents=True, exist_ok=True)
    try:
        with urllib.request.urlopen(request, timeout=_TIMEOUT) as answer:
            with open(partial := f"{file}.partial", "wb") as copy:
                shutil.copyfileobj(answer, copy)
            os.chmod(partial, 0o644)
            os.rename(partial, file)
    except (
        urllib.error.URLError,
        http.client.HTTPException,
        ValueError,
        TimeoutError,
        ConnectionError,
    ) as error:
        reason = getattr(error, "reason", error)
        is_absent = getattr(error, "code", 0) == 404 or isinstance(reason, FileNotFoundError)
        hint = "check release.url, and that the whole of releases/repository was uploaded"
        raise (Absent if is_absent else Unreachable)(
            f"{address} cannot be fetched: {reason}", hint
        ) from None
