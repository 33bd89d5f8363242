"""Run every `bench_*` module, or those that are named: `python -m tests.benchmarks hover`.

Each has `run(folder)`, and gets an empty folder that is also its home folder.
"""

import os
import sys
import tempfile
from importlib import import_module
from pathlib import Path

from tests.benchmarks import measure

known = sorted(
    file.stem.removeprefix("bench_") for file in Path(__file__).parent.glob("bench_*.py")
)
if unknown := set(sys.argv[1:]) - set(known):
    sys.exit(f"No benchmark is named {', '.join(unknown)}. There are: {', '.join(known)}")
for name in sys.argv[1:] or known:
    print(f"\n{name}")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        os.environ.update(dict.fromkeys(("HOME", "USERPROFILE", "APPDATA"), folder))
        for role in ("AUTHOR", "COMMITTER"):
            os.environ.update({f"GIT_{role}_NAME": "Test", f"GIT_{role}_EMAIL": "test@example.com"})
        import_module(f"tests.benchmarks.bench_{name}").run(Path(folder).resolve())
sys.exit(bool(measure.missed))
