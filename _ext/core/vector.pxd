cimport cython

from bism._ext.core.bits cimport word


@cython.final
@cython.no_gc
cdef class Vector:
    # Three views of one block. A vector uses the one that its maker below names.
    cdef int* ints
    cdef double* reals
    cdef word* words
    cdef Py_ssize_t size, capacity, item_size

    cdef int reserve(self, Py_ssize_t capacity) except -1
    cdef int resize(self, Py_ssize_t size) except -1
    cdef void zero(self) noexcept
    cdef Vector copy(self)

    cdef inline int push(self, int item) except -1:
        if self.size == self.capacity:
            self.reserve(self.size + 1)
        self.ints[self.size] = item
        self.size += 1
        return 0

    cdef inline int push_real(self, double item) except -1:
        if self.size == self.capacity:
            self.reserve(self.size + 1)
        self.reals[self.size] = item
        self.size += 1
        return 0

    cdef inline int pop_at(self, Py_ssize_t index) noexcept:
        """Removes an int in constant time: the last one takes its place."""
        cdef int item = self.ints[index]
        self.size -= 1
        self.ints[index] = self.ints[self.size]
        return item

    cdef inline bint holds(self, int item) noexcept:
        cdef Py_ssize_t i
        for i in range(self.size):
            if self.ints[i] == item:
                return True
        return False


cdef Vector int_vector(Py_ssize_t size=*)
cdef Vector real_vector(Py_ssize_t size=*)
cdef Vector word_vector(Py_ssize_t size=*)
cdef Vector counting(Py_ssize_t size)
