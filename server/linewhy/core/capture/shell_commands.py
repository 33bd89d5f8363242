"""What a command line says about itself: whether it only reads, and whose text it spells out."""

import os
import re
from collections.abc import Callable
from itertools import product

from linewhy.core.errors import InputError
from linewhy.core.location import Location
from linewhy.core.privacy.redaction import is_secret_file

_READERS = frozenset(
    """cat cd df diff du echo file grep head less ls printf ps pwd rg sleep stat tail tree true wc
    which""".split()  # noqa: SIM905
)
_GIT_READERS = frozenset({"blame", "diff", "log", "ls-files", "show", "status", "rev-parse"})
_WORD = r"""((?:"[^"\n]*"|'[^'\n]*'|\\ |[^\s"'<>|;&()])+)"""


def only_reads(command: str) -> bool:
    """If so, whatever changed while it ran is someone else's work."""
    command = re.sub(r"\d?>\s*(&\d|/dev/null)", "", command)
    if re.search(r"[>`]|[$<]\(|--output", command):
        return False
    unquoted = re.sub(r"""'[^']*'|"[^"]*\"""", "x", command)
    steps = [words for step in re.split(r"[|;&\n]+", unquoted) if (words := step.split())]
    return all(
        words[0] in _READERS or (words[0] == "git" and _GIT_READERS.intersection(words[1:2]))
        for words in steps
    )


def without_withheld_text(
    command: str, location: Location, folder: str, withheld: Callable[[list[str]], set[str]]
) -> str:
    """`echo KEY=1 >> .env` holds a file's text, which is not kept if that file's is not.

    Paths in the command count from `folder`. `withheld` picks such files from stored names.
    """
    targets: list[str] = []
    if re.search(r"<<|\b(echo|printf)\b", command):
        targets += _words_after(r">\|?|\btee(?:\s+-[\w-]+)*\s", command)
    if re.search(r"\b(sed|perl)\b[^|;&]*\s-\w*i|\b(write\w*|Set-Content|Add-Content)\b", command):
        targets += re.findall(r"""[\w./-]*\.[\w.-]+""", command.partition(" ")[2])
    folders, names = [folder], []
    for step in _words_after(r"\bcd\s", command)[:5]:
        folders.append(os.path.join(folders[-1], os.path.expanduser(step)))
    for start, target in product(folders, list(dict.fromkeys(targets))[:50]):
        try:
            names.append(location.relative(os.path.join(start, os.path.expanduser(target))))
        except InputError:
            continue
    found = [target for target in targets if is_secret_file(target)] or sorted(withheld(names))
    if not found:
        return command
    program = next((word for word in command.split() if "=" not in word), "")
    return f"{program} … (the rest is not kept, since it writes to {found[0]})"


def _words_after(pattern: str, command: str) -> list[str]:
    words = re.findall(rf"(?:{pattern})\s*{_WORD}", command)
    return [re.sub(r"""["']|\\(?= )""", "", word) for word in words]
