"""A folder of redacted entries that wait for the store. Whoever opens it next takes them in.

Hooks import this module, so it keeps to the lightest parts of the standard library.
"""

import json
import os
import time

from linewhy.core.location import Location


def folder(location: Location) -> str:
    return os.path.join(location.store_dir, "spool")


def put(location: Location, kind: str, data: object) -> None:
    """Leave an entry, whole or not at all. `data` is JSON, and already redacted."""
    location.create_store_dir()
    os.makedirs(folder(location), mode=0o700, exist_ok=True)
    name = os.path.join(folder(location), f"{time.time_ns():020}-{os.urandom(6).hex()}")
    with open(os.open(name + ".part", os.O_WRONLY | os.O_CREAT, 0o600), "w") as file:
        file.write(json.dumps({"kind": kind, "data": data}))
    os.replace(name + ".part", name + ".json")


def waiting(location: Location) -> list[str]:
    """The entries' files, oldest first."""
    try:
        names = os.listdir(folder(location))
    except OSError:
        return []
    return [os.path.join(folder(location), n) for n in sorted(names) if n.endswith(".json")]
