cimport cython

from bism._ext.core.vector cimport Vector
from bism._ext.engine.trial cimport Trial
from bism._ext.hybrid.part cimport Part
from bism._ext.hybrid.signs cimport Signs


@cython.final
cdef class Neighbours(Part):
    cdef Signs signs  # None unless there is one objective, with no constraints and no noise
    cdef set under_way  # bits whose conflict a job is resolving

    cdef Vector suspects(self, Py_ssize_t bit, Trial first, Trial second)
