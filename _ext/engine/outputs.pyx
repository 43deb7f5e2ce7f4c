"""From whatever a user's function returns to a trial's outputs, or to a clear error.

An answer is a vector of the objectives and then the costly constraints, as the user gave them.
An empty one is a failed evaluation.
"""

cimport cython
from cpython.buffer cimport PyBUF_RECORDS_RO, PyBuffer_Release, PyObject_GetBuffer
from libc.math cimport INFINITY, NAN, isnan
from libc.string cimport memcpy

from bism._ext.core.vector cimport real_vector

import sys
from collections.abc import Sequence

import numpy as np

from bism._ext.spaces.counting import Bit, Bits
from bism.constrained import Constrained

cdef enum:
    MOST_OBJECTIVES = 255  # as many as moocore ranks
    MOST_CONSTRAINTS = 8  # more are kept as one: minus their total violation

cdef tuple NUMBERS = (float, int, np.integer, np.floating)
cdef tuple COUNTED = (bool, Bit, Bits)  # truth values that no sum can have become by mistake
cdef object ndarray = np.ndarray
cdef object FLOAT = np.dtype(np.float64)


@cython.final
cdef class Outputs:
    """`signs` holds 1 or -1 for each objective, or one for all."""

    def __init__(self, list signs, bint several):
        self.signs, self.scratch, self.several = real_vector(), real_vector(), several
        for sign in signs:
            self.signs.push_real(sign)
        self.n_objectives = len(signs) if len(signs) > 1 or not several else 0
        self.n_cheap = self.n_costly = -1

    cdef Vector read(self, object value):
        cdef Vector answer, constraints = None
        cdef Py_ssize_t i
        if isinstance(value, tuple) and isinstance(value, Constrained):
            constraints = numbers(value[1], "Constrained.constraints")
            value = value[0]
        answer = numbers(value, "the function")
        if answer.size == 1 and isnan(answer.reals[0]):
            return real_vector()
        self.expect_objectives(answer.size, "the function returned")
        if constraints is not None:
            self.expect_costly(constraints.size)
            for i in range(constraints.size):
                answer.push_real(constraints.reals[i])
        return answer

    cdef list read_many(self, object values, Py_ssize_t count):
        """One answer for each of `count` strings."""
        cdef Py_ssize_t row
        if type(values) is ndarray and count == 1 and values.shape[:1] == (1,):
            return [self.read(values[0])]
        if is_sequence(values) and len(values) == count:
            return [self.read(value) for value in values]
        if isinstance(values, Constrained):
            objectives = table(values[0], count, "the function")
            constraints = table(values[1], count, "Constrained.constraints")
            if count:
                self.expect_costly(constraints.shape[1])
            whole = np.concatenate((objectives, constraints), axis=1)
        else:
            whole = objectives = table(values, count, "the function")
        if not count or (self.several and objectives.shape[1] == 1 and np.isnan(objectives).all()):
            return [real_vector() for _ in range(count)]
        self.expect_objectives(objectives.shape[1], "the function returned")
        cdef const double[:, ::1] rows = np.ascontiguousarray(whole)
        return [vector_of(&rows[row, 0], rows.shape[1]) for row in range(count)]

    cdef int expect_objectives(self, Py_ssize_t count, str source) except -1:
        if count == self.n_objectives and (count > 1 or not self.several):
            return 0
        if not self.several:
            raise ValueError(
                f"{source} {count} values for one string, but bism takes one objective; "
                "use mohboa for several"
            )
        if count < 2:
            raise ValueError(
                f"{source} {'a scalar' if count else 'no value'} for one string, but mohboa "
                "needs one value per objective, and at least two; use bism for one objective"
            )
        if self.n_objectives:
            raise ValueError(
                f"{source} {count} values, but the number of objectives is {self.n_objectives}, "
                "from the directions, the target or earlier values; it may not vary"
            )
        if count > MOST_OBJECTIVES:
            raise ValueError(f"{source} {count} values; the limit is {MOST_OBJECTIVES} objectives")
        self.n_objectives = count
        return 0

    cdef int expect_costly(self, Py_ssize_t count) except -1:
        self.n_costly = same_count(self.n_costly, count, "Constrained.constraints held")
        return 0

    cdef int fill(self, Trial trial, const double* answer, Py_ssize_t size) except -1:
        """Puts an answer behind the trial's cheap constraints."""
        cdef Py_ssize_t i, first = trial.n_cheap, count = self.n_objectives
        self.scratch.reserve(first + size)
        cdef double* row = self.scratch.reals
        memcpy(row, trial.outputs, 8 * first)
        for i in range(size):
            if isnan(answer[i]):
                size = 0
                break
            row[first + i] = answer[i] * self.sign(i) if i < count else answer[i]
        if not size:
            return trial.set_outputs(row, first, 0, first)
        size = first + count + fold(row + first + count, size - count)
        return trial.set_outputs(row, first, count, size)

    cdef int fill_cheap(self, Trial trial, const double* values, Py_ssize_t size) except -1:
        """A constraint that is NaN is violated."""
        cdef Py_ssize_t i
        self.n_cheap = same_count(self.n_cheap, size, "constraints returned")
        self.scratch.reserve(size)
        for i in range(size):
            self.scratch.reals[i] = -INFINITY if isnan(values[i]) else values[i]
        size = fold(self.scratch.reals, size)
        return trial.set_outputs(self.scratch.reals, size, 0, size)

    cdef double sign(self, Py_ssize_t objective) noexcept:
        return self.signs.reals[objective if self.signs.size > 1 else 0]


def plain(value):
    """What the function returned for one string, as floats that `read` takes in the same way."""
    if is_number(value):
        return float(value)
    if isinstance(value, Constrained):
        constraints = listed(numbers(value[1], "Constrained.constraints"))
        return Constrained(listed(numbers(value[0], "the function")), constraints)
    return listed(numbers(value, "the function"))


cdef list listed(Vector vector):
    cdef Py_ssize_t i
    return [vector.reals[i] for i in range(vector.size)]


cdef Py_ssize_t same_count(Py_ssize_t earlier, Py_ssize_t count, str source) except -1:
    if earlier >= 0 and count != earlier:
        raise ValueError(f"{source} {count} values, but {earlier} before; the number may not vary")
    return count


cdef Py_ssize_t fold(double* constraints, Py_ssize_t size) noexcept:
    cdef double total = 0
    cdef Py_ssize_t i
    if size <= MOST_CONSTRAINTS:
        return size
    for i in range(size):
        total += min(0, constraints[i])
    constraints[0] = total
    return 1


cdef Vector vector_of(const double* values, Py_ssize_t size):
    cdef Vector vector = real_vector(size)
    memcpy(vector.reals, values, 8 * size)
    return vector


cdef Vector numbers(object value, str source):
    """A number or a flat sequence of them."""
    cdef Vector vector = real_vector()
    cdef Py_buffer view
    if isinstance(value, float):
        vector.push_real(value)
        return vector
    for item in value if isinstance(value, (tuple, list)) else (value,):
        if not is_number(item):
            flat = floats(value, source).ravel()
            PyObject_GetBuffer(flat, &view, PyBUF_RECORDS_RO)
            try:
                return vector_of(<double*>view.buf, view.len // 8)
            finally:
                PyBuffer_Release(&view)
        vector.push_real(item)
    return vector


cdef bint is_sequence(object values) except -1:
    """Of Python objects, each of which may be anything that the function returns."""
    if isinstance(values, (list, tuple)):
        return not isinstance(values, Constrained)
    return getattr(values, "dtype", FLOAT) == object and values.ndim == 1


cdef object table(object values, Py_ssize_t count, str source):
    """An array with one row for each string."""
    array = floats(values, source)
    if array.ndim == 2 and len(array) == count:
        return array
    if array.ndim < 2 and (count == 1 or array.shape == (count,)):
        return array.reshape(count, -1 if count == 1 else 1)
    hint = "; np.column_stack makes rows of columns" if array.shape[1:] == (count,) else ""
    raise ValueError(
        f"the values from {source} must have one entry or row for each of the {count} strings, "
        f"but have shape {array.shape}{hint}"
    )


cdef object floats(object values, str source):
    """An array in which a missing value is NaN. Each item is read alone, to see what it is."""
    if type(values) is ndarray and values.dtype is FLOAT and values.flags.c_contiguous:
        return values
    if isinstance(values, ndarray) and hasattr(values, "filled"):  # a masked array
        return np.where(values.mask, NAN, floats(np.asarray(values), source))
    if isinstance(values, Sequence) and not isinstance(values, (str, bytes)):
        return stacked(values, source)
    array = np.asarray(values)
    kind = array.dtype.kind
    if kind == "O" and array.ndim:
        items = stacked(array.ravel(), source)
        return items.reshape(array.shape + items.shape[1:])
    if kind == "b":
        check_bools(values, source)
    elif kind == "O" and values is getattr(sys.modules.get("pandas"), "NA", NAN):
        return np.array(NAN)
    elif kind not in "iuf" and not (kind == "O" and hasattr(array.item(), "__float__")):
        raise TypeError(f"the values from {source} must be real numbers, not {values!r:.80}")
    return array.astype(FLOAT, order="C", copy=False)


cdef object stacked(object items, str source):
    rows = [item if is_number(item) else floats(item, source) for item in items]
    try:
        return np.array(rows, FLOAT)
    except ValueError as error:
        raise ValueError(f"the values from {source} are rows of varying length") from error


cdef inline bint is_number(object value) except -1:
    return isinstance(value, NUMBERS) and not isinstance(value, bool)


cdef int check_bools(object values, str source) except -1:
    if source != "the function":
        raise TypeError(
            f"{source} must give numbers that are >= 0 when feasible, such as limit - load, "
            "not a bool: False would count as feasible"
        )
    if not isinstance(values, COUNTED):
        raise TypeError(
            "the function returned a numpy bool, as `x @ x` does on plain bool arrays; leave out "
            "dtype=bool and np.asarray(x), or return float(value) if pass or fail is meant"
        )
    return 0
