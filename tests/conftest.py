import signal
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

CHECKOUT = Path(__file__).resolve().parent.parent

# After a plain `pip install .`, the checkout's unbuilt folders would hide the installed package.
if not any(path.suffix in (".so", ".pyd") for path in (CHECKOUT / "bism" / "_ext").iterdir()):
    sys.path[:] = [entry for entry in sys.path if Path(entry).resolve() != CHECKOUT]

# A shell's background jobs ignore Ctrl-C, and so would the children that the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile(
    "quick",
    max_examples=40,
    deadline=None,
    derandomize=True,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("quick")


def pytest_addoption(parser):
    parser.addoption("--data", type=Path, help="a folder of public instances with an index.csv")


@pytest.fixture(autouse=True)
def _outside_the_checkout(tmp_path, monkeypatch):
    """Child processes put their folder on sys.path, and must import what the tests import."""
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def data_dir(request):
    folder = request.config.getoption("--data")
    if folder is None or not (folder := request.config.invocation_params.dir / folder).is_dir():
        pytest.skip("needs --data=DIR")
    return folder
