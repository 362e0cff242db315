import os
import re

import pytest
import tomli
from harness import ARCH, DEB, RPM, Project, field, files_in, run

WHO = {"DEBFULLNAME": "tiny developers", "DEBEMAIL": "tiny@example.org"}
NOBODY = {"DEBFULLNAME": "", "DEBEMAIL": "", "GIT_CONFIG_GLOBAL": os.devnull}
MANY = """
project('Many_Things', 'c', version: 'v2.1', license: 'MIT', meson_version: '>= 0.60')
json = dependency('jsoncpp', version: '>= 1.0')
find_program('cpio')
dependency('absent-thing', required: false)
run_command('touch', 'litter', check: true)

core = both_libraries('things', 'part.c', version: '2.1.0', install: true)
shared_library('Things-Extra2', 'part.c', soversion: '1.5', install: true)
shared_library('helper', 'part.c', install: true)
shared_module('plug', 'part.c', install: true, install_dir: get_option('libdir') / 'things')
import('pkgconfig').generate(core, description: 'A "100%" useful library.', requires: json)
install_headers('part.h', subdir: 'things')
install_subdir('models', install_dir: get_option('datadir') / 'things')
install_data('part.h', rename: 'things.conf', install_dir: get_option('sysconfdir'))
test('link', find_program('test'), args: ['-c', meson.current_source_dir() / 'nothing'])
"""
CONVENTIONS = """
foreach place : ['share/bash-completion/completions/tiny', 'share/zsh/site-functions/_tiny',
                 'libexec/installed-tests/tiny/check', '/run/tiny/pid', '/tmp/tiny']
  install_data('meson_options.txt', rename: place.split('/')[-1],
    install_dir: import('fs').parent(place))
endforeach
install_emptydir('/var/lib/tiny')
meson.add_install_script('sh', '-ec', 'cd "$DESTDIR"; mkdir -p dev usr/share/tiny; ' +
  'rm -f dev/tiny usr/share/tiny/pipe; mkfifo dev/tiny usr/share/tiny/pipe')
"""
_CONTENTS = f"""\
usr/bin/absent-gen utils/absent-bin
usr/include/lost.h libdevel/liblost-dev
usr/lib/{ARCH.multiarch}/libabsent.so libdevel/libabsent-dev
usr/lib/{ARCH.multiarch}/other/pkgconfig/absent-1.0.pc libdevel/absent
usr/lib/{ARCH.multiarch}/pkgconfig/absent-1.0.pc libdevel/fork,universe/libdevel/libabsent-dev
usr/share/pkgconfig/lost.pc libdevel/liblost-dev
"""
SCRIPT = """
meson.add_install_script('sh', '-c',
  'install -D /dev/null "$MESON_INSTALL_DESTDIR_PREFIX/share/doc/things/made-by-script"')
"""


@pytest.fixture
def bare(tiny):
    (tiny / "buildkit.toml").unlink()
    tiny.write("meson_options.txt", "option('checks', type: 'boolean', value: false)\n")
    return tiny


@pytest.fixture
def many(tmp_path):
    project = Project(tmp_path / "many")
    project.write("lib/meson.build", MANY)
    project.write("lib/part.c", "int part(void) { return 1; }\n")
    project.write("lib/part.h", "int part(void);\n")
    project.write("lib/models/small/a.bin", "weights")
    (project / "lib/nothing").symlink_to(os.devnull)
    return project


def config(project):
    return tomli.loads(project.read("buildkit.toml"))


def test_a_small_library_gets_a_small_config_and_keeps_its_options(bare):
    bare.buildkit("init", "-Dchecks=true", env=WHO)
    written = config(bare)
    assert written["packages"] == {"runtime": {"soversion": 1}, "dev": {}, "tools": {}}
    assert written["project"]["maintainer"] == "tiny developers <tiny@example.org>"
    assert written["meson"] == {"options": {"checks": True}} and "options" not in written
    assert list(written["targets"]) == ["ubuntu", "tizen"]


def test_what_init_cannot_tell_it_says(bare):
    bare.edit("meson.build", ", version: '1.0.0', license: 'MIT'", "")
    doubts = bare.json("init", env=NOBODY)["to_check"]
    keys = [doubt.partition(":")[0] for doubt in doubts]
    assert keys == ["version", "summary", "license", "maintainer"]
    assert bare.read("buildkit.toml").count("# TODO") == 4


def test_an_existing_config_is_kept(tiny):
    before = tiny.read("buildkit.toml")
    tiny.buildkit("init", code=3)
    assert tiny.read("buildkit.toml") == before


@pytest.fixture
def archive(tmp_path):
    """The environment of a machine whose only apt source is a folder."""
    folder = tmp_path / "archive"
    folder.mkdir()
    index = folder / f"Contents-{ARCH.deb}"
    index.write_text(_CONTENTS)
    (folder / "Release").write_text(run("apt-ftparchive", "release", ".", cwd=folder).stdout)
    (tmp_path / "sources.list").write_text(f"deb [trusted=yes] copy:{folder} ./\n")
    settings = f'Dir::Etc {{ sourcelist "{tmp_path}/sources.list"; sourceparts "/nonexistent"; }};'
    (tmp_path / "apt.conf").write_text(f'{settings} APT::Sandbox::User "root";')
    return {"APT_CONFIG": str(tmp_path / "apt.conf")}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("call", "packages"),
    [
        ("dependency('absent-1.0')\ndependency('lost')", "libabsent-dev liblost-dev"),
        ("find_program('absent-gen')", "absent-bin"),
        ("meson.get_compiler('c').find_library('absent')", "libabsent-dev"),
        (
            "if not meson.get_compiler('c').has_header('lost.h')\nerror('No lost')\nendif",
            "liblost-dev",
        ),
    ],
    ids=["modules", "program", "library", "own message"],
)
def test_a_missing_dependency_is_named_with_its_package(bare, archive, call, packages):
    bare.append("meson.build", call)
    said = bare.buildkit("init", code=4, env=archive).stderr
    assert f"apt-get install {packages}\n" in said and " -D" not in said
    assert not (bare / "buildkit.toml").exists()


@pytest.mark.slow
def test_the_option_that_init_offers_does_without_the_dependency(bare, archive):
    for name in ("manual", "nearer"):
        bare.append("meson_options.txt", f"option('{name}', type: 'boolean', value: true)")
    bare.append("meson.build", "if get_option('manual')\nx = get_option('nearer')")
    bare.append("meson.build", "find_program('in-no-archive')\nendif")
    said = bare.buildkit("init", "-Dchecks=true", code=4, env=archive).stderr
    assert "name no package with in-no-archive" in said
    bare.buildkit(*re.findall(r"go without it: buildkit (.*)", said)[0].split())
    assert config(bare)["meson"]["options"] == {"checks": True, "manual": False}


@pytest.mark.slow
def test_debians_conventions_are_followed_and_what_cannot_ship_is_left_out(bare):
    bare.append("meson.build", CONVENTIONS)
    said = bare.buildkit("init", env=WHO).stderr
    for path in ("/dev", "/run", "/tmp", "{datadir}/tiny/pipe", "{libexecdir}/installed-tests"):
        assert f"{path} is left out" in said
    bare.buildkit("package")
    debs, rpms = bare.packages(DEB), bare.packages(RPM)
    shipped = {path for package in (*debs.values(), *rpms.values()) for path in files_in(package)}
    assert not [p for p in shipped if re.search("^/(dev|run|tmp)|installed-tests|pipe", p)]
    assert "/var/lib/tiny" in files_in(rpms["tiny-tools"])
    assert files_in(debs["tiny-tools"]) >= {
        "/usr/share/bash-completion/completions/tiny",
        "/usr/share/zsh/vendor-completions/_tiny",
    }


def test_a_script_brings_its_interpreter(bare):
    bare.write("report", "#!/usr/bin/env python3\n")
    bare.append(
        "meson.build", "install_data('report', install_dir: 'bin', install_mode: 'rwxr-xr-x')"
    )
    bare.buildkit("init", env=WHO)
    assert config(bare)["packages"]["tools"]["depends"] == [{"deb": "python3", "rpm": "python3"}]


def test_a_typelib_gets_the_package_that_debian_would_give_it(bare):
    place = "install_dir: get_option('libdir') / 'girepository-1.0'"
    bare.append("meson.build", f"install_data('meson.build', rename: 'Tiny-1.0.typelib', {place})")
    bare.buildkit("init", env=WHO)
    bare.buildkit("render")
    stanzas = {s.partition("\n")[0]: s for s in bare.read("debian/control").split("\n\n")}
    assert "Section: introspection" in stanzas["Package: gir1.2-tiny-1.0"]
    assert "${gir:Depends}" in stanzas["Package: gir1.2-tiny-1.0"]
    assert "gir1.2-tiny-1.0 (= " in stanzas["Package: libtiny-dev"]


def test_a_folder_without_meson_is_refused(tmp_path):
    assert "no meson.build" in Project(tmp_path / "empty").buildkit("init", code=2).stderr


@pytest.mark.slow
@pytest.mark.parametrize("script", ["", SCRIPT], ids=["introspected", "with an install script"])
def test_a_project_of_many_parts_packages_with_no_edit(many, script):
    many.append("lib/meson.build", script)
    assert "absent-thing" in many.buildkit("init", env=WHO).stderr
    assert not (many / "lib/litter").exists()
    project = config(many)["project"]
    assert (project["name"], project["version"], project["source"]) == ("many-things", "2.1", "lib")
    assert project["build-deps"] == [
        {"deb": "libjsoncpp-dev", "rpm": "pkgconfig(jsoncpp)", "version": ">= 1.0"},
        {"deb": "cpio"},
    ]
    many.buildkit("package")
    debs, rpms = many.packages(DEB), many.packages(RPM)
    assert {"libthings2", "libthings-extra2-1.5", "many-things-plugins"} <= debs.keys()
    assert "libjsoncpp-dev" in field(debs["libthings-dev"], "Depends")
    assert field(rpms["many-things"], "SUMMARY").startswith('"100%" useful library')
    assert "/usr/share/things/models/small/a.bin" in files_in(rpms["many-things-data"])
    assert ("libthings-doc" in debs) == bool(script)


@pytest.mark.slow
@pytest.mark.parametrize("way", [(), ("--no-cache",)], ids=["in stages", "in one run"])
def test_sources_may_have_the_names_of_debians_targets(bare, way):
    for name in ("build/configure.py", "binary", "clean"):
        bare.write(name, "\n")
    bare.buildkit("init", env=WHO)
    bare.buildkit("package", "-t", "ubuntu", *way)
    assert "/usr/bin/tiny" in files_in(bare.packages(DEB)["tiny-tools"])
