"""Every Python example in the manual runs, and every link in it leads somewhere."""

import re
import shlex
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


def test_the_worked_job_tunes_its_program():
    page = PAGES["jobs.md"].read_text("utf-8")
    for name, text in re.findall(r'```\w+ title="(.*?)"\n(.*?)```', page, re.DOTALL):
        Path(name).write_text(text, "utf-8")

    def output(command):
        starts = {"python": [sys.executable], "bism": [sys.executable, "-m", "bism"]}
        words = [part for word in shlex.split(command) for part in starts.get(word, [word])]
        return subprocess.run(words, stdout=subprocess.PIPE, text=True, check=True).stdout

    (command,) = re.findall(r"```sh\n(.*?)```", page, re.DOTALL)
    printed = output(command.replace("\\\n", ""))
    best = int(output("python " + re.findall(r"squeeze\.py --.*", printed)[-1]))
    plain = int(output("python squeeze.py --delta=1 --lc=3 --lp=0 --pb=2 --mode=NORMAL"))
    assert str(best) in printed
    assert best < plain / 2


@pytest.mark.parametrize("page", sorted(PAGES))
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!http)([^)#]+)", PAGES[page].read_text("utf-8"))
    assert not [link for link in links if not (PAGES[page].parent / link).exists()]
