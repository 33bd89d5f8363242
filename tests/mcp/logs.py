"""roo-logger files, as its versions write them."""

import json

DAY = "roo-activity-2025-04-10.json"


def old_entry(number, summary=None, **fields):
    return {
        "id": f"{number:08x}-0000-4000-8000-000000000000",
        "timestamp": f"2025-04-10T07:{number // 60:02}:{number % 60:02}.500Z",
        "type": "file_operation",
        "level": "info",
        "summary": summary or f"Step {number}",
        "intention": "the user asked",
        "context": "an old session",
        **fields,
    }


def dumped(entries, indent=2):
    return json.dumps(entries, ensure_ascii=False, indent=indent)
