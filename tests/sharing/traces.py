"""Looking for text wherever it could be left: in bytes, in compressed rows and in git objects."""

import os
import sqlite3
import subprocess
import zlib
from contextlib import closing, suppress
from pathlib import Path


def contents(*places):
    """Each file's bytes, then what is compressed in it, each with a name for a failure to show."""
    for place in map(Path, places):
        for path in sorted(place.rglob("*")) if place.is_dir() else [place]:
            if path.is_file():
                data = _read(path)
                yield path, data
                if path.name.endswith((".db", ".db-wal")):
                    yield f"{path}, inflated", b"\n".join(_streams(data))
                if path.name.endswith(".db") and data:
                    yield f"{path}, rows", b"\n".join(_rows(path))
                if path.name == "HEAD" and (path.parent / "objects").is_dir():
                    listing = ["cat-file", "--batch-all-objects", "--batch"]
                    objects = subprocess.check_output(["git", "--git-dir", path.parent, *listing])
                    yield f"{path.parent}, objects", objects


def places_with(text, *places):
    """The search index folds case, so this does too."""
    return [str(name) for name, data in contents(*places) if text.lower().encode() in data.lower()]


def _read(path):
    """Closing a database file in this process would drop the locks of its connections."""
    if os.name == "posix" and ".db" in path.name:
        return subprocess.check_output(["cat", path])
    return path.read_bytes()


def _streams(data):
    """Whatever inflates, as far as it does. It finds rows that were deleted but not overwritten."""
    at = -1
    while (at := data.find(b"\x78\x5e", at + 1)) >= 0:
        with suppress(zlib.error):
            yield zlib.decompressobj().decompress(data[at : at + 4096])


def _rows(path):
    with closing(sqlite3.connect(path)) as db:
        for table in ("texts", "step_lists", "steps"):
            for *_, data in db.execute(f"SELECT * FROM {table}"):
                yield zlib.decompress(data)
