"""Files are replaced whole, or not at all."""

import os
import subprocess
import sys

import pytest

from bism.files import replace_text, replacing

posix = pytest.mark.skipif(os.name != "posix", reason="needs modes, links and /dev")


def test_a_failure_keeps_the_old_file_and_leaves_nothing_else(tmp_path):
    def fail_halfway():
        with replacing(path) as file:
            file.write(b"new")
            raise KeyboardInterrupt

    replace_text(path := tmp_path / "a.txt", "old")
    with pytest.raises(KeyboardInterrupt):
        fail_halfway()
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])


def test_an_error_names_the_path(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"a\.txt"):
        replace_text(tmp_path / "missing" / "a.txt", "")


@posix
def test_the_mode_and_a_link_are_kept(tmp_path):
    (real := tmp_path / "real").touch(0o600)
    (link := tmp_path / "link").symlink_to(real)
    replace_text(link, "new")
    assert (link.is_symlink(), real.read_text(), real.stat().st_mode & 0o777) == (
        True,
        "new",
        0o600,
    )


@posix
def test_redirected_standard_output_keeps_its_order(tmp_path):
    code = "import bism.files as f; print(1); f.replace_text('/dev/stdout', '2\\n'); print(3)"
    with open(tmp_path / "out", "w") as out:
        subprocess.run([sys.executable, "-c", code], stdout=out, check=True)
    assert (tmp_path / "out").read_text() == "1\n2\n3\n"
