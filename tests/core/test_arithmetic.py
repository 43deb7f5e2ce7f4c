"""The fixed arithmetic against the standard library's."""

import math
import re
from pathlib import Path
from statistics import NormalDist

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bism._ext.core import arithmetic


@given(st.floats(5e-324, 1e308) | st.floats(0.5, 2))
def test_logarithms(x):
    assert arithmetic.log(x) == pytest.approx(math.log(x), rel=1e-15, abs=0)
    assert arithmetic.log2(x) == pytest.approx(math.log2(x), rel=1e-15, abs=0)


def test_edges():
    assert [arithmetic.log2(2.0**k) for k in range(-70, 70)] == list(range(-70, 70))
    assert (arithmetic.log(0), arithmetic.log(math.inf)) == (-math.inf, math.inf)
    assert (arithmetic.pow(0, 0), arithmetic.pow(0, 2), arithmetic.pow(1, 9)) == (1, 0, 1)


@given(st.floats(1e-6, 1e6), st.floats(-40, 40))
def test_powers(base, exponent):
    assert arithmetic.pow(base, exponent) == pytest.approx(base**exponent, rel=2e-13, abs=0)


@given(st.floats(-30, 30) | st.floats(-4, 4))
def test_the_normal_distribution(x):
    p = math.erfc(-x / math.sqrt(2)) / 2
    assert arithmetic.normal_density(x) == pytest.approx(NormalDist().pdf(x), rel=1e-13, abs=0)
    assert arithmetic.normal_cdf(x) == pytest.approx(p, rel=1e-6, abs=0)
    assert x > 6 or arithmetic.normal_quantile(p) == pytest.approx(x, abs=5e-4)


def test_no_kernel_uses_a_function_whose_last_bits_depend_on_the_cpu():
    exact = "INFINITY NAN ceil copysign fabs fabsf floor frexp isfinite isinf isnan ldexp llround"
    used = {
        name
        for path in (Path(__file__).parents[2] / "_ext").rglob("*.p??")
        for names in re.findall(r"from libc.math cimport (.*)", path.read_text("utf-8"))
        for name in names.split(", ")
    }
    assert used <= {*exact.split(), "sqrt", "sqrtf", "rint", "round", "trunc"}
