"""Checking an activity that arrives as JSON from a person's script or a model."""

from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from typing import Any

from linewhy.core.activity import FIELDS, LEVELS, STATUSES, TYPES, Activity, Edit, has_type
from linewhy.core.errors import InputError

_REQUIRED = ("type", "summary", "intention", "context")
_CHOICES = {
    "type": TYPES,
    "level": LEVELS,
    "status": STATUSES,
    "reasonSource": ("stated", "captured"),
}
_KINDS = {key: kind for key, _, kind in FIELDS}
_KIND_NAMES: dict[object, str] = {str: "a string", dict: "an object", list: "a list of strings"}
_EDIT_KEYS = ("path", "before", "after", "oldPath", "patch")


def parse_activity(data: object) -> Activity:
    """An activity from `log_activity`'s fields, plus `edits`. Null means "not given"."""
    if not isinstance(data, Mapping):
        raise InputError("an activity must be a JSON object")
    given = {key: value for key, value in data.items() if value is not None}
    edits = given.pop("edits", [])
    logs_dir = given.pop("logsDir", None)
    _refuse_unknown(given, [*_KINDS, "edits"], "field")
    if missing := [key for key in _REQUIRED if not str(given.get(key, "")).strip()]:
        raise InputError(f"missing or empty: {', '.join(missing)}")
    for key, value in given.items():
        if not has_type(value, _KINDS[key]):
            raise InputError(f"{key} must be {_KIND_NAMES.get(_KINDS[key], 'a number')}")
        if key in _CHOICES and value not in _CHOICES[key]:
            raise InputError(f"{key} {value!r} is not one of {', '.join(_CHOICES[key])}")
    if not given.get("sequence", 0) >= 0:
        raise InputError("sequence must be 0 or more")
    if not isinstance(edits, list):
        raise InputError("edits must be a list of {path, before, after}")
    if not isinstance(logs_dir, str | None):
        raise InputError("logsDir must be a string")
    return Activity.from_json(given, edits=[_parse_edit(edit) for edit in edits], logs_dir=logs_dir)


def _parse_edit(data: object) -> Edit:
    if not isinstance(data, Mapping) or not isinstance(data.get("path"), str):
        raise InputError("each edit must be an object with a path")
    path = data["path"]
    _refuse_unknown(data, _EDIT_KEYS, "edit field")
    for key in _EDIT_KEYS:
        if not isinstance(data.get(key), str | None):
            raise InputError(f"the edit of {path}: {key} must be a string or null")
    before, after, patch = data.get("before"), data.get("after"), data.get("patch")
    if patch is not None and (before is not None or after is not None):
        raise InputError(f"the edit of {path} has both a patch and whole texts: give one of them")
    # A forgotten `before` would pass for a new file, and claim every line.
    if patch is None and not ("before" in data and "after" in data):
        raise InputError(f"the edit of {path} needs before and after (null for no file), or patch")
    if patch is None and before is None and after is None:
        raise InputError(f"the edit of {path} has null for both before and after")
    return Edit(path, before, after, data.get("oldPath"), patch)


def _refuse_unknown(data: Mapping[str, Any], known: Sequence[str], what: str) -> None:
    for key in data:
        if key not in known:
            close = get_close_matches(str(key), known, n=1)
            hint = f"did you mean {close[0]}?" if close else "put your own keys under details"
            raise InputError(f"unknown {what} {key!r}: {hint}")
