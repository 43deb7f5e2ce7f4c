"""Bits that count as 0 and 1 in arithmetic, and still select as masks.

The data are numpy's bools, so whatever reads them as a mask sees one. numpy's hooks turn them
into integers on the way into arithmetic, and mark each bool that comes out as bits again.
"""

cimport cython
from cpython.number cimport PyNumber_AsSsize_t
from cpython.object cimport PyObject_RichCompare
from libc.stdint cimport int64_t

from bism._ext.spaces.arrays cimport (
    NPY_FLOAT, NPY_INT64, PyArray_Check, PyArray_DIM, PyArray_NDIM, PyArray_STRIDE, PyArray_TYPE,
    PyArrayObject, _import_array, data_of, is_bool_array, new_array, npy_intp, view_as,
)

import operator

import numpy as np

_import_array()

cdef object ndarray = np.ndarray, BOOL = np.bool_, INTEGER = np.dtype(np.int64)
cdef object get_item = ndarray.__getitem__, set_item = ndarray.__setitem__
cdef object call_function = ndarray.__array_function__, astype = ndarray.astype
cdef object add_up = np.add.reduce, NUMBER = np.number
cdef dict OPERATORS = {np.add: operator.add, np.subtract: operator.sub, np.multiply: operator.mul}

# On bools alone, these give what they would on 0 and 1. Every other ufunc gets integers.
cdef frozenset LOGICAL = frozenset([getattr(np, name) for name in """
    invert bitwise_and bitwise_or bitwise_xor logical_not logical_and logical_or logical_xor
    equal not_equal less less_equal greater greater_equal
    maximum minimum fmax fmin multiply absolute
""".split()])
# These compute in their arguments' own type, or refuse bools.
cdef frozenset COUNTING = frozenset("""
    dot vdot inner tensordot einsum cross multi_dot matrix_power matmul vecdot
    diff ediff1d gradient convolve correlate trapz trapezoid ptp unwrap linspace
    percentile quantile nanpercentile nanquantile histogram histogram2d histogram_bin_edges
    polyval polyadd polysub polymul round around det inv solve eig eigh eigvals eigvalsh svd
    matrix_rank pinv lstsq
""".split())
# These hand their argument on to a function of the user's.
cdef frozenset CALLING_BACK = frozenset(["apply_along_axis", "apply_over_axes", "piecewise"])


@cython.final
cdef class Bit:
    """One element of `Bits`: 0 or 1 in arithmetic and as an index, and a bool otherwise.

    It is no subclass of int, since numpy would then read a list of them as positions instead of
    a mask, and none of numpy's bool, since that cannot be an index.
    """

    def __init__(self):
        raise TypeError("a Bit comes from indexing Bits")

    @property
    def __class__(self):
        return BOOL  # so that libraries which ask `isinstance` take it for a flag

    def __getattr__(self, name):
        return getattr(self.flag, name)

    def __reduce__(self):
        return "_ONE" if self.number else "_ZERO"

    def __deepcopy__(self, memo):
        return self

    def __repr__(self):
        return str(self.flag)

    def __format__(self, spec):
        return format(bool(self.number), spec)

    def __hash__(self):
        return self.number

    def __bool__(self):
        return self is TRUE

    def __index__(self):
        return self.number

    def __int__(self):
        return self.number

    def __float__(self):
        return float(self.number)

    def __round__(self, digits=None):
        return self.number

    def __richcmp__(self, other, int operation):
        return marked(PyObject_RichCompare(self.flag, flag_of(other), operation))

    def __invert__(self):
        return FALSE if self is TRUE else TRUE

    def __neg__(self):
        return -self.number

    def __pos__(self):
        return self.number

    def __abs__(self):
        return self.number

    def __and__(self, other):
        return marked(self.flag & flag_of(other))

    def __or__(self, other):
        return marked(self.flag | flag_of(other))

    def __xor__(self, other):
        return marked(self.flag ^ flag_of(other))

    def __rand__(self, other):
        return self & other

    def __ror__(self, other):
        return self | other

    def __rxor__(self, other):
        return self ^ other

    def __mul__(self, other):
        if type(other) is Bit:
            return other if self is TRUE else FALSE
        return self.number * other

    def __rmul__(self, other):
        return other * self.number

    def __add__(self, other):
        return self.number + number_of(other)

    def __radd__(self, other):
        return other + self.number

    def __sub__(self, other):
        return self.number - number_of(other)

    def __rsub__(self, other):
        return other - self.number

    def __truediv__(self, other):
        return self.number / number_of(other)

    def __rtruediv__(self, other):
        return other / self.number

    def __floordiv__(self, other):
        return self.number // number_of(other)

    def __rfloordiv__(self, other):
        return other // self.number

    def __mod__(self, other):
        return self.number % number_of(other)

    def __rmod__(self, other):
        return other % self.number

    def __divmod__(self, other):
        return divmod(self.number, number_of(other))

    def __pow__(self, other, modulus):
        return pow(self.number, number_of(other), modulus)

    def __rpow__(self, other, modulus):
        return pow(other, self.number, modulus)

    def __lshift__(self, other):
        return self.number << number_of(other)

    def __rlshift__(self, other):
        return other << self.number

    def __rshift__(self, other):
        return self.number >> number_of(other)

    def __rrshift__(self, other):
        return other >> self.number

    def __array_ufunc__(self, ufunc, method, *inputs, **keywords):
        if ufunc in OPERATORS and method == "__call__" and not keywords:  # as in `w[i] * x[i]`
            if isinstance(inputs[0], NUMBER):
                return OPERATORS[ufunc](inputs[0], self.number)
        return apply_ufunc(ufunc, method, inputs, keywords)


cdef Bit FALSE = Bit.__new__(Bit), TRUE = Bit.__new__(Bit)
FALSE.number, FALSE.flag, TRUE.number, TRUE.flag = 0, np.False_, 1, np.True_
_ZERO, _ONE = FALSE, TRUE  # what a pickle refers to


class Bits(ndarray):
    """An array of bools that add, subtract and multiply as 0 and 1, and still work as a mask."""

    __slots__ = ()
    __array_priority__ = -1.0  # `weights.dot(x)` is a plain array

    def __array_ufunc__(self, ufunc, method, *inputs, **keywords):
        return apply_ufunc(ufunc, method, inputs, keywords)

    def __array_function__(self, function, types, tuple arguments, dict keywords):
        name = function.__name__
        if name in COUNTING:
            arguments = counted(arguments)
            if keywords:
                keywords = {
                    key: value if key == "out" else counted((value,))[0]
                    for key, value in keywords.items()
                }
        elif name not in CALLING_BACK:
            arguments = tuple([flag_of(argument) for argument in arguments])
        return marked(call_function(self, function, types, arguments, keywords))

    def __getitem__(self, key):
        cdef PyArrayObject* array = <PyArrayObject*>self
        cdef Py_ssize_t i
        if type(key) is int and PyArray_NDIM(array) == 1 and is_bool_array(self):
            i = PyNumber_AsSsize_t(key, IndexError)
            if 0 <= i < PyArray_DIM(array, 0):
                return TRUE if data_of(self)[i * PyArray_STRIDE(array, 0)] else FALSE
        return marked(get_item(self, key))

    def __iter__(self):
        is_row = PyArray_NDIM(<PyArrayObject*>self) == 1 and is_bool_array(self)
        return _each_bit(self) if is_row else ndarray.__iter__(self)

    def __setitem__(self, key, value):
        if is_bool_array(self) and not fits(value):
            raise ValueError(f"bits hold only 0 and 1, not {value!r:.60}; use x.astype(int) first")
        set_item(self, key, flag_of(value))

    # `x @ w` and `x.sum()` are most of what functions do, so they go round numpy's slower hook.
    def __matmul__(self, other):
        left, right = counted((self, other))
        return left @ right

    def sum(self, *arguments, **keywords):
        if arguments or keywords:
            return view_as(self, ndarray).sum(*arguments, **keywords)
        return add_up(view_as(self, ndarray), None)

    def __iadd__(self, other):
        return stored(self, self + other)

    def __isub__(self, other):
        return stored(self, self - other)

    def __imul__(self, other):
        return stored(self, self * other)

    def dot(self, b, /, out=None):
        left, right = counted((self, b))
        return left.dot(right, out)


def _plain_method(name):
    """For a method whose result is bits only if it holds bools."""
    method = getattr(ndarray, name)

    def call(self, *arguments, **keywords):
        return marked(method(view_as(self, ndarray), *arguments, **keywords))

    call.__name__, call.__doc__ = name, method.__doc__
    return call


for _name in "all any argmax argmin argsort astype cumsum max mean min prod std take var".split():
    setattr(Bits, _name, _plain_method(_name))

cdef object BITS = Bits


def _each_bit(row):
    cdef Py_ssize_t i = 0
    while i < PyArray_DIM(<PyArrayObject*>row, 0):
        yield TRUE if data_of(row)[i * PyArray_STRIDE(<PyArrayObject*>row, 0)] else FALSE
        i += 1


cdef object integers(object flags):
    """`astype` takes longer to start than this does on a string of common length."""
    cdef PyArrayObject* array = <PyArrayObject*>flags
    if PyArray_NDIM(array) != 1 or PyArray_STRIDE(array, 0) != 1:
        return astype(flags, INTEGER)
    cdef npy_intp i, size = PyArray_DIM(array, 0)
    numbers = new_array(ndarray, 1, &size, NPY_INT64)
    cdef int64_t* target = <int64_t*>data_of(numbers)
    cdef const char* source = data_of(flags)
    for i in range(size):
        target[i] = source[i] != 0
    return numbers


cdef object apply_ufunc(object ufunc, object method, tuple inputs, dict keywords):
    outputs = keywords.get("out") if keywords else None
    if keywords:
        for name in ("out", "where"):
            if name in keywords:
                keywords[name] = unmarked(keywords[name])
    if method == "at":
        if type(inputs[0]) is BITS and is_bool_array(inputs[0]) and ufunc not in LOGICAL:
            raise TypeError(f"bits cannot hold the result of {ufunc.__name__}; use x.astype(int)")
        inputs = unmarked(inputs)
    elif ufunc in LOGICAL:
        inputs = unmarked(inputs)
    else:
        inputs = counted(inputs)
    result = (ufunc if method == "__call__" else getattr(ufunc, method))(*inputs, **keywords)
    if outputs is not None and len(outputs) == 1:
        return outputs[0]
    return marked(result)


cdef inline bint is_real(object value) except -1:
    """Whether numpy itself would take a bool beside it for a number, with room for sums."""
    if PyArray_Check(value):
        return PyArray_TYPE(<PyArrayObject*>value) >= NPY_FLOAT or value.itemsize >= 4
    return isinstance(value, float)


cdef tuple counted(tuple arguments):
    cdef list numbers = []
    cdef bint beside_real = len(arguments) == 2 and (is_real(arguments[0]) or is_real(arguments[1]))
    for value in arguments:
        if isinstance(value, BITS):
            value = view_as(value, ndarray)
            if not beside_real and is_bool_array(value):
                value = integers(value)
        elif type(value) is list and value and isinstance(value[0], BITS):  # as for multi_dot
            value = [counted((item,))[0] for item in value]
        numbers.append(number_of(value))
    return tuple(numbers)


cdef inline object number_of(object value):
    return (<Bit>value).number if type(value) is Bit else value


cdef inline object flag_of(object value):
    if type(value) is Bit:
        return (<Bit>value).flag
    return view_as(value, ndarray) if PyArray_Check(value) and isinstance(value, BITS) else value


cdef object unmarked(object values):
    if type(values) is tuple:
        return tuple([flag_of(value) for value in <tuple>values])
    return flag_of(values)


cdef object marked(object result):
    kind = type(result)
    if kind is ndarray:
        return view_as(result, BITS) if is_bool_array(result) else result
    if kind is BOOL:
        return TRUE if result else FALSE
    if kind is tuple or kind is list:
        return kind([marked(item) for item in result])
    return result


cdef bint fits(object value) except -1:
    if type(value) is Bit or type(value) is bool or is_bool_array(value):
        return True
    if type(value) is int:
        return value == 0 or value == 1
    value = np.asarray(value)
    return ((value == 0) | (value == 1)).all()


cdef object stored(object array, object result):
    """Ends `x += y`. The name gets the numbers, and the array takes them too if it can."""
    if not is_bool_array(array) or fits(result):
        set_item(array, Ellipsis, result)
    return array if result.dtype == array.dtype else result
