"""Recorded text as Markdown that shows just that text.

Only what could be markup is escaped, since some editors show the backslashes.
"""

import re

_MARKUP = re.compile(
    r"""
    [\\`*\[\]<>&~|$@]
    | (?<![a-z0-9])_ | _(?![a-z0-9])      # Within a word, an underscore is no emphasis.
    | :(?=//) | (?<=www)\.                # An address would become a link.
    | ^[-+=\#:]                           # A list, a heading, a rule or a table.
    """,
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
_NUMBERED_ITEM = re.compile(r"^(\d+)([.)])(?=\s|$)")


def escape(line: str) -> str:
    return _NUMBERED_ITEM.sub(r"\1\\\2", _MARKUP.sub(r"\\\g<0>", line.strip()))
