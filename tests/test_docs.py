"""Every Python example in the manual runs, and every link in it leads somewhere."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).resolve().parent.parent
PAGES = {path.name: path for path in [CHECKOUT / "README.md", *(CHECKOUT / "docs").glob("*.md")]}
EXAMPLES = {
    name: "\n".join(re.findall(r"```python\n(.*?)```", path.read_text("utf-8"), re.DOTALL))
    for name, path in sorted(PAGES.items())
}


@pytest.mark.parametrize("page", [name for name, code in EXAMPLES.items() if code])
def test_examples_run(page):
    Path("example.py").write_text(EXAMPLES[page], "utf-8")
    run = subprocess.run([sys.executable, "example.py"], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr


@pytest.mark.parametrize("page", sorted(PAGES))
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!http)([^)#]+)", PAGES[page].read_text("utf-8"))
    assert not [link for link in links if not (PAGES[page].parent / link).exists()]
