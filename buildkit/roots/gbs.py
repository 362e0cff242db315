"""The root that gbs makes from Tizen's own repositories, and alone can enter."""

import configparser
import contextlib
import os
import re
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from buildkit.errors import Failure, MissingTool
from buildkit.model.conditions import Variant
from buildkit.roots.host import Root, distro_path
from buildkit.system import process, ui
from buildkit.system.files import cache_folder, locked, remove


class GbsRoot(Root):
    isolated = True
    transparent = False
    keyed = re.compile("(?!)")  # gbs lets no variable in
    unkeyed = re.compile(r"HOME|USER|LOGNAME|TMPDIR|(?i:(https?|ftp|all|no)_proxy)")

    def __init__(
        self, project: str, variant: Variant, folder: Path, offered: Sequence[Path] = ()
    ) -> None:
        """`offered` are rpms for its local repository, which gbs prefers to all others."""
        self._offered, self._own_settings = offered, folder / ".gbs.conf"
        if not shutil.which("gbs", path=distro_path()):
            hint = "it comes from Tizen's tools repository; or build with --root host"
            raise MissingTool("gbs, which makes Tizen's clean root, is not installed", hint)
        self._target, self._arch = variant.target, variant.arch.name
        self.distro, self.release = self._target.distro_name, self._target.release
        self.folder = cache_folder() / "roots" / f"gbs-{project}-{self._target.name}-{self._arch}"
        self._system = self.folder / f"local/BUILD-ROOTS/scratch.{self._arch}.0"
        self.top = self._system / "home/abuild/rpmbuild"

    def prepare(
        self, tools: Sequence[str], on_start: Callable[[], None], on_line: Callable[[str], None]
    ) -> None:
        """gbs does that as it builds."""

    def unmet(self, clauses: Sequence[str]) -> list[str]:
        return []

    @contextlib.contextmanager
    def exclusive(self) -> Iterator[None]:
        """Profiles share the root. Its local repository must not pass old packages off as new."""
        with locked(Path(f"{self.folder}.lock")):
            remove(self.folder / "local/repos")
            for file in self._offered:
                folder = self.folder / "local/repos" / self._profile() / self._arch / "RPMS"
                folder.mkdir(parents=True, exist_ok=True)
                shutil.copy(file, folder)
            yield

    def _profile(self) -> str:
        """As gbs spells it in the path of its local repository."""
        settings = configparser.ConfigParser(interpolation=None, strict=False)
        settings.read(["/etc/gbs.conf", os.path.expanduser("~/.gbs.conf"), self._own_settings])
        name = self._target.gbs_profile or settings.get("general", "profile", fallback="tizen")
        return re.sub(r"^(?=\d)", "tizen", name.removeprefix("profile.")).replace("-", "_")

    def added_packages(self) -> Sequence[Path]:
        return self._offered

    def commands(self, macros: Mapping[str, str], afresh: bool) -> list[list[str]]:
        """These build the sources in the current folder."""
        gbs = ["gbs", "build", "--arch", self._arch, "--buildroot", str(self.folder), "--overwrite"]
        if afresh:
            gbs.append("--clean")
        if self._target.gbs_profile:
            gbs += ["--profile", self._target.gbs_profile]
        elif self._target.repositories:  # else gbs would put those of ~/.gbs.conf first
            gbs.append("--skip-conf-repos")
        gbs += [word for url in self._target.repositories for word in ("--repository", url)]
        gbs += [word for name, value in macros.items() for word in ("--define", f"{name} {value}")]
        # gbs builds only what is committed.
        who = ["-c", "user.name=buildkit", "-c", "user.email=buildkit@localhost"]
        commit = ["commit", "--quiet", "--no-verify", "--no-gpg-sign", "--message=Staged copy"]
        return [
            ["git", "init", "--quiet"],
            ["git", "add", "--force", "."],
            ["git", *who, *commit],
            gbs,
        ]

    def stated_release(self) -> str:
        """That of the root as gbs last made it, if it has a file that says so."""
        files = (self._system / "etc" / name for name in ("os-release", "tizen-release"))
        texts = (f.read_text(errors="replace") for f in files if f.is_file() and not f.is_symlink())
        found = re.search(r'(?m)^(?:VERSION_ID="?|Tizen )(\d+(\.\d+)?)', "\n".join(texts))
        return found[1] if found else ""

    def results(self) -> list[Path]:
        files = self.folder.glob(f"local/repos/*/{self._arch}/RPMS/*.rpm")
        return [file for file in files if file.name not in (one.name for one in self._offered)]


def remove_root(folder: Path) -> None:
    """gbs makes its root through sudo, so an ordinary user needs sudo to remove it too."""
    command = ["sudo", "rm", "-rf", "--one-file-system", "--", str(folder)]
    try:
        remove(folder)
    except PermissionError:
        ui.note(f"gbs made this root as root. Running: {process.quote(command)}")
        if not shutil.which("sudo") or process.interact(command):
            hint = f"as root, run: {process.quote(command[1:])}"
            raise Failure(f"{folder} could not be removed", hint) from None
