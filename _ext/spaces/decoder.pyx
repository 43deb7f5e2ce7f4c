"""From a packed string to the user's point."""

cimport cython
from libc.stdint cimport int64_t, uint8_t

from bism._ext.core.bits cimport get_bit, unpack_row
from bism._ext.spaces.arrays cimport (
    NPY_BOOL, NPY_INT64, _import_array, data_of, new_array, npy_intp,
)

import numpy as np

from bism._ext.spaces.counting import Bits

_import_array()

cdef object ndarray = np.ndarray, BITS = Bits

cpdef enum Form:
    VALUE  # one of `source`
    FLAGS  # an array of bits
    ARRAY  # what `source` makes of an array of indices
    ITEMS  # a list of those of `source` whose bit is 1


@cython.final
cdef class Part:
    """One entry of a point, read from `count` variables. With none, every index is 0."""

    cdef object name, source, shape
    cdef Form form
    cdef npy_intp start, count, size

    def __init__(self, name, Form form, source, start, count, tuple shape):
        self.name, self.form, self.source, self.start, self.count = name, form, source, start, count
        self.size, self.shape = np.prod(shape, dtype=int), shape if len(shape) > 1 else None


@cython.final
cdef class Decoder:
    """`dtype` is that of arrays of bits, or None for `Bits`."""

    def __init__(self, Variables variables not None, list parts not None, bint named, dtype):
        self.variables, self.parts, self.dtype = variables, parts, dtype
        self.template = dict.fromkeys([(<Part?>part).name for part in parts]) if named else None

    cdef object point(self, const word* string):
        if self.template is None:
            return read(self, <Part>self.parts[0], string)
        cdef dict point = self.template.copy()
        for part in self.parts:
            point[(<Part>part).name] = read(self, <Part>part, string)
        return point

    def points(self, const word[:, ::1] strings not None):
        cdef Py_ssize_t row
        if strings.shape[1] != self.variables.n_words:
            raise ValueError(f"strings of {strings.shape[1]} words are not of this space")
        return [self.point(&strings[row, 0]) for row in range(strings.shape[0])]


cdef object read(Decoder decoder, Part part, const word* string):
    cdef Variables variables = decoder.variables
    cdef Py_ssize_t i, first
    if part.form == VALUE:
        i = variables.get(string, part.start) if part.count else 0
        return (<tuple>part.source)[i] if type(part.source) is tuple else part.source[i]
    first = variables.offset(part.start)
    if part.form == ITEMS:
        return [(<tuple>part.source)[i] for i in range(part.count) if get_bit(string, first + i)]
    if part.form == ARRAY:
        array = new_array(ndarray, 1, &part.size, NPY_INT64)
        indices = <int64_t*>data_of(array)
        for i in range(part.size):
            indices[i] = variables.get(string, part.start + i) if part.count else 0
        array = part.source(array)
    else:
        array = new_array(BITS if decoder.dtype is None else ndarray, 1, &part.size, NPY_BOOL)
        if first % 64 == 0:
            unpack_row(string + first // 64, part.size, <uint8_t*>data_of(array))
        else:
            for i in range(part.size):
                data_of(array)[i] = get_bit(string, first + i)
        if decoder.dtype is not None:
            array = array.astype(decoder.dtype, copy=False)
    return array if part.shape is None else array.reshape(part.shape)
