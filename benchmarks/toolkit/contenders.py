"""Ways from sources to tested debs and rpms, each in a checkout and caches of its own."""

import re
import shutil
import subprocess
import sys
from abc import ABC, abstractmethod
from pathlib import Path

from projects import Sample
from timing import BUILDKIT, JOBS, commit, run


class Contender(ABC):
    def __init__(self, sample: Sample, home: Path) -> None:
        self.sample, self.home = sample, home
        self.origin, self.tree = home / "origin", home / "work" / "tree"
        self.env = {"BUILDKIT_CACHE_DIR": f"{home}/cache", "CCACHE_DIR": f"{home}/cache/ccache"}
        self._edits = 0
        shutil.copytree(sample.folder, self.origin)
        self.prepare()
        commit(self.origin)

    def prepare(self) -> None:
        run([*BUILDKIT, "render"], self.origin, self.env)

    @abstractmethod
    def package(self) -> None: ...

    def check_out(self) -> None:
        shutil.rmtree(self.tree.parent, ignore_errors=True)
        run(["git", "clone", self.origin, self.tree], self.home)

    def forget_everything(self) -> None:
        shutil.rmtree(self.home / "cache", ignore_errors=True)
        self.check_out()

    def edit(self) -> None:
        """New code each time, which no cache can have seen."""
        self._edits += 1
        with (self.tree / self.sample.edited).open("a") as source:
            name = f"edit{self._edits}"
            source.write(f"__attribute__((used)) static int {name}() {{ return {self._edits}; }}\n")

    def edit_text(self) -> None:
        self._edits += 1
        (self.tree / "README").write_text(f"Edit {self._edits}\n")

    def add_source(self) -> None:
        self._edits += 1
        name = f"added{self._edits}"
        (file := self.tree / self.sample.edited).with_stem(name).write_text(f"int {name};\n")
        for path, (old, new) in self.sample.listings.items():
            listing = self.tree / path
            listing.write_text(listing.read_text().replace(old, new.format(name) + old, 1))
        run(["git", "add", file.with_stem(name)], self.tree)

    def change_nothing(self) -> None:  # noqa: B027
        pass


class Buildkit(Contender):
    def package(self) -> None:
        run([*BUILDKIT, "package"], self.tree, self.env)

    def check_out(self) -> None:
        # Under a new path each time. The others keep theirs, without which ccache would miss.
        self.tree = self.tree.with_name(f"{self.tree.name}x")
        super().check_out()


class BuildkitWithCMake(Buildkit):
    """From the CMakeLists.txt that CPack has."""

    def prepare(self) -> None:
        (self.origin / "meson.build").unlink()
        self.sample = self.sample._replace(
            listings={"CMakeLists.txt": self.sample.listings["CMakeLists.txt"]}
        )
        super().prepare()

    def debs(self) -> list[Path]:
        return sorted(self.tree.glob("dist/*/*.deb"))


class RenderedFiles(Contender):
    """The distro's tools on the rendered files, with the debug rpms that an rpm distro makes."""

    def prepare(self) -> None:
        super().prepare()
        spec = self.origin / f"packaging/{self.sample.name}.spec"
        spec.write_text(spec.read_text().replace("\n%prep\n", "\n%debug_package\n\n%prep\n"))

    def package(self) -> None:
        top, name = self.tree.parent / "rpm", f"{self.sample.name}-{self.sample.version}"
        run(["dpkg-buildpackage", "-b", "-uc", "-us", f"-j{JOBS}"], self.tree, self.env)
        (top / "SOURCES").mkdir(parents=True, exist_ok=True)
        export = f"git ls-files | tar -czf {top}/SOURCES/{name}.tar.gz --xform s,^,{name}/, -T-"
        run(["sh", "-c", export], self.tree)
        macros = [f"_topdir {top}", "__brp_compress bash %{_rpmconfigdir}/brp-compress"]
        command = ["rpmbuild", "-bb", "--nodeps", *(f"--define={macro}" for macro in macros)]
        run([*command, f"packaging/{self.sample.name}.spec"], self.tree, self.env)


class DistroTools(RenderedFiles):
    """Conventional packaging: without the rendered files' choices for speed."""

    def prepare(self) -> None:
        super().prepare()
        rules = self.origin / "debian/rules"
        overrides = r"^override_dh_(dwz|builddeb|auto_test):\n(.+\n)*"
        rules.write_text(re.sub(overrides, "", rules.read_text(), flags=re.MULTILINE))


class CPack(Contender):
    """One compile for both formats, and no debug rpms."""

    def package(self) -> None:
        build = self.tree / "build"
        if not build.exists():
            options = ["-DCMAKE_BUILD_TYPE=RelWithDebInfo", "-DCMAKE_CXX_COMPILER_LAUNCHER=ccache"]
            run(["cmake", "-GNinja", "-B", build, *options], self.tree, self.env)
        for command in (["ninja", f"-j{JOBS}"], ["ctest"], ["cpack"]):
            run(command, build, self.env)

    def debs(self) -> list[Path]:
        return sorted(self.tree.glob("build/*.deb"))


def lintian_errors(debs: list[Path]) -> int:
    done = subprocess.run(["lintian", *debs], capture_output=True, text=True)
    if not debs or done.returncode not in (0, 2):  # 2 is for errors in the packages
        sys.exit(f"lintian failed on {debs}:\n{done.stderr}")
    return len(re.findall(r"^E: ", done.stdout, re.MULTILINE))
