cimport cython

from bism._ext.engine.trial cimport Trial


@cython.final
cdef class Queue:
    cdef list slots
    cdef Py_ssize_t head, size

    cdef int append(self, Trial trial) except -1
    cdef int prepend(self, Trial trial) except -1
    cdef Trial pop(self)
    cdef int remove(self, Trial trial) except -1

    cdef inline Trial first(self):
        return <Trial>self.slots[self.head]
