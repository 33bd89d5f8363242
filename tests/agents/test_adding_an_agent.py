"""The example in docs/agents.md, installed as another package would be."""

import re

from tests.agents.players import hook, reasons
from tests.workspace import REPOSITORY


def test_the_documented_agent_works(shop, tmp_path, monkeypatch):
    page = (REPOSITORY / "docs" / "agents.md").read_text("utf-8")
    (tmp_path / "acme_linewhy.py").write_text(re.search(r"(?s)```python\n(.*?)```", page)[1])
    (package := tmp_path / "acme-1.dist-info").mkdir()
    (package / "METADATA").write_text("Name: acme\nVersion: 1\n")
    (package / "entry_points.txt").write_text("[linewhy.agents]\nacme = acme_linewhy\n")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))

    assert ".acme/hooks.json: hooks added" in shop.cli("init", "acme").stdout
    shop.write("new.py", "FRESH = True\n")
    saved = {"event": "saved", "id": "1", "path": "new.py", "old": None, "new": "FRESH = True\n"}
    for event in {"event": "prompt", "text": "Start afresh"}, saved:
        hook("acme", {"session": "s", **event}, shop.root)

    assert "Acme: set up (hooks); last recorded just now" in shop.cli("doctor").stdout
    assert reasons(shop, "new.py") == ["Start afresh"]
