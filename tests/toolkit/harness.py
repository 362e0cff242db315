"""A project in a temporary folder, driven as a user would, and ways to look into packages."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from buildkit.roots.host import distro_path, host_arch

REPOSITORY = Path(__file__).parents[2]
FIXTURES = Path(__file__).parent / "fixtures"
BUILDKIT = (sys.executable, "-m", "buildkit")
ARCH = host_arch()
DEB = f"ubuntu-{ARCH.name}-release"
RPM = f"tizen-{ARCH.name}-release"


def run(*command, cwd=None, env=None, check=True, input=None):
    """A distro tool, with buildkit and every virtual environment off the PATH."""
    done = subprocess.run(
        [str(word) for word in command],
        cwd=cwd,
        env={**os.environ, "PATH": distro_path(), "LC_ALL": "C.UTF-8", **(env or {})},
        input=input,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    assert not check or done.returncode == 0, f"{command}\n{done.stdout}\n{done.stderr}"
    return done


def unpack(packages, folder):
    """Extracts debs and rpms into one tree."""
    folder.mkdir(parents=True, exist_ok=True)
    for package in packages:
        if package.suffix == ".rpm":
            run("sh", "-c", 'rpm2cpio "$0" | cpio -idmu --quiet', package, cwd=folder)
        else:
            run("dpkg-deb", "--extract", package, folder)
    return folder


def files_in(package):
    """A package's paths: for a deb without folders, for an rpm all that it owns."""
    if package.suffix == ".rpm":
        return set(run("rpm", "-qp", "--qf", "[%{FILENAMES}\n]", package).stdout.splitlines())
    listing = 'dpkg-deb --fsys-tarfile "$0" | tar -t --quoting-style=literal'
    return {p[1:] for p in run("sh", "-c", listing, package).stdout.splitlines() if p[-1] != "/"}


def field(package, name):
    """A control field of a deb, or a tag of an rpm."""
    if package.suffix == ".rpm":
        return run("rpm", "-qp", "--qf", f"[%{{{name}}}\n]", package).stdout.rstrip("\n")
    return run("dpkg-deb", "--field", package, name).stdout.rstrip("\n")


class Project:
    def __init__(self, folder, fixture=None, cache=None):
        self.folder = folder
        self.env = {"BUILDKIT_CACHE_DIR": str(cache or folder.parent / "cache")}
        self.command = BUILDKIT
        if fixture:
            shutil.copytree(FIXTURES / fixture, folder, symlinks=True)
        folder.mkdir(exist_ok=True)

    def __truediv__(self, path):
        return self.folder / path

    def read(self, path):
        return (self / path).read_text(encoding="utf-8")

    def write(self, path, text):
        (self / path).parent.mkdir(parents=True, exist_ok=True)
        (self / path).write_text(text, encoding="utf-8")

    def append(self, path, text):
        self.write(path, f"{self.read(path)}{text}\n")

    def edit(self, path, old, new):
        assert old in self.read(path), f"{old!r} is not in {path}"
        self.write(path, self.read(path).replace(old, new, 1))

    def git(self, *arguments):
        who = ("-c", "user.name=Fixture", "-c", "user.email=fixture@example.org")
        return run("git", *who, *arguments, cwd=self.folder).stdout

    def commit(self, message="Change the fixture"):
        self.git("init", "--quiet", "--initial-branch=main")
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "--message", message)

    def start(self, *arguments, env=None, **options):
        return subprocess.Popen(
            [*self.command, *map(str, arguments)],
            cwd=self.folder,
            env={**os.environ, **self.env, **(env or {})},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            **options,
        )

    def buildkit(self, *arguments, code=0, env=None, **options):
        """Runs buildkit and checks its exit code; `code=None` accepts any."""
        child = self.start(*arguments, env=env, **options)
        stdout, stderr = child.communicate()
        assert "Traceback" not in stderr, stderr
        assert code in (None, child.returncode), f"exit {child.returncode}\n{stdout}\n{stderr}"
        return subprocess.CompletedProcess(child.args, child.returncode, stdout, stderr)

    def json(self, *arguments, **options):
        return json.loads(self.buildkit(*arguments, "--json", **options).stdout)

    def manifest(self, variant):
        return json.loads(self.read(f"dist/{variant}/manifest.json"))

    def packages(self, variant):
        """Each package's file, by its name."""
        listed = self.manifest(variant)["packages"]
        return {package["name"]: self / "dist" / variant / package["file"] for package in listed}

    def dist(self):
        """Every file in dist/, with its bytes."""
        files = (file for file in self.folder.glob("dist/*/*"))
        return {str(file.relative_to(self.folder)): file.read_bytes() for file in files}
