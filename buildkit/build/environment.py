"""The environment of a build: nothing ambient changes one unseen."""

import os
import re
import shutil
from pathlib import Path

from buildkit.build.job import Job
from buildkit.roots.host import SYSTEM_PATH
from buildkit.system.files import cache_folder

FLAG_VARIABLES = ("CPPFLAGS", "CFLAGS", "CXXFLAGS", "LDFLAGS")
_FAKETIME = "/usr/$LIB/faketime/libfaketime.so.1"  # the loader fills in $LIB
_CLEARED = re.compile(
    r"(DEB|DH|DPKG|RPM|GTEST|LC)_\w+|LANG(UAGE)?|MAKEFLAGS|MAKEFILES|MFLAGS|MAKELEVEL|DESTDIR"
    r"|MESON_TEST\w+|NINJA\w*|VIRTUAL_ENV|PYTHONHOME|GIT_(DIR|WORK_TREE|INDEX_FILE)|EXE_WRAPPER"
    r"|XDG_CONFIG_HOME|GZIP|TAR_OPTIONS|POSIXLY_CORRECT|SOURCE_DATE_EPOCH"
)
# These pass through, and are part of every cache key and of the manifest.
_RELEVANT = re.compile(
    r"(CC|CXX|OBJC|FC|RUSTC|AR|AS|LD|NM|STRIP|OBJCOPY|(CC?|CXX)_LD|[A-Z]*FLAGS)(_FOR_BUILD)?"
    r"|PKG_CONFIG\w*|CPATH|C(PLUS)?_INCLUDE_PATH|(LD_)?LIBRARY_PATH|LD_(PRELOAD|RUN_PATH)"
    r"|CMAKE_PREFIX_PATH|BOOST_\w+|CUDA_(PATH|HOME)|PYTHONPATH|[A-Z]+SAN_OPTIONS|CCACHE_PREFIX"
)


def relevant_variables(job: Job) -> dict[str, str]:
    """A root takes only the flags: the others name things of the host."""
    return {
        name: value
        for name, value in sorted(os.environ.items())
        if value
        and not _CLEARED.fullmatch(name)
        and (name in FLAG_VARIABLES if job.root.isolated else _RELEVANT.fullmatch(name))
    }


def ccache_folder() -> Path:
    return Path(os.environ.get("CCACHE_DIR") or cache_folder() / "ccache").absolute()


def base_environment(job: Job, path: str) -> dict[str, str]:
    switches = {profile.switch for profile in job.project.profiles.values()}
    if job.root.isolated:
        env = {**relevant_variables(job), "PATH": SYSTEM_PATH, "HOME": "/tmp"}
    else:
        inherited = (n for n in os.environ if n not in switches and not _CLEARED.fullmatch(n))
        env = {**{name: os.environ[name] for name in inherited}, "PATH": path}
        if (hosts := Path.home() / ".distcc").is_dir():  # packaging gets another home
            env.setdefault("DISTCC_DIR", str(hosts))
    env.update(LC_ALL="C.UTF-8", MESON_TESTTHREADS=str(job.jobs))
    env["CCACHE_DIR"] = str(job.root.path(ccache_folder()))
    if days := job.request.days_ahead:
        env.update(LD_PRELOAD=_FAKETIME, FAKETIME=f"+{days}d", NO_FAKE_STAT="1")
    # distcc compiles preprocessed text, which changes the debug info. Keep its objects apart.
    if prefix := env.get("CCACHE_PREFIX"):
        env["CCACHE_NAMESPACE"] = env.get("CCACHE_NAMESPACE", "") + prefix
    if not job.request.cache:
        env["CCACHE_DISABLE"] = "1"
    # meson adds ccache by itself only to a compiler that it chose.
    for name in ("CC", "CXX"):
        if env.get(name) and "ccache" not in env[name] and shutil.which("ccache", path=path):
            env[name] = f"ccache {env[name]}"
    return env
