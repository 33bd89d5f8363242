"""Telling from a tool's name and arguments what it does, and which files it names."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any, Literal, get_args

ToolKind = Literal["read", "edit", "shell", "search", "question", "other", "ignore"]
KINDS: tuple[ToolKind, ...] = get_args(ToolKind)
# Marks linewhy's own tools in their metadata: reading the memory is not news to it.
OWN_TOOL = "linewhy_tool"

_KNOWN: dict[str, ToolKind] = {
    **dict.fromkeys(("terminal", "shell", "bash", "execute"), "shell"),
    **dict.fromkeys(("write_todos", "think", "think_tool"), "other"),
    # Calls to `linewhy mcp` record themselves.
    **dict.fromkeys(("log_activity", "log_research", "search_research"), "ignore"),
}
_WRITING = {
    *("write", "edit", "replace", "update", "create", "delete", "remove", "move", "rename", "copy"),
    *("append", "insert", "patch", "apply", "save", "fix", "format", "set", "add", "download"),
}
_RUNNING = {"run", "exec", "execute", "shell", "bash", "terminal", "command", "repl", "sql"}
_SEARCHING = {"search", "grep", "glob", "find", "lookup", "retrieve", "retriever"}
_READING = {"read", "view", "list", "ls", "cat", "show", "get"}
_PATH_WORDS = {"path", "paths", "file", "files", "filename", "filenames", "filepath", "fname"}
# These name a file in some tools, and a branch, a language or a whole text in others.
_MAYBE_PATH_WORDS = {"target", "source", "src", "destination", "dest", "dst", "name", "output"}
_FOLDER_WORDS = {"dir", "directory", "folder", "cwd", "root"}
_FILE_NAME = re.compile(r"[^\s:*?]*\.[A-Za-z]\w{0,9}")
_CONTROL = re.compile(r"[\x00-\x1f\ud800-\udfff]")
_QUERY_KEYS = ("query", "question", "q", "pattern", "search_query", "keyword", "keywords", "input")
_COMMAND_KEYS = ("command", "commands", "cmd", "script", "code")
_LONGEST_PATH = 1000


def kind_of(name: str, arguments: Mapping[str, Any]) -> ToolKind:
    """A tool that may write is never taken for one that only looks: it would go unwatched."""
    if name in _KNOWN:
        return _KNOWN[name]
    words, names_a_file = _words(name), any(paths_in(arguments))
    if names_a_file and arguments.get("command") == "view":
        return "read"
    if _WRITING.isdisjoint(words):
        if not _RUNNING.isdisjoint(words):
            return "shell"
        if not _SEARCHING.isdisjoint(words):
            return "search"
        if words and words[0] in _READING:
            return "read"
        if "question" in arguments and not names_a_file:
            return "question"
        if set(arguments) == {"query"}:
            return "question" if "ask" in words else "search"
    return "edit" if names_a_file else "shell"


def paths_in(arguments: Mapping[str, Any], depth: int = 0) -> Iterator[str]:
    """The arguments that name a file or a folder, as the model wrote them."""
    for key, value in arguments.items():
        last = "".join(_words(str(key))[-1:])
        for item in value if isinstance(value, list) else [value]:
            if isinstance(item, Mapping) and depth < 2:
                yield from paths_in(item, depth + 1)
            elif _could_be_path(item) and (
                last in _PATH_WORDS or (last in _MAYBE_PATH_WORDS and _FILE_NAME.fullmatch(item))
            ):
                yield item


def folders_in(arguments: Mapping[str, Any]) -> list[str]:
    return [
        value
        for key, value in arguments.items()
        if _could_be_path(value) and not _FOLDER_WORDS.isdisjoint(_words(str(key))[-1:])
    ]


def query_in(arguments: Mapping[str, Any]) -> str:
    return _first_text(arguments, (*_QUERY_KEYS, *arguments), " ")


def command_in(arguments: Mapping[str, Any]) -> str:
    return _first_text(arguments, _COMMAND_KEYS, "\n")


def texts_in(value: object, key: str = "") -> Iterator[tuple[str, str]]:
    """Every string among the arguments, with the name that it is under."""
    if isinstance(value, str):
        yield key, value
    elif isinstance(value, Mapping):
        for name, item in value.items():
            yield from texts_in(item, str(name))
    elif isinstance(value, list):
        for item in value:
            yield from texts_in(item, key)


def _first_text(arguments: Mapping[str, Any], keys: tuple[str, ...], separator: str) -> str:
    texts = (separator.join(text for _, text in texts_in(arguments.get(key))) for key in keys)
    return next((text.strip() for text in texts if text.strip()), "")


def _could_be_path(value: object) -> bool:
    return isinstance(value, str) and 0 < len(value) < _LONGEST_PATH and not _CONTROL.search(value)


@lru_cache(maxsize=1024)
def _words(name: str) -> tuple[str, ...]:
    return tuple(word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name))
