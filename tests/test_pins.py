"""No change steers a search unnoticed."""

import json

import pytest
from pins import NAMES, STORED, run_hash


@pytest.mark.parametrize("name", NAMES)
def test_a_seeded_run_evaluates_the_same_strings(name):
    assert run_hash(name) == json.loads(STORED.read_text())[name]
