"""Do two pieces of code differ only in what a formatter changes?

`close` and `close()` differ, and so do `(a + b) * c` and `a + b * c`: whoever made such a change
had a reason, and must not be taken for a formatter.
"""

import re

from linewhy.core.lineage.lines import skeleton
from linewhy.core.lineage.styles import Style, respelled

_TOKENS = r"""\"\"\"|'''
    | (?<![\w&<])[A-Za-z]{0,2}'(?:\\.|[^'\\]){0,2000}'
    | (?<!\w)[A-Za-z]{0,2}"(?:\\.|[^"\\]){0,2000}"
    | `(?:\\.|[^`\\]){0,2000}`
    | \w+ | \?\. | => | -> | [=!<>]==? | && | \|\| | \?\? | \*\* | << | >> | \S"""
# Where quotes are not alike, the quote of `&'a` or `<'a>` opens no string.
_TOKEN = {
    True: re.compile(_TOKENS.replace("&<]", "]"), re.VERBOSE),
    False: re.compile(_TOKENS, re.VERBOSE),
}
_REGEX_LITERAL = r"(?:(?<=[(=,:!])|(?<=[(=,:&|]\ ))/(?![/*>])(?:\\.|[^/\\]){1,400}/"
_SCRIPT_TOKEN = re.compile(f"{_REGEX_LITERAL} | {_TOKEN[True].pattern}", re.VERBOSE)
_STRING_PREFIX = re.compile(r"""(?<![\w'"])[bfru]{1,2}(?=['"])""", re.IGNORECASE)
_JOINABLE = re.compile(r'(?!""")f?".*"')
_ESCAPE_OR_FIELD = re.compile(r"\\[xu][\dA-Fa-f]+|\{[^{}]*\}")
_OPENERS, _CLOSERS = frozenset("([{"), frozenset(")]}")
_BINDING = {
    operator: strength
    for strength, operators in enumerate(
        (
            ",",
            "= => lambda yield for",
            "? if else",
            "or || ??",
            "and &&",
            "not",
            "== != === !== < > <= >= in is instanceof",
            "|",
            "^",
            "&",
            "<< >>",
            "+ -",
            "* / %",
            "! ~ await new typeof as",
            "**",
            ". ?. [ (",
        ),
        start=1,
    )
    for operator in operators.split()
}
# A bracket after one of these groups; after any other word, it calls.
_KEYWORDS = frozenset(
    """and as assert async await del elif else except for if import in is not or raise return throw
    while with yield""".split()  # noqa: SIM905
)


def outline(line: str, style: Style) -> bytes:
    """Lines that are the same code have the same outline, however they are split."""
    # A skeleton has no bars, but `||` may go to the line above or below.
    line = respelled(line, style).replace("||", "¦")
    return skeleton(_STRING_PREFIX.sub("", line) if style.tuples else line)


def canonical(code: str, ends_a_list: bool, style: Style) -> list[str]:
    """The tokens that matter. A last comma does not, if the code ends a list."""
    if style.shell:
        return re.findall(r"""(?:"[^"]*"|'[^']*'|[^\s;|&<>(){}])+|\S""", code)
    if style.json:
        code = code.removesuffix(",")
    pattern = _SCRIPT_TOKEN if style.javascript else _TOKEN[style.either_quote]
    tokens = [_plain(token, style) for token in pattern.findall(code)]
    tokens = (_without_javascript_taste if style.javascript else _with_strings_joined)(tokens)
    dropped = set()
    tuple_commas = _tuple_commas(tokens) if style.tuples else set()
    for n, token in enumerate(tokens):
        last = n + 1 == len(tokens) or tokens[n + 1] == "#" or tokens[n + 1 : n + 3] == ["/", "/"]
        trailing = ends_a_list if last else tokens[n + 1] in _CLOSERS or tokens[n + 1] == ">"
        if (token == "," and trailing and n not in tuple_commas) or (
            token == ";" and style.optional_semicolons
        ):
            dropped.add(n)
    tokens = [token for n, token in enumerate(tokens) if n not in dropped]
    idle = _idle_brackets(tokens)
    return [token for n, token in enumerate(tokens) if n not in idle]


def _plain(token: str, style: Style) -> str:
    if token[0].isdigit():
        return token.lower()
    if token[0] == "`" and style.javascript:
        return _ESCAPE_OR_FIELD.sub(lambda found: _plain_field(found[0]), token)
    if not style.either_quote or token[-1] not in "'\"" or len(token) < 2:
        return token
    if token in ('"""', "'''"):
        return '"""'
    prefix, _, body = token[:-1].partition(token[-1])
    prefix = "".join(sorted(prefix.lower().replace("u", "")))

    def plain_part(found: re.Match[str]) -> str:
        if found[0][0] == "{":
            return _plain_field(found[0]) if "f" in prefix else found[0]
        return found[0] if "r" in prefix else found[0].lower()

    body = _ESCAPE_OR_FIELD.sub(plain_part, body).replace("\\'", "'").replace('\\"', '"')
    return f'{prefix}"{body}"'


def _plain_field(code: str) -> str:
    return code.replace(" ", "").replace("'", '"')


def _with_strings_joined(tokens: list[str]) -> list[str]:
    result: list[str] = []
    for token in tokens:
        if result and all(map(_JOINABLE.fullmatch, (result[-1], token))):
            prefix = "f" if "f" in (result[-1][0], token[0]) else ""
            result[-1] = prefix + result[-1].lstrip("f")[:-1] + token.lstrip("f")[1:]
        else:
            result.append(token)
    return result


def _without_javascript_taste(tokens: list[str]) -> list[str]:
    result = []
    for before, token, after in zip(["", *tokens], tokens, [*tokens[1:], ""], strict=False):
        if token[0] == '"' and after == ":" and before in ("", "{", ","):
            result.append(token.strip('"') or token)
        elif not (token == "|" and before in ("", "=", ":", "(", "<")):
            result.append(token)
    return result


def _bracket_pairs(tokens: list[str]) -> list[tuple[int, int, list[int]]]:
    """Each round bracket's place, its partner's (past the ends if absent), and its own tokens."""
    pairs = []
    stack: list[tuple[int, list[int]]] = []
    for n, token in enumerate(tokens):
        if token in _OPENERS:
            stack.append((n, []))
        elif token in _CLOSERS:
            start, inside = stack.pop() if stack else (-1, [])
            if token == ")":
                pairs.append((start, n, inside))
        elif stack:
            stack[-1][1].append(n)
    return pairs + [(start, len(tokens), inside) for start, inside in stack if tokens[start] == "("]


def _is_call(tokens: list[str], start: int) -> bool:
    before = tokens[start - 1] if start > 0 else ""
    return before in (*_CLOSERS, "?.") or (before.isidentifier() and before not in _KEYWORDS)


def _idle_brackets(tokens: list[str]) -> set[int]:
    idle = set()
    for start, end, inside in _bracket_pairs(tokens):
        if start < 0:
            idle.add(end)
        elif tokens[start + 1 : start + 2] == ["<"] and not _is_call(tokens, start):
            # Around an element of JSX.
            idle |= {start, end}
        elif tokens[max(0, start - 1) : start + 2] == ["=>", "(", "{"]:
            # Without them the object would be a function's body.
            continue
        elif not _is_call(tokens, start) and (end > start + 1 or end == len(tokens)):
            before = tokens[start - 1] if start > 0 else ""
            after = tokens[end + 1] if end + 1 < len(tokens) else ""
            loosest = min((_BINDING.get(tokens[n], 99) for n in inside), default=99)
            left = 0 if before in ("=", "if", "for", "in", "=>") else _BINDING.get(before, 0)
            if before in _OPENERS or before == ":":
                left = _BINDING[","]
            right = 0 if after in ("in", "=", "=>") else _BINDING.get(after, 0)
            if left < loosest >= right and not (loosest == right == _BINDING[","]):
                idle |= {start, end}
    return idle


def _tuple_commas(tokens: list[str]) -> set[int]:
    return {
        end - 1
        for start, end, inside in _bracket_pairs(tokens)
        if start >= 0
        and not _is_call(tokens, start)
        and tokens[start - 1] not in ("import", "with")
        and [n for n in inside if tokens[n] == ","] == [end - 1]
    }
