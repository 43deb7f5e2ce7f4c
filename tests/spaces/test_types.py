import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).resolve().parents[2]


def test_a_type_checker_accepts_the_manuals_spaces():
    pytest.importorskip("mypy")
    page = (CHECKOUT / "docs/variables.md").read_text("utf-8")
    Path("example.py").write_text(
        "\n".join(re.findall(r"```python\n(.*?)```", page, re.S)), "utf-8"
    )
    options = ["--strict", "--follow-imports=silent", f"--cache-dir={CHECKOUT / '.mypy_cache'}"]
    checked = subprocess.run(
        [sys.executable, "-m", "mypy", *options, "example.py"],
        env=os.environ | {"MYPYPATH": str(CHECKOUT)},
        capture_output=True,
        text=True,
    )
    assert checked.returncode == 0, checked.stdout
