"""The hover's Markdown beyond plain words: code blocks and links to commands."""

import json
import re
from collections.abc import Iterable
from urllib.parse import quote

from linewhy.lsp.protocol import Target


def code_block(language: str, lines: Iterable[str]) -> str:
    code = "\n".join(lines)
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    return f"{fence}{language}\n{code}\n{fence}"


def command_link(title: str, command: str, target: Target) -> str:
    # VS Code decodes the arguments twice, so a percent sign travels as a JSON escape.
    arguments = json.dumps([target.to_json()]).replace("%", r"\u0025")
    return f"[{title}](command:{command}?{quote(arguments, safe='')})"
