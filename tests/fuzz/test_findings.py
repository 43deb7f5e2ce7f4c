import itertools
import random

import pytest
from fuzz.readers import FINDINGS, READERS, check, fuzz


@pytest.mark.parametrize("path", sorted(FINDINGS.iterdir()), ids=lambda path: path.name)
def test_a_finding_stays_fixed(path):
    loads = check(path.suffix[1:], path)
    assert loads == path.name.startswith("loads-")


@pytest.mark.parametrize("reader", READERS)
def test_mutated_files_load_or_are_refused(reader, tmp_path):
    attempts = itertools.islice(fuzz(reader, tmp_path / f"input.{reader}", random.Random(0)), 200)
    assert {outcome for _, outcome in attempts} == {True, False}
