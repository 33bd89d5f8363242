"""Folders of roo-logger files: listing them, and taking their entries into the store."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from linewhy.core.importing import Imported, Progress, store_entries
from linewhy.core.named_files import FileFinder
from linewhy.core.project import Project
from linewhy.core.query import LogScope
from linewhy.core.store.log_files import EXTENSION, PREFIX
from linewhy.formats.roo_logger import read_log, to_activity
from linewhy.formats.salvage import identity

# roo-logger 0.2.0 searches a folder and two levels below it.
SEARCH_DEPTH = 3
_IMPORT_DEPTH = 30
_SKIPPED = (".git", "node_modules")
_HEAD_BYTES = 4096
_SOURCE = "roo-logger logs"


def list_files(folder: str, prefix: str, extension: str, depth: int) -> Iterator[os.DirEntry[str]]:
    """A folder that does not exist yet has none."""
    try:
        entries = list(os.scandir(folder))
    except FileNotFoundError:
        return
    for entry in entries:
        if entry.is_dir(follow_symlinks=False):
            if depth > 1 and entry.name not in _SKIPPED:
                with contextlib.suppress(PermissionError):
                    yield from list_files(entry.path, prefix, extension, depth - 1)
        elif entry.name.startswith(prefix) and entry.name.endswith(extension) and entry.is_file():
            yield entry


def stamp_of(path: str) -> str | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return f"{status.st_mtime_ns} {status.st_size} {status.st_ino} {status.st_mode}"


def scope_of(
    project: Project, folder: str, prefix: str = PREFIX, extension: str = EXTENSION
) -> tuple[LogScope, list[str]]:
    """Take in what is new in a folder. Returns what a search of it covers, and what is damaged."""

    def covered(path: str) -> bool:
        *between, name = path[len(folder) :].lstrip(os.sep).split(os.sep)
        return len(between) < SEARCH_DEPTH and name.startswith(prefix) and name.endswith(extension)

    log_files = project.store.activities.log_files
    with project.reading():
        known = [file for file in log_files.under(folder) if covered(file.path)]
    stamps = {file.path: file.stamp for file in known}
    paths = {*stamps, *(file.path for file in list_files(folder, prefix, extension, SEARCH_DEPTH))}
    if changed := sorted(path for path in paths if stamp_of(path) != stamps.get(path)):
        finder = FileFinder(project.location)
        for path in changed:
            take_in(project, path, finder)
        with project.reading():
            known = [file for file in log_files.under(folder) if covered(file.path)]
    scope = LogScope([file.id for file in known], Path(folder).is_relative_to(project.root))
    return scope, [file.problem for file in known if file.problem]


def take_in(project: Project, path: str, finder: FileFinder | None = None) -> Imported:
    """Store a file's entries, and note how the file stood. It may be missing."""
    result, stamp, entries = Imported(_SOURCE), stamp_of(path), []
    try:
        entries, problem = read_log(Path(path).read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        problem = None
    except OSError as error:
        problem = f"cannot be read: {error.strerror}"
    result.problems += [f"{path} {problem}"] if problem else []
    ids = [identity(entry) for entry in entries]
    with project.store.db.reading():
        pairs = zip(ids, entries, strict=True)
        stored = project.store.activities.log_files.stored_among(ids)
        new = [entry for key, entry in pairs if key not in stored]
    result.known = len(entries) - len(new)
    finder = finder or FileFinder(project.location)
    activities = (to_activity(entry, path, project.location, finder) for entry in new)
    store_entries(project, activities, path, result)
    summary = project.intake.clean_text("; ".join(result.problems[:3])) or None
    with project.store.db.writing():
        project.store.activities.log_files.note_read(path, stamp, summary, ids)
    return result


def import_path(project: Project, path: Path, progress: Progress) -> Imported | None:
    real = os.path.realpath(path)
    listed = list_files(real, "", EXTENSION, _IMPORT_DEPTH)
    candidates = sorted(entry.path for entry in listed) if path.is_dir() else [real]
    sizes = {file: os.path.getsize(file) for file in candidates if _is_log(file)}
    if not sizes:
        return None
    result, finder = Imported(_SOURCE), FileFinder(project.location)
    done, total = 0, sum(sizes.values())
    for file, size in sizes.items():
        progress(done, total)
        part = take_in(project, file, finder)
        result.added += part.added
        result.known += part.known
        result.problems += part.problems
        done += size
    progress(total, total)
    return result


def _is_log(path: str) -> bool:
    """By its name or else, since its readers could be given another prefix, by its content."""
    if os.path.basename(path).startswith(PREFIX):
        return True
    try:
        with open(path, "rb") as file:
            head = file.read(_HEAD_BYTES)
            if not (head.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"[") and b'"summary"' in head):
                return False
            entries = read_log(head + file.read()).entries
    except OSError:
        return False
    return any("timestamp" in entry and "summary" in entry for entry in entries)
