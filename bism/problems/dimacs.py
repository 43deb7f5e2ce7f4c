"""DIMACS CNF, and the MaxSAT Evaluations' WCNF with or without a header."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from bism._ext.problems.instances import Terms
from bism.checks import MAX_BITS
from bism.problem import Problem
from bism.problems.scanning import MAX_TERMS, Header, Numbers, read_body, read_header
from bism.problems.text import Text
from bism.strings import Floats

_COMMENTS = "cC#"


def declared_format(header: Header) -> str | None:
    words = [word.lower() for word in header.words[:2]]
    return words[1] if words in (["p", "cnf"], ["p", "wcnf"]) else None


def _sizes(header: Header) -> tuple[int, int]:
    return (
        header.count(2, "the number of variables", 1, MAX_BITS),
        header.count(3, "the number of clauses", 0, MAX_TERMS),
    )


def _count_zeros(values: Floats) -> int:
    return int(np.count_nonzero(values == 0))


def _closed(body: Numbers) -> Numbers:
    """The last clause needs no 0 of its own."""
    if not body.values[-1:].any():
        return body
    line_ends = body.line_ends + (body.line_ends == len(body.values))
    return replace(body, values=np.append(body.values, 0), line_ends=line_ends)


def _check_clauses(body: Numbers, zeros: NDArray[np.intp], count: int | None) -> None:
    """`zeros` holds the index of the 0 that ends each clause."""
    if count is not None and len(zeros) >= count:
        body.refuse_more(zeros[count - 1] + 1 if count else 0, count, "clauses")
    if len(zeros) > MAX_TERMS:
        raise body.error(zeros[MAX_TERMS], f"more than the limit of {MAX_TERMS:,} clauses")
    if len(body.values) > (zeros[-1] + 1 if len(zeros) else 0):
        raise body.error(len(body.values), "the file ends after a weight, with no clause")
    if count is not None and len(zeros) < count:
        raise body.too_few(len(zeros), count, "clauses")


def _literals(body: Numbers, is_literal: NDArray[np.bool_], n_bits: int) -> NDArray[np.intc]:
    values = body.values.compress(is_literal)
    with np.errstate(invalid="ignore"):
        literals = values.astype(np.intc)
    in_range = -n_bits <= literals.min(initial=0) and literals.max(initial=0) <= n_bits
    if not (in_range and np.array_equal(literals, values)):
        body.refuse(is_literal & np.isinf(body.values), "a clause starts before the last one's 0")
        cause = f"literal {{}} is out of range: variables run from 1 to {n_bits:,}"
        body.refuse(is_literal & (np.abs(body.values) > n_bits), cause)
        body.refuse(is_literal & (np.rint(body.values) != body.values), "literal {} is not whole")
    return literals


def _unweighted(text: Text, weight: float) -> tuple[Terms, int]:
    """With a weight of 1 this counts falsified clauses, and with -1 satisfied ones."""
    expected = "the header 'p cnf VARIABLES CLAUSES'"
    header = read_header(text, expected)
    if declared_format(header) != "cnf" or len(header.words) != 4:
        raise header.unexpected(expected)
    n_bits, count = _sizes(header)
    body = _closed(read_body(text, count, measure=_count_zeros, comments=_COMMENTS, end="%"))
    is_literal = body.values != 0
    zeros = np.flatnonzero(~is_literal)
    literals = _literals(body, is_literal, n_bits)
    _check_clauses(body, zeros, count)
    weights, offset = np.full(count, weight), count if weight < 0 else 0
    return Terms(n_bits, literals, zeros - np.arange(count), weights, offset, False, None), count


def read_cnf(text: Text) -> Problem:
    function, count = _unweighted(text, -1)
    return Problem(function, function.n_bits, "maximize", target=count, name=text.name)


def _closing_zeros(zeros: NDArray[np.intp]) -> NDArray[np.intp]:
    """A 0 right after a closing 0, or first of all, is a weight."""
    starts_run = np.diff(zeros, prepend=-1) > 1
    if starts_run.all():
        return zeros
    run_start = np.maximum.accumulate(np.where(starts_run, zeros, -1))
    closing: NDArray[np.intp] = zeros[(zeros - run_start) & 1 == 0]
    return closing


def _weighted(text: Text, header: Header | None) -> Terms:
    n_bits, count, top = MAX_BITS, None, 0
    if header:
        if declared_format(header) != "wcnf" or len(header.words) not in (4, 5):
            raise header.unexpected("the header 'p wcnf VARIABLES CLAUSES [TOP]'")
        n_bits, count = _sizes(header)
        top = header.count(4, "the top weight", 1, 2**64 - 1) if len(header.words) == 5 else 0
    body = read_body(
        text,
        2 * (MAX_TERMS if count is None else count),
        measure=_count_zeros,
        comments=_COMMENTS,
        words={b"h": math.inf},
        top=top if top > 2**53 else 0,
        end="%" if header else None,
    )
    if body.values[-2:-1].any():  # a lone number after the last 0 is a weight, in a file cut off
        body = _closed(body)
    is_zero = body.values == 0
    zeros = _closing_zeros(np.flatnonzero(is_zero))
    is_weight = np.zeros(len(body.values) + 1, np.bool_)
    is_weight[0] = is_weight[1:][zeros] = True
    if not header and not (closed := is_weight[body.line_ends]).all():
        # With no count to check, a lost 0 would silently turn the next weight into a literal.
        raise body.error(body.line_ends[closed.argmin()] - 1, "the clause lacks its closing 0")
    is_weight = is_weight[:-1]
    weights = body.values.compress(is_weight)
    if weights.min(initial=0) < 0:
        body.refuse(is_weight & (body.values < 0), "weight {} is negative")
    literals = _literals(body, ~(is_weight | is_zero), n_bits)
    _check_clauses(body, zeros, count)
    if not header:
        if not literals.size:
            raise body.error(len(body.values), "the file has no variables")
        n_bits = int(max(-literals.min(), literals.max()))
    hard = weights >= (top if 0 < top <= 2**53 else math.inf)
    weights[hard] = 0
    ends = zeros - np.arange(1, 2 * len(zeros), 2)
    return Terms(n_bits, literals, ends, weights, 0, False, hard if hard.any() else None)


def read_wcnf(text: Text) -> Problem:
    first = read_header(text, "its first clause", consume=False)
    if declared_format(first) == "cnf":
        function, _ = _unweighted(text, 1)
    else:
        function = _weighted(text, read_header(text, "") if first.words[0] in "pP" else None)
    return Problem(function, function.n_bits, "minimize", target=0, name=text.name)
