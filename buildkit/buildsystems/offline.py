"""Configuring without a network, on the host too."""

import functools
import shutil

from buildkit.roots.host import Root, distro_path
from buildkit.system import process

# It names no host. With one that only fails to connect, ExternalProject would retry for minutes.
_NO_PROXY = "offline://:0"
_PROXIES = ("http_proxy", "https_proxy", "ftp_proxy", "all_proxy")
_SETTINGS = {
    **dict.fromkeys((*_PROXIES, *map(str.upper, _PROXIES)), _NO_PROXY),
    "no_proxy": "",
    "NO_PROXY": "",
    "GIT_ALLOW_PROTOCOL": "none",  # a clone from this machine is not pinned either
    # Else the compiler checks would have distcc and ccache give their servers up for dead.
    "CCACHE_DISABLE": "1",
    "CCACHE_PREFIX": "",
    "DISTCC_HOSTS": "localhost",
}


def offline(root: Root) -> list[str]:
    """What to put before a command. The variables also hold where namespaces are forbidden."""
    settings = ["env", *(f"{name}={value}" for name, value in _SETTINGS.items())]
    return settings if root.isolated else [*settings, *_namespace()]


@functools.cache
def _namespace() -> list[str]:
    if unshare := shutil.which("unshare", path=distro_path()):
        for command in ([unshare, "--net"], [unshare, "--net", "--map-current-user"]):
            if process.capture([*command, "true"], check=False).returncode == 0:
                return command
    return []
