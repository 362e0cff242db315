"""Which key signs a release."""

import contextlib
import re

from buildkit.errors import UsageError
from buildkit.model.project import Releasing
from buildkit.roots.host import require_tools
from buildkit.system import gpg
from buildkit.system.gpg import Key

_RSA = "1"


def trusted_keys(settings: Releasing, maintainer: str, signer: Key | None = None) -> list[str]:
    """The project's own, by which a served repository is judged."""
    if not (signer or settings.key):
        with contextlib.suppress(UsageError):
            signer = find_key("", maintainer)
    named = filter(None, [signer.fingerprint if signer else "", settings.key])
    return list(dict.fromkeys([*named, *settings.earlier_keys]))


def find_key(wanted: str, maintainer: str) -> Key:
    """The key that `wanted` names; without that the maintainer's, or else the only one."""
    require_tools("signing")
    listing = gpg.with_agent(
        *gpg.PROGRAM,
        "--with-colons",
        "--list-secret-keys",
        "--",
        *filter(None, [wanted]),
        check=False,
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
        f"gpg has no valid secret key {'of that name ' if wanted else ''}that can sign",
        "see `gpg --list-secret-keys`; --unsigned releases without signatures",
    )
