"""Signatures, made by the user's gpg-agent. buildkit sees a key's fingerprint and nothing more."""

import os
import re
import shutil
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from buildkit.errors import Failure, UsageError
from buildkit.roots.host import require_tools
from buildkit.system import process
from buildkit.system.files import write_atomically

_GPG = ("gpg", "--batch", "--no-tty")
_RSA = "1"


def _run(*command: str | Path, input: str = "", check: bool = True) -> str:
    """Our children have no terminal, so the agent is told where to ask for a passphrase."""
    terminal = {"GPG_TTY": os.ttyname(0)} if sys.stdin and sys.stdin.isatty() else {}
    return process.capture(command, env=terminal | {**os.environ}, input=input, check=check).stdout


class Key(NamedTuple):
    fingerprint: str
    is_rsa: bool
    owners: str

    def signature(self, text: str, mode: str = "--detach-sign") -> str:
        options = ("--local-user", self.fingerprint, "--digest-algo", "SHA512", "--armor")
        try:
            return _run(*_GPG, *options, mode, input=text)
        except Failure as failure:
            hint = "unlock the key in gpg-agent first; buildkit never takes a passphrase"
            raise Failure(
                f"gpg cannot sign with {self.fingerprint}", hint, failure.detail
            ) from None

    def sign_beside(self, file: Path, ending: str = ".asc") -> None:
        write_atomically(Path(f"{file}{ending}"), self.signature(file.read_bytes().decode()))

    def sign_in_place(self, file: Path) -> None:
        if file.suffix != ".rpm":
            write_atomically(file, self.signature(file.read_bytes().decode(), "--clearsign"))
            return
        macros = {"_gpg_name": self.fingerprint, "__gpg": shutil.which("gpg")}
        defines = (f"--define={name} {value}" for name, value in macros.items())
        _run("rpmsign", *defines, "--digest-algo=sha256", "--addsign", file)

    def add_public_part(self, keyring: Path) -> None:
        """Earlier keys stay in the file, since earlier rpms bear their signatures."""
        public = _run(*_GPG, "--armor", "--export", self.fingerprint)
        with tempfile.TemporaryDirectory() as home:
            gpg = (*_GPG, "--homedir", home, "--no-autostart")
            _run(*gpg, "--import", input=(keyring.read_text() if keyring.exists() else "") + public)
            write_atomically(keyring, _run(*gpg, "--armor", "--export"))


def find_key(wanted: str, maintainer: str) -> Key:
    """The key that `wanted` names; without that the maintainer's, or else the only one."""
    require_tools("signing")
    listing = _run(
        *_GPG, "--with-colons", "--list-secret-keys", "--", *filter(None, [wanted]), check=False
    )
    keys = []
    for block in re.split(r"^(?=sec:)", listing, flags=re.MULTILINE)[1:]:
        rows = [line.split(":") for line in block.splitlines()]
        if "S" in rows[0][11] and rows[0][1] not in ("e", "r", "i"):
            fingerprint = next(row[9] for row in rows if row[0] == "fpr")
            signers = [row for row in rows if row[0] in ("sec", "ssb") and "s" in row[11]]
            owners = ", ".join(row[9] for row in rows if row[0] == "uid")
            keys.append(Key(fingerprint, signers[-1][3] == _RSA, owners))
    address = maintainer[maintainer.rindex("<") :].lower()
    keys = [key for key in keys if not wanted and address in key.owners.lower()] or keys
    if len(keys) == 1:
        return keys[0]
    if keys:
        listing = "\n".join(f"{key.fingerprint} {key.owners}" for key in keys)
        raise UsageError("several keys could sign", "choose with --key or release.key", listing)
    raise UsageError(
        f"gpg has no valid secret key {'of that name ' * bool(wanted)}that can sign",
        "see `gpg --list-secret-keys`; --unsigned releases without signatures",
    )
