"""Pairing imports whose names a sorter reordered, merged or spread over other lines."""

import re
from collections.abc import Iterator
from itertools import compress, count

from linewhy.core.lineage.lines import is_import
from linewhy.core.lineage.marks import Fate
from linewhy.core.lineage.pairing import NONE, Pairing

_LONGEST_STATEMENT = 300
_MODULE = re.compile(r"""^from (\S+) import|from *['"](.*?)['"]|use ([\w:]+)::""")
_NAMES_ALONE = re.compile(r"[\w ,]+,")
_NOT_A_NAME = re.compile(r"^import\b|^(pub )?use\b|[(){};\\]")

# The module, and one name from it.
Name = tuple[str, str]


def find_sorted_imports(pairing: Pairing) -> None:
    left = (pairing.new.keys[j] for j in pairing.unpaired_new())
    if not any(is_import(key) or _NAMES_ALONE.fullmatch(key) for key in left):
        return
    old, new = list(_statements(pairing.old.keys)), list(_statements(pairing.new.keys))
    kept = {name for statement in new for names in statement.values() for name in names}
    # A line that lost a name was changed, not sorted.
    homes = {
        name: i
        for statement in old
        for i, names in statement.items()
        if pairing.target[i] == NONE and kept.issuperset(names)
        for name in names
    }
    known = {name for statement in old for names in statement.values() for name in names}
    for statement in new:
        imported = [name for names in statement.values() for name in names]
        # Nor was a statement that gained one, but for names that had a line each.
        is_sorted = imported and known.issuperset(imported)
        for j, names in statement.items():
            # A line of brackets goes with its statement.
            if not pairing.is_unpaired(j) or any(name not in homes for name in names or imported):
                continue
            sources = list(dict.fromkeys(homes[name] for name in names or imported[:1]))
            if is_sorted or [pairing.old.keys[i] for i in sources] == [pairing.new.keys[j]]:
                for i in reversed(sources):
                    pairing.pair(i, j, Fate.MOVED)
                pairing.joined[j] = sources


def _statements(keys: list[str]) -> Iterator[dict[int, list[Name]]]:
    """For each import statement, the names on each of its lines."""
    for start in compress(count(), map(is_import, keys)):
        stop, depth = start, 0
        while stop < min(len(keys), start + _LONGEST_STATEMENT) and (stop == start or depth > 0):
            depth += sum(map(keys[stop].count, "({")) - sum(map(keys[stop].count, ")}"))
            stop += 1
        found = _MODULE.search(" ".join(keys[start:stop]))
        module = found[found.lastindex or 0] if found else ""
        yield {n: [(module, name) for name in _names(keys[n])] for n in range(start, stop)}


def _names(key: str) -> list[str]:
    # A comment counts as a name, so that a change to it is not taken for sorting.
    bare = _NOT_A_NAME.sub(",", _MODULE.sub(",", key.replace(" #", ",#", 1)))
    return [" ".join(name.split()) for name in bare.split(",") if name.strip()]
