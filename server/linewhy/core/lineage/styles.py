"""What each language leaves to taste, and so to a formatter."""

import re
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

Spelling = Callable[[str], str]

# Inside these, every character is meant.
_LITERAL = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|//.*|^\*.*"""


# Stands for a space that means something, since other spaces are not compared.
_SPACE = "␣"


def _anywhere(pattern: str, spelling: str) -> Spelling:
    return partial(re.compile(pattern).sub, spelling)


def _in_code(pattern: str, spell: Callable[[re.Match[str]], str]) -> Spelling:
    cue, whole = re.compile(pattern), re.compile(f"{pattern}|(?P<literal>{_LITERAL})")

    def respell(line: str) -> str:
        is_cued = cue.search(line) is not None
        return whole.sub(lambda found: found["literal"] or spell(found), line) if is_cued else line

    return respell


_NUMBERS = (
    _in_code(
        r"(?<![\w.)\]])(?:\.(\d+)|(\d[\d_]*)\.)(?![\w.])",
        lambda found: f"{found[2] or 0}.{found[1] or 0}",
    ),
    _in_code(r"(?<![\w.])([\d.]+[eE])\+(?=\d)", lambda found: found[1]),
)
# Where 1.0 is 1, and a unit may follow.
_WEB_NUMBERS = (
    *_NUMBERS,
    _in_code(
        r"(?<![\w.)\]])(\d*)\.(\d+)(?![\d.])",
        lambda found: f"{found[1] or 0}.{found[2]}".rstrip("0").rstrip("."),
    ),
)
_PYTHON = (*_NUMBERS, _anywhere(r"^(class \w+) ?\(\)", r"\1"))
_JAVASCRIPT = (*_WEB_NUMBERS, _in_code(r"\b(new [\w.]+)\(\)(?![.\[(?])", lambda found: found[1]))
_CSS = (
    _in_code(r"(?<=[\w)\]]) +(?=[.#:\[][A-Za-z:][^;{}]*\{)", lambda _: _SPACE),
    *_WEB_NUMBERS,
    _in_code(r"#[\dA-Fa-f]{3,8}\b", lambda found: found[0].lower()),
    _in_code(r"(\[[\w-]+\W?=)([\w-]+)\]", lambda found: f'{found[1]}"{found[2]}"]'),
)
_HTML = (
    _anywhere(r"\s*/>", ">"),
    _in_code(r"(?<=\w=)[\w-]+(?=[\s>]|$)", lambda found: f'"{found[0]}"'),
)
# A value may be a command, and `a:b` is no key.
_YAML = (
    _in_code(r"(?<=[\w/.*]) +(?=[/.*$~-])|(?<=[/.*~]) +(?=\w)", lambda _: _SPACE),
    _in_code(r"(?<=\w):(?=\w)", lambda _: "::"),
)
_MARKDOWN = (
    _anywhere(r"\] \(", f"]{_SPACE}("),
    _anywhere(r"^(\*{3,}|_{3,})$", "---"),
    _anywhere(r"^[*+] ", "- "),
    _anywhere(r"^(\d+)\) ", r"\1. "),
    _anywhere(r"\\(?=\W|_)", ""),
    _anywhere("_", "*"),
    _anywhere(r"-{3,}|(?<=[|:])-+(?=[|:])|(?<=[|:] )-+(?= [|:])", "---"),
    _anywhere(r"^\|(.*\|.*)\|$", r"\1"),
)


class Style(NamedTuple):
    either_quote: bool = True
    optional_semicolons: bool = False
    # `{"a": 1}` is `{a: 1}`, and a union type may open with its bar.
    javascript: bool = False
    # The comma of `(x,)` makes it a tuple.
    tuples: bool = False
    # A space ends an argument, so `build/ tmp` is not `build/tmp`.
    shell: bool = False
    # An entry gains its comma only because another follows.
    json: bool = False
    spellings: tuple[Spelling, ...] = _NUMBERS


def _styles(suffixes: str, style: Style) -> dict[str, Style]:
    return dict.fromkeys(suffixes.split(), style)


_SCRIPT = Style(optional_semicolons=True, javascript=True, spellings=_JAVASCRIPT)
_STYLES = {
    **_styles("py pyi", Style(optional_semicolons=True, tuples=True, spellings=_PYTHON)),
    **_styles("js jsx mjs cjs ts tsx mts cts", _SCRIPT),
    **_styles("vue svelte astro", _SCRIPT._replace(spellings=(*_JAVASCRIPT, _HTML[0]))),
    **_styles("css scss less", Style(optional_semicolons=True, spellings=_CSS)),
    **_styles("html htm", Style(optional_semicolons=True, spellings=_HTML)),
    **_styles("c h cc cpp hpp cs go java kt scala swift sql", Style(either_quote=False)),
    **_styles("sh bash zsh mk makefile dockerfile", Style(shell=True)),
    **_styles("yml yaml", Style(spellings=_YAML)),
    **_styles("json jsonc", Style(json=True)),
    **_styles("md mdx markdown", Style(optional_semicolons=True, spellings=_MARKDOWN)),
    "rs": Style(either_quote=False, tuples=True),
}


def style_of(path: str) -> Style:
    return _STYLES.get(re.split("[./]", path)[-1].lower(), Style())


def respelled(line: str, style: Style) -> str:
    """The line with one spelling for each thing that has several, such as `.5` and `0.5`."""
    for respell in style.spellings:
        line = respell(line)
    return line
