"""Signatures, made by the user's gpg-agent. buildkit sees a key's fingerprint and nothing more."""

import os
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from buildkit.errors import Failure
from buildkit.system import process
from buildkit.system.files import write_atomically

PROGRAM = ("gpg", "--batch", "--no-tty")


def with_agent(*command: str | Path, input: str = "", check: bool = True) -> str:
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
            return with_agent(*PROGRAM, *options, mode, input=text)
        except Failure as failure:
            hint = "unlock the key in gpg-agent first; buildkit never takes a passphrase"
            raise Failure(
                f"gpg cannot sign with {self.fingerprint}", hint, failure.detail
            ) from None

    def sign_beside(self, file: Path, ending: str = ".asc") -> None:
        write_atomically(Path(f"{file}{ending}"), self.signature(file.read_bytes().decode()))

    def clearsign(self, file: Path) -> None:
        write_atomically(file, self.signature(file.read_bytes().decode(), "--clearsign"))


def add_public_keys(keys: Sequence[str], keyring: Path) -> None:
    """Earlier keys stay in the file, since earlier rpms bear their signatures."""
    public = with_agent(*PROGRAM, "--armor", "--export", "--", *keys)
    with tempfile.TemporaryDirectory() as home:
        gpg = (*PROGRAM, "--homedir", home, "--no-autostart")
        with_agent(
            *gpg, "--import", input=(keyring.read_text() if keyring.exists() else "") + public
        )
        write_atomically(keyring, with_agent(*gpg, "--armor", "--export"))
