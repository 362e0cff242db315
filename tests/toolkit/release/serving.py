"""A web server on the loopback address, and the real clients of a repository."""

import contextlib
import functools
import http.server
import os
import shutil
import threading

from harness import run


class _Quiet(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        pass


@contextlib.contextmanager
def serving(folder):
    """Yields the URL."""
    handler = functools.partial(_Quiet, directory=folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def _as_root(*command, **options):
    return run(*(["unshare", "--map-root-user"] if os.geteuid() else []), *command, **options)


def apt_downloads(url, key, folder, *packages):
    """Returns the files' names, those of dependencies from this repository included."""
    for name in ("lists/partial", "archives/partial", "none"):
        (folder / name).mkdir(parents=True)
    key = shutil.copy(key, folder)  # its path can have no space
    (folder / "sources.list").write_text(f"deb [signed-by={key}] {url}/apt bookworm main\n")
    options = [
        f"Dir::Etc::sourcelist={folder}/sources.list",
        f"Dir::Etc::sourceparts={folder}/none",
    ]
    options += [f"Dir::State::lists={folder}/lists", f"Dir::Cache={folder}", "Debug::NoLocking=1"]
    options += ["APT::Sandbox::User=root", "APT::Update::Error-Mode=any"]
    apt = ["apt-get", *(f"-o{option}" for option in options)]
    run(*apt, "update")
    run(*apt, "install", "--yes", "--download-only", *packages)
    return sorted(file.name for file in folder.glob("archives/*.deb"))


def _base_system(folder):
    """A repository with what Tizen's base would provide."""
    needs = "/sbin/ldconfig /bin/sh /usr/bin/pkg-config rtld(GNU_HASH) libc.so.6()(64bit)"
    needs += "".join(f" libc.so.6(GLIBC_{v})(64bit)" for v in ("2.2.5", "2.4", "2.17", "2.34"))
    spec = "Name: base\nVersion: 1\nRelease: 1\nSummary: x\nLicense: MIT\nBuildArch: noarch\n"
    folder.mkdir(parents=True)
    (folder / "base.spec").write_text(f"{spec}Provides: {needs}\n%description\nx\n%files\n")
    run("rpmbuild", "-bb", f"--define=_topdir {folder}", folder / "base.spec")
    run("createrepo_c", folder / "RPMS")
    repos = folder / "repos"
    repos.mkdir()
    (repos / "base.repo").write_text(f"[base]\nbaseurl=file://{folder}/RPMS\ngpgcheck=0\n")
    return repos


def rpm_client_downloads(client, url, folder, *packages):
    """The same for dnf or zypper, which check the index's and each package's signature."""
    repos = _base_system(folder / "base")
    checks = f"gpgcheck=1\nrepo_gpgcheck=1\npkg_gpgcheck=1\ngpgkey={url}/key.asc\n"
    (repos / "ours.repo").write_text(f"[ours]\nbaseurl={url}/rpm/tizen\n{checks}")
    if client == "dnf":
        (folder / "dnf.conf").write_text(f"[main]\nreposdir={repos}\nkeepcache=1\ntsflags=test\n")
        dnf = ["dnf", "-y", f"--config={folder}/dnf.conf", "--noplugins", "--releasever=9"]
        _as_root(*dnf, f"--installroot={folder}/root", "install", *packages)
    else:
        (folder / "root/etc/zypp").mkdir(parents=True)
        repos.rename(folder / "root/etc/zypp/repos.d")
        zypper = [
            "zypper",
            "--non-interactive",
            "--gpg-auto-import-keys",
            "--root",
            folder / "root",
        ]
        _as_root(*zypper, "install", "--download-only", *packages, env={"HOME": str(folder)})
    return sorted(
        f.name for f in (folder / "root").rglob("*.rpm") if not f.name.startswith("base-")
    )
