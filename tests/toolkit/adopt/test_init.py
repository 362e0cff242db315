import os

import pytest
import tomli
from harness import DEB, RPM, Project, field, files_in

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


def test_a_missing_dependency_is_named(bare):
    bare.append("meson.build", "dependency('absent-thing')")
    assert "the project needs absent-thing" in bare.buildkit("init", code=4).stderr
    assert not (bare / "buildkit.toml").exists()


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
    assert "libjsoncpp-dev" in field(debs["libmany-things-dev"], "Depends")
    assert field(rpms["many-things"], "SUMMARY").startswith('"100%" useful library')
    assert "/usr/share/things/models/small/a.bin" in files_in(rpms["many-things-data"])
    assert ("many-things-doc" in debs) == bool(script)
