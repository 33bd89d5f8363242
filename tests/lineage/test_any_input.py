"""Every edit gets a step before any line is answered, so no text or patch may make one fail."""

import tempfile

from hypothesis import given, settings
from hypothesis import strategies as st

from linewhy import Activity, Edit, Project

SCRAPS = [
    *[
        "",
        " ",
        "(",
        ")",
        "),",
        "}",
        "};",
        '"""',
        "\\",
        "|",
        "\ufeff",
        "x",
        "x,",
        "  x",
        "f(x)",
        "f(",
    ],
    *["import a", "import a, b", "import b, a", "from m import (", "use m::{b, a};", "* 項目"],
    *["total = compute_total(order, 'rate')", 'total = compute_total(order, "rate")', "======="],
    *["total = compute_total(", 'order, "rate"', "# a comment that is long enough to count"],
]
lines = st.lists(st.sampled_from(SCRAPS), max_size=12)
texts = lines.map("\n".join)
paths = st.sampled_from(["a.py", "b.ts", "c.md"])
rows = st.lists(st.tuples(st.sampled_from(" +-"), st.sampled_from(SCRAPS)).map("".join), min_size=1)
headers = st.just("@@") | st.integers(0, 40).map(lambda n: f"@@ -{n},2 +{n},2 @@")
hunks = st.tuples(headers, rows).map(lambda hunk: "\n".join([hunk[0], *hunk[1]]))
edits = st.builds(
    Edit,
    paths,
    st.none() | texts,
    st.none() | texts,
    st.none() | paths,
    evidence=st.sampled_from(["observed", "reported"]),
) | st.builds(Edit, paths, patch=st.lists(hunks, min_size=1, max_size=3).map("\n".join))


@settings(max_examples=150)
@given(st.lists(st.tuples(st.integers(0, 3), edits), max_size=6), paths, texts)
def test_every_line_gets_an_answer(timed_edits, path, text):
    with tempfile.TemporaryDirectory() as folder, Project(folder) as project:
        ids = {project.record(Activity(time=time, edits=[edit])) for time, edit in timed_edits}
        for answer in project.blame(path, text).lines:
            owner = project.why(path, answer.line, text).owner
            assert answer.activity == (owner and owner.activity.id)
            assert answer.activity in {None, *ids}
