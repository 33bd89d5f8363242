"""Two things that happen to a file between one recorded edit and the next question."""

from tests.lineage.shop import (
    GAP,
    ORDERS,
    PAY,
    REFUND,
    SERVICES,
    SETTINGS,
    USERS,
    by_anyone,
    committed,
    history,
    owners,
    patch,
)


def test_a_patch_takes_the_lines_that_it_only_indents(scene):
    committed(scene, "def f(x):\n    go(x)\n    return x\n")
    handler = "    except ConnectionError as error:\n        logger.exception('down: %s', error)\n"
    patch(scene, "A", f"def f(x):\n    try:\n        go(x)\n{handler}    return x\n")
    assert owners(scene) == "_A_AA_"


def test_a_patch_after_a_person_ran_prettier(scene):
    text = "const host = 'shop'\nconst port = 8080\nconst timeout = 5\nconst retries = 3\n"
    scene.put("A", {"a.ts": text})
    scene.prettier(None, "a.ts")
    patch(scene, "B", scene.read("a.ts").replace("= 5", "= 30"), "a.ts")
    assert owners(scene, "a.ts") == "AABA"


def test_the_number_of_a_line_that_a_patch_deleted(scene):
    committed(scene, SETTINGS)
    patch(scene, "A", SETTINGS.replace("RETRIES = 3\n", ""))
    assert scene.project.why_file("a.py").entries[0].deleted == [(4, "RETRIES = 3")]


def test_a_discarded_edit_then_a_rename(scene):
    scene.put("A", {"a.py": PAY})
    scene.commit()
    scene.swap("B", "timeout=5", "timeout=60")
    scene.git("checkout", "a.py")
    scene.git("mv", "a.py", "b.py")
    assert owners(scene, "b.py") == "AAAAA"


def test_a_revert_then_a_rename(scene):
    committed(scene, PAY)
    scene.swap("A", "timeout=5", "timeout=30")
    scene.commit()
    scene.swap("B", "timeout=30", "timeout=60")
    scene.commit()
    scene.git("revert", "--no-edit", "HEAD")
    scene.git("mv", "a.py", "b.py")
    assert owners(scene, "b.py") == "__A__"


def test_a_merge_then_a_rename(scene):
    committed(scene, SETTINGS)
    scene.git("checkout", "-qb", "port")
    scene.swap("A", "8080", "80")
    scene.commit()
    scene.git("checkout", "-q", "main")
    scene.swap("B", "False", "True")
    scene.commit()
    scene.git("merge", "port", "-m", "Merge")
    assert owners(scene) == "_A__B"
    scene.git("mv", "a.py", "b.py")
    assert owners(scene, "b.py") == "_A__B"


def test_a_rename_and_ruff_wraps_the_agents_line(scene):
    committed(scene, PAY)
    scene.swap("A", "timeout=5", "timeout=30, idempotency_key=order.id, currency=order.cur")
    scene.git("mv", "a.py", "b.py")
    scene.ruff(None, "b.py")
    assert owners(scene, "b.py") == "__AAA__"


def test_three_branches_add_to_a_changelog(scene):
    log = "# Changes\n\n{}- First release\n".format
    entries = ["- Fix the login redirect\n", "- Add dark mode\n", "- Drop Python 3.8\n"]
    for name, entry in zip("ABC", entries, strict=True):
        scene.put(None, {"c.md": log("")})
        scene.put(name, {"c.md": log(entry)})
    scene.put(None, {"c.md": log("".join(entries))})
    assert owners(scene, "c.md") == "_ABC_"


def test_two_branches_add_a_short_requirement(scene):
    for name, package in ("A", "rich"), ("B", "numpy"):
        scene.put(None, {"r.txt": "flask\nrequests\n"})
        scene.put(name, {"r.txt": f"flask\nrequests\n{package}\n"})
    scene.put(None, {"r.txt": "flask\nrequests\nrich\nnumpy\n"})
    assert owners(scene, "r.txt") == "__AB"


def test_a_merge_and_ruff_wraps_the_merged_line(scene):
    committed(scene, PAY + GAP + REFUND)
    scene.git("checkout", "-qb", "timeout")
    scene.swap("A", "timeout=5", "timeout=30, idempotency_key=order.id, currency=order.cur")
    scene.commit()
    scene.git("checkout", "-q", "main")
    scene.swap("B", "customer", "fraud")
    scene.commit()
    scene.git("merge", "timeout", "-m", "Merge")
    scene.ruff(None)
    assert owners(scene) == "__AAA_____B_"


def test_a_function_of_short_lines_is_moved_and_formatted(scene):
    add = "function add(a, b) {\n  const s = a + b\n  log('sum', s)\n  return s\n}\n"
    load = (
        "export async function load(url) {\n  const response = await fetch(url)\n"
        "  if (!response.ok) throw new Error('failed')\n  return response.json()\n}\n"
    )
    scene.put("A", {"a.ts": add + "\n" + load})
    scene.put(None, {"a.ts": load + "\n" + add})
    scene.prettier(None, "a.ts")
    assert owners(scene, "a.ts") == "A" * 10


@by_anyone
def test_imports_are_sorted_and_one_is_added(scene, who):
    statement = "from shop.models import (\n    {},\n)\n".format
    scene.put("A", {"a.py": statement("User,\n    Order,\n    Cart")})
    scene.put(who, {"a.py": statement("Cart,\n    Invoice,\n    Order,\n    User")})
    assert owners(scene) == f"AA{who or '_'}AAA"


@by_anyone
def test_json_keys_are_sorted(scene, who):
    scene.put("A", {"p.json": '{\n  "zod": "3",\n  "axios": "1",\n  "ky": "2"\n}\n'})
    scene.put(who, {"p.json": '{\n  "axios": "1",\n  "ky": "2",\n  "zod": "3"\n}\n'})
    assert owners(scene, "p.json") == "AAAAA"


@by_anyone
def test_a_sorted_import_has_a_comment(scene, who):
    scene.put("A", {"a.py": "from shop import pay, cart  # noqa: F401\n"})
    scene.ruff(who, "a.py", "check", "--select", "I", "--fix", "-q")
    assert owners(scene) == "A"


def test_a_person_moves_one_of_two_tests_to_a_new_file(scene):
    scene.put("A", {"a.py": USERS + GAP + ORDERS + GAP + PAY})
    scene.put(None, {"a.py": USERS + GAP + PAY, "b.py": ORDERS})
    assert owners(scene, "b.py") == "AAAA"


def test_a_person_moves_a_service_to_a_new_file(scene):
    scene.put("A", {"a.yml": SERVICES})
    cut = SERVICES.index("  db:")
    scene.put(None, {"a.yml": SERVICES[:cut], "b.yml": "services:\n" + SERVICES[cut:]})
    assert owners(scene, "b.yml")[1:] == "AAAA"


def test_history_of_a_line_that_an_agent_changed_as_it_moved_it(scene):
    scene.put("A", {"a.py": PAY + GAP + REFUND})
    scene.put("B", {"a.py": PAY, "b.py": REFUND.replace("customer", "fraud")})
    assert history(scene, "b.py", 4) == [("A", "wrote")]
