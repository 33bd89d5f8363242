"""Writing records: at once, or by way of the spool when the store cannot take them."""

import contextlib
import json
import os
from collections.abc import Sequence

from linewhy.core import spool
from linewhy.core.errors import StoreError
from linewhy.core.failures import log_failure
from linewhy.core.record import Record
from linewhy.core.settling import settle
from linewhy.core.store import Store
from linewhy.core.store.database import LOCK_WAIT_SECONDS

# A writer works out this many steps of others' edits. A longer backlog waits for a reader.
_SHORT_BACKLOG = 16


def write(store: Store, records: Sequence[Record], wait: float = LOCK_WAIT_SECONDS) -> int:
    """Store the records, all or none, and count the new ones."""
    with store.db.writing(wait):
        added = sum(store.records.add(record) for record in records)
    if edits := sum(len(record.edits) for record in records):
        # The records are safe by now, and the next reader takes any step that is missing.
        with contextlib.suppress(StoreError):
            settle(store, most=edits + _SHORT_BACKLOG, wait=0)
    return added


def write_or_spool(store: Store, record: Record, route: str) -> None:
    try:
        write(store, [record], wait=0)
    except StoreError as error:
        spool.put(store.db.location, "record", record.to_spool())
        log_failure(store.db.location, route, f"{error}. The entry waits in the spool")


def drain(store: Store) -> None:
    """Take in what waits in the spool. Two processes may do so at once: ids make it harmless."""
    for path in spool.waiting(store.db.location):
        try:
            with open(path, "rb") as file:
                record = Record.from_spool(json.load(file)["data"])
            write(store, [record], wait=0)
            os.remove(path)
        except (StoreError, OSError):
            return
        except (ValueError, KeyError, TypeError) as error:
            log_failure(store.db.location, "spool", f"cannot read {path}: {error}")
            with contextlib.suppress(OSError):
                os.replace(path, path + ".unreadable")
