"""A growable array that pickles, so that the classes built on it pickle without further code."""

cimport cython
from cpython.mem cimport PyMem_Free, PyMem_Realloc
from libc.string cimport memcpy, memset


@cython.final
@cython.no_gc
cdef class Vector:
    def __dealloc__(self):
        PyMem_Free(self.ints)

    def __reduce__(self):
        return _restore, (self.item_size, (<char*>self.ints)[:self.size * self.item_size])

    cdef int reserve(self, Py_ssize_t capacity) except -1:
        if capacity <= self.capacity:
            return 0
        capacity = max(capacity, 2 * self.capacity)
        cdef void* block = PyMem_Realloc(self.ints, capacity * self.item_size)
        if block == NULL:
            raise MemoryError
        self.ints, self.reals, self.words = <int*>block, <double*>block, <word*>block
        self.capacity = capacity
        return 0

    cdef int resize(self, Py_ssize_t size) except -1:
        """New items are zero."""
        self.reserve(size)
        if size > self.size:
            memset(
                <char*>self.ints + self.size * self.item_size,
                0,
                (size - self.size) * self.item_size,
            )
        self.size = size
        return 0

    cdef void zero(self) noexcept:
        memset(self.ints, 0, self.size * self.item_size)

    cdef Vector copy(self):
        cdef Vector twin = zeros(self.item_size, self.size)
        memcpy(twin.ints, self.ints, self.size * self.item_size)
        return twin


cdef Vector zeros(Py_ssize_t item_size, Py_ssize_t size):
    cdef Vector vector = Vector.__new__(Vector)
    vector.item_size = item_size
    vector.reserve(max(size, 4))
    vector.resize(size)
    return vector


cdef Vector int_vector(Py_ssize_t size=0):
    return zeros(sizeof(int), size)


cdef Vector real_vector(Py_ssize_t size=0):
    return zeros(sizeof(double), size)


cdef Vector word_vector(Py_ssize_t size=0):
    return zeros(sizeof(word), size)


cdef Vector counting(Py_ssize_t size):
    """The ints 0 to size - 1."""
    cdef Vector vector = int_vector(size)
    cdef Py_ssize_t i
    for i in range(size):
        vector.ints[i] = i
    return vector


def _restore(Py_ssize_t item_size, bytes content):
    cdef Vector vector = zeros(item_size, len(content) // item_size)
    memcpy(vector.ints, <char*>content, vector.size * item_size)
    return vector
