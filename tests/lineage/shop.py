"""A small shop's code, and short ways to act on it and to ask about it."""

import difflib

import pytest

from linewhy import Activity, Edit

PAY = """\
def charge(order, gateway):
    total = sum(item.price for item in order.items)
    receipt = gateway.charge(order.card, total, timeout=5)
    log.info("charged %s", receipt.id)
    return receipt
"""
REFUND = """\
def refund(order, gateway):
    if order.refunded:
        raise AlreadyRefunded(order.id)
    gateway.refund(order.receipt, reason="customer")
    order.refunded = True
"""
TOP_UP = """\
def top_up(order, gateway, total):
    receipt = gateway.charge(order.card, total, timeout=5)
    wallet.credit(receipt)
"""
SETTINGS = "HOST = 'localhost'\nPORT = 8080\nTIMEOUT = 5\nRETRIES = 3\nDEBUG = False\n"
TEST = """\
def test_{0}(client):
    response = client.get('/{0}')
    assert response.status_code == 200
    assert response.json()
"""
USERS, ORDERS, HOME = map(TEST.format, ("users", "orders", "home"))
SERVICES = "services:\n" + "".join(
    f"  {name}:\n    image: shop/{name}\n    restart: always\n    replicas: 1\n"
    for name in ("web", "api", "db")
)
GAP = "\n\n"
by_anyone = pytest.mark.parametrize("who", [None, "F"])


def owners(scene, path="a.py"):
    """A letter for each line that is not blank: `_` for nobody, lower case for `modified`."""
    rows = zip(scene.letters(path), scene.read(path).splitlines(), strict=True)
    return "".join(letter for letter, line in rows if line.strip()).replace(" ", "_")


def committed(scene, text, path="a.py"):
    scene.put(None, {path: text})
    scene.commit()


def patch(scene, name, after, path="a.py"):
    """An edit that is known only as a patch."""
    rows = difflib.unified_diff(scene.read(path).splitlines(True), after.splitlines(True))
    edits = [Edit(path, patch="".join(rows))]
    scene.put(None, {path: after})
    scene.project.record(Activity(summary=name, type="code_generation", edits=edits))


def history(scene, path, line):
    return [(e.activity.summary, e.action) for e in scene.project.why(path, line).history]
