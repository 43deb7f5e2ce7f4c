"""A queue of trials. Each string passes through three, where a deque's method calls would show."""

cimport cython
from cpython.mem cimport PyMem_Free, PyMem_Malloc
from cpython.ref cimport Py_INCREF, Py_XDECREF

cdef enum:
    FIRST_LENGTH = 16


@cython.final
@cython.no_gc
cdef class Queue:
    def __init__(self, trials=()):
        for trial in trials:
            self.append(trial)

    def __dealloc__(self):
        cdef Py_ssize_t i
        for i in range(self.size):
            Py_XDECREF(self.at(i))
        PyMem_Free(self.ring)

    def __reduce__(self):
        return Queue, (list(self),)

    def __iter__(self):
        cdef Py_ssize_t i
        return iter([<object>self.at(i) for i in range(self.size)])

    cdef int grow(self) except -1:
        cdef Py_ssize_t i, length = max(FIRST_LENGTH, 2 * (self.mask + 1))
        cdef PyObject** ring = <PyObject**>PyMem_Malloc(length * sizeof(PyObject*))
        if ring == NULL:
            raise MemoryError
        for i in range(self.size):
            ring[i] = self.at(i)
        PyMem_Free(self.ring)
        self.ring, self.mask, self.head = ring, length - 1, 0
        return 0

    cdef int append(self, Trial trial) except -1:
        if self.size >= self.mask:
            self.grow()
        Py_INCREF(trial)
        self.ring[(self.head + self.size) & self.mask] = <PyObject*>trial
        self.size += 1
        return 0

    cdef int prepend(self, Trial trial) except -1:
        if self.size >= self.mask:
            self.grow()
        Py_INCREF(trial)
        self.head = (self.head - 1) & self.mask
        self.ring[self.head] = <PyObject*>trial
        self.size += 1
        return 0

    cdef Trial pop(self):
        return self.pop_at(0)

    cdef Py_ssize_t find(self, Py_ssize_t serial) noexcept:
        """The trial's index, or -1."""
        cdef Py_ssize_t i
        for i in range(self.size):
            if (<Trial>self.at(i)).serial == serial:
                return i
        return -1

    cdef Trial pop_at(self, Py_ssize_t index):
        cdef Trial trial = <Trial>self.at(index)
        Py_XDECREF(self.at(index))
        while index:
            self.ring[(self.head + index) & self.mask] = self.at(index - 1)
            index -= 1
        self.head = (self.head + 1) & self.mask
        self.size -= 1
        return trial
