import tempfile
from pathlib import Path

import pytest
from harness import run
from shipping import PASSPHRASE

from buildkit.system.files import remove

_PINENTRY = f"""#!/bin/sh
echo OK
while read -r command _; do
    [ "$command" = GETPIN ] && echo "D {PASSPHRASE}"
    echo OK
done
"""


@pytest.fixture(scope="session")
def signer():
    """The environment of a throw-away key, whose passphrase only its agent's pinentry knows."""
    with tempfile.TemporaryDirectory() as home:  # short, since a socket lies in it
        (pinentry := Path(home, "pinentry")).write_text(_PINENTRY)
        pinentry.chmod(0o755)
        Path(home, "gpg-agent.conf").write_text(f"pinentry-program {pinentry}\ns2k-count 65536\n")
        env = {"GNUPGHOME": home}
        run("gpg", "--batch", "--quick-gen-key", "tiny <tiny@example.org>", "rsa2048", env=env)
        yield env
        run("gpgconf", "--kill", "gpg-agent", env=env)


@pytest.fixture(scope="session", autouse=True)
def outside_work_folders(tmp_path_factory):
    """A project in a path with spaces is packaged in /var/tmp, where pytest removes nothing."""
    yield
    for link in tmp_path_factory.getbasetemp().glob("*/*/.buildkit/*/package"):
        if link.is_symlink():
            remove(link.resolve())
