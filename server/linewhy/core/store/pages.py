"""Reading rows straight from the pages of a database file that SQLite will not read.

SQLite reaches a row only through the header, the schema and a tree's inner pages, so one bad page
can hide a whole table. Leaf pages stand alone. See https://www.sqlite.org/fileformat2.html.
"""

import struct
from collections.abc import Iterator
from mmap import mmap
from typing import Any

_DEFAULT_PAGE_SIZE = 4096
_TABLE_LEAF, _INDEX_LEAF = 13, 10
_INTEGER_BYTES = {1: 1, 2: 2, 3: 3, 4: 4, 5: 6, 6: 8}
_CONSTANTS = {0: None, 8: 0, 9: 1}


class Pages:
    def __init__(self, database: bytes | mmap, wal: bytes) -> None:
        self._database = database
        size = int.from_bytes(database[16:18])
        has_header = database[:16] == b"SQLite format 3\0" and size >= 512 and size.bit_count() == 1
        self._size = size if has_header else _DEFAULT_PAGE_SIZE
        self._newer = _committed_pages(wal, self._size)

    def rows(self) -> Iterator[tuple[int | None, list[Any]]]:
        """Each row that can be read, of any table or index, with its row id if it has one."""
        for number in sorted({*range(2, len(self._database) // self._size + 2), *self._newer}):
            page = self._page(number)
            if len(page) < self._size or page[0] not in (_TABLE_LEAF, _INDEX_LEAF):
                continue
            for cell in range(min(int.from_bytes(page[3:5]), self._size // 4)):
                try:
                    yield self._row(page, int.from_bytes(page[8 + 2 * cell : 10 + 2 * cell]))
                except (ValueError, IndexError, struct.error):
                    continue

    def _page(self, number: int) -> bytes:
        start = (number - 1) * self._size
        return self._newer.get(number) or self._database[start : start + self._size]

    def _row(self, page: bytes, at: int) -> tuple[int | None, list[Any]]:
        length, at = _varint(page, at)
        if page[0] == _INDEX_LEAF:
            return None, _values(page[at : at + length])
        row_id, at = _varint(page, at)
        if length <= self._size - 35:
            return row_id, _values(page[at : at + length])
        if length > len(self._database) + len(self._newer) * self._size:
            raise ValueError("longer than the file")
        least = (self._size - 12) * 32 // 255 - 23
        here = least + (length - least) % (self._size - 4)
        here = here if here <= self._size - 35 else least
        data, link = bytearray(page[at : at + here]), page[at + here : at + here + 4]
        while len(data) < length:
            overflow = self._page(int.from_bytes(link))
            if len(overflow) < self._size:
                raise ValueError("an overflow page is missing")
            data += overflow[4:]
            link = overflow[:4]
        return row_id, _values(bytes(data[:length]))


def _committed_pages(wal: bytes, size: int) -> dict[int, bytes]:
    committed: dict[int, bytes] = {}
    pending: dict[int, bytes] = {}
    for at in range(32, len(wal) - size - 23, size + 24):
        # Frames with another salt are left from before the WAL was last started again.
        if wal[at + 8 : at + 16] != wal[16:24]:
            break
        pending[int.from_bytes(wal[at : at + 4])] = wal[at + 24 : at + 24 + size]
        if any(wal[at + 4 : at + 8]):
            committed |= pending
            pending = {}
    return committed


def _varint(data: bytes, at: int) -> tuple[int, int]:
    value = 0
    for end in range(at, at + 8):
        value = value << 7 | data[end] & 0x7F
        if data[end] < 0x80:
            return value, end + 1
    raise ValueError("no length or row id of ours is this large")


def _values(data: bytes) -> list[Any]:
    header_end, at = _varint(data, 0)
    values: list[Any] = []
    body = header_end
    while at < header_end:
        kind, at = _varint(data, at)
        size = max(0, (kind - 12) // 2) or _INTEGER_BYTES.get(kind, 8 if kind == 7 else 0)
        raw = data[body : body + size]
        body += size
        if kind >= 12:
            values.append(raw.decode() if kind % 2 else raw)
        elif kind == 7:
            values.append(struct.unpack(">d", raw)[0])
        else:
            values.append(int.from_bytes(raw, signed=True) if size else _CONSTANTS.get(kind))
    if body != len(data):
        raise ValueError("the values do not fill the row")
    return values
