import tomli
from hypothesis import given, settings
from hypothesis import strategies as st

from buildkit.adopt.document import Document
from buildkit.adopt.globs import covers, folds
from buildkit.adopt.importer.conditions import Point, learn
from buildkit.facts.distros import DISTROS
from buildkit.model.paths import InstallPath

few = settings(max_examples=40)
texts = st.text("a \"'\\\n\r#\x7fé", max_size=8)
long_lists = texts.map(lambda text: [f"{text}{number}" for number in range(30)])
values = texts | long_lists | st.lists(st.fixed_dictionaries({"path": long_lists}), max_size=2)
paths = st.builds(
    lambda folder, middle, name: InstallPath(folder, middle + name),
    st.sampled_from(["bindir", "includedir"]),
    st.sampled_from(["", "x/", "x/y/"]),
    st.sampled_from([".hidden", "other.h", *(f"part-{letter}.h" for letter in "abcdefgh")]),
)
POINTS = [
    Point(target, release, arch, frozenset(on), DISTROS[target].format)
    for target, release in [("ubuntu", "24.04"), ("tizen", "9.0"), ("tizen", "6.5")]
    for arch in ("x86_64", "aarch64")
    for on in ("", "a", "b", "ab")
]


@few
@given(texts, values, texts)
def test_any_key_value_and_comment_read_back(key, value, comment):
    document = Document()
    document.tables["packages", key] = {(key,): value}
    document.comment(("packages", key), (key,), comment)
    assert tomli.loads(document.text([comment])) == {"packages": {key: {key: value}}}


@few
@given(st.sets(paths, min_size=25), st.sets(paths, max_size=4), st.booleans())
def test_folded_paths_take_the_same_files(own, foreign, complete):
    own -= foreign
    rules, excluded = set(own), set()
    for fold in folds(own, lambda _: foreign, complete):
        rules = rules.difference(fold.members) | {fold.glob}
        excluded.update(fold.excluded)
    assert {path for path in own | foreign if any(covers(r, path) for r in rules)} - excluded == own
    assert not (complete and excluded)


@few
@given(st.sets(st.sampled_from(POINTS)))
def test_a_learnt_condition_holds_just_where_it_was_seen(seen):
    terms = learn(seen, POINTS)
    assert {point for point in POINTS if any(term.holds(point) for term in terms)} == seen
