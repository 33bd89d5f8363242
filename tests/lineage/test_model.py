"""Random work on one file, against a model in which each line simply keeps its writer."""

import tempfile
from itertools import count

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

from linewhy import Activity, Edit, Project

BOILERPLATE = ["    return None", "}", "", "    raise NotImplementedError"]
places = st.integers(0, 60)
hands = st.sampled_from(["agent", "person"])
# None asks for a line that is like no other.
blocks = st.lists(st.sampled_from([None, None, *BOILERPLATE]), min_size=1, max_size=4)


def text_of(lines):
    return "".join(text + "\n" for text, _ in lines)


class Work(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.project = Project(self.folder.name)
        self.numbers = count(1)
        self.lines = [(self.distinct(), None) for _ in range(4)]
        self.branches = dict.fromkeys(range(3), self.lines)
        self.branch = 0

    def teardown(self):
        self.project.close()
        self.folder.cleanup()

    def distinct(self):
        digits = f"{next(self.numbers) * 0x9E3779B97F4A7C15F39CC0605CEDC835:x}"
        return f"v{digits[-9:]} = f{digits[-19:-9]}(a{digits[-29:-19]})"

    def change(self, hand, make):
        name = f"edit {next(self.numbers)}" if hand == "agent" else None
        before, self.lines = self.lines, make(name)
        if name:
            edits = [Edit("a.py", text_of(before), text_of(self.lines))]
            self.project.record(Activity(id=name, summary=name, edits=edits))

    def spliced(self, at, size, new):
        at %= len(self.lines) + 1
        return self.lines[:at] + new + self.lines[at + size :]

    @rule(hand=hands, at=places, size=st.integers(0, 3), block=blocks)
    def write(self, hand, at, size, block):
        texts = [self.distinct() if text is None else text for text in block]
        self.change(hand, lambda name: self.spliced(at, size, [(text, name) for text in texts]))

    @rule(hand=hands, at=places, size=st.integers(1, 3))
    def delete(self, hand, at, size):
        self.change(hand, lambda _: self.spliced(at, size, []))

    @rule(hand=hands, at=places, size=st.integers(1, 4), to=places)
    def move(self, hand, at, size, to):
        block, rest = self.lines[at % (len(self.lines) + 1) :][:size], self.spliced(at, size, [])
        to %= len(rest) + 1
        self.change(hand, lambda _: rest[:to] + block + rest[to:])

    @rule(hand=hands)
    def indent(self, hand):
        self.change(hand, lambda _: [(text and "  " + text, owner) for text, owner in self.lines])

    @rule(branch=st.integers(0, 2))
    def switch(self, branch):
        self.branches[self.branch] = self.lines
        self.branch, self.lines = branch, self.branches[branch]

    @invariant()
    def no_line_has_a_wrong_owner(self):
        blame = self.project.blame("a.py", text_of(self.lines)).lines
        for (text, owner), answer in zip(self.lines, blame, strict=True):
            claim = None if answer.match == "modified" else answer.activity
            # Which of two equal lines is which cannot be known from content.
            if text.strip() not in map(str.strip, BOILERPLATE):
                assert claim == owner, text


Work.TestCase.settings = settings(max_examples=60, stateful_step_count=20)
TestWork = Work.TestCase
