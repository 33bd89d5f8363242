"""Find the body of a private key, the one secret that spans lines.

A key arrives as a file, as a string with escaped line ends, as pieces of code, in a diff or with
line numbers, and either end may be cut off. So the body is followed from each armour line for as
long as it looks like one.
"""

from __future__ import annotations

from linewhy.core.privacy.secret_patterns import MARKER, compiled

TYPE_CHECKING = False  # Importing `typing` would cost a hook several milliseconds.
if TYPE_CHECKING:
    from collections.abc import Iterator

CUE = "PRIVATE KEY"

_ARMOUR = r"(BEGIN|END) [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)? ?-*"
# Escapes are matched only to keep the `n` of `\n` out of the word that follows.
_WORD = r"\\++[nrt]?|(\[REDACTED\]|[A-Za-z0-9/](?:[A-Za-z0-9+/=]|\\/)*+)"
_HEADER = r"(?:Proc-Type|DEK-Info|Version|Comment): [^\r\n\\]{0,100}"
_FULL_WORD = 16
# How many other words may stand between two lines of a body, as in `pem.append("`.
_STRAY_WORDS = 4


def key_body_spans(text: str) -> Iterator[tuple[int, int]]:
    """Find each piece of each key's body. No piece holds a line end."""
    start, is_open = 0, False
    for armour in compiled(_ARMOUR).finditer(text):
        closes = armour[1] == "END"
        if is_open or closes:
            words = _words(text, start, armour.start())
            if is_open:
                yield from _body(text, words, ends_here=closes)
            if closes:
                yield from _body_before_end(text, words)
        start, is_open = armour.end(), not closes
    if is_open:
        yield from _body(text, _words(text, start, len(text)), ends_here=True)


def _words(text: str, start: int, end: int) -> list[tuple[int, int]]:
    found = compiled(f"{_HEADER}|{_WORD}").finditer(text, start, end)
    return [word.span() for word in found if word[1]]


def _is_body(word: str) -> bool:
    if word == MARKER or len(word) >= 40:
        return True
    return len(word) >= _FULL_WORD and not compiled(r"(?:[A-Z/]?[a-z]{2,})+").fullmatch(word)


def _body(text: str, words: list[tuple[int, int]], *, ends_here: bool) -> Iterator[tuple[int, int]]:
    strays, previous = 0, ""
    for span in words:
        word = text[span[0] : span[1]]
        if word.isdigit() and len(word) < 8:
            continue
        is_tail = word.endswith("=") or (ends_here and span == words[-1])
        if _is_body(word) or (is_tail and not strays and len(previous) >= _FULL_WORD):
            yield span
            strays, previous = 0, word
        elif (strays := strays + 1) > _STRAY_WORDS:
            return


def _body_before_end(text: str, words: list[tuple[int, int]]) -> Iterator[tuple[int, int]]:
    """Follow a body backwards, for a text that starts in the middle of one."""
    words = [span for span in words if span[1] - span[0] >= 8 or not text[span[0]].isdigit()]
    body = list(_body(text, words[::-1], ends_here=False))
    yield from body
    if body and len(words) > 1 and body[0] == words[-2] and text[slice(*words[-2])] != MARKER:
        yield words[-1]
