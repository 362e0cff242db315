"""--all goes on past a failure, and reports every variant as a grid, JUnit XML and a page."""

import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
from harness import ARCH, Project

pytestmark = pytest.mark.slow
REASON = '<img src=x onerror="alert(1)"> & more'


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.addresses, self.text = set(), [], ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.addresses += [value for name, value in attributes if name in ("href", "src")]

    def handle_data(self, data):
        self.text += data


@pytest.fixture(scope="module")
def ran(tmp_path_factory):
    """The ci variants fail, and the release variants pass."""
    project = Project(tmp_path_factory.mktemp("reports") / "suite", "suite")
    project.edit("meson.build", "'doomed'", "'<b>doomed</b>'")
    project.append(
        "buildkit.toml",
        f"""
[[tests.skip]]
test = "*doomed*"
reason = '{REASON}'
[[tests.skip]]
case = "Broken.Crashes"
reason = "Crashes"
[[tests.skip]]
case = "Broken.Fails"
when = {{ profile = "release" }}
reason = "Fails"
""",
    )
    return project, project.buildkit("package", "--all", "--arch", ARCH.name, code=1)


def test_a_failed_variant_does_not_stop_the_others(ran):
    project, done = ran
    assert re.findall(r"^\w+-\w+-(\w+) +(\w+)", done.stdout, re.M) == [
        *[("release", "ok"), ("ci", "failed")] * 2
    ]
    assert {path.split("/")[1].rpartition("-")[2] for path in project.dist()} == {"release"}


def test_junit_has_a_suite_for_each_variant(ran):
    suites = ElementTree.parse(ran[0] / ".buildkit/report/junit.xml").getroot()
    counts = [(s.get("tests"), s.get("failures"), s.get("skipped")) for s in suites]
    assert counts == [("6", "0", "3"), ("6", "1", "2")] * 2
    assert "<script>alert(1)</script> & ]]>" in suites.find(".//failure").text
    assert REASON in [skip.get("message") for skip in suites.iter("skipped")]


def test_the_page_stands_alone_and_keeps_names_and_logs_as_text(ran):
    page = Page(ran[0].read(".buildkit/report/report.html"))
    assert not page.tags & {"script", "img", "link"}
    assert all(address.startswith("#") for address in page.addresses)
    for words in ("2 of 4 variants passed", "<script>alert(1)</script>", "<b>doomed</b>", REASON):
        assert words in page.text
    assert "suite-data_1.0.0-1~host_all.deb" in page.text
