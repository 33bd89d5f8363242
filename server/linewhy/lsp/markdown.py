"""Recorded text as Markdown that shows just that text.

Only what could be markup is escaped, since some editors show the backslashes.
"""

import json
import re
from collections.abc import Iterable
from urllib.parse import quote

from linewhy.lsp.protocol import Target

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


def code_block(language: str, lines: Iterable[str]) -> str:
    code = "\n".join(lines)
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    return f"{fence}{language}\n{code}\n{fence}"


def command_link(title: str, command: str, target: Target) -> str:
    # VS Code decodes the arguments twice, so a percent sign travels as a JSON escape.
    arguments = json.dumps([target.to_json()]).replace("%", r"\u0025")
    return f"[{title}](command:{command}?{quote(arguments, safe='')})"
