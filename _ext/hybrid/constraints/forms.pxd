cimport cython

from bism._ext.core.vector cimport Vector
from bism._ext.engine.trial cimport Trial
from bism._ext.hybrid.constraints.rows cimport Rows
from bism._ext.hybrid.constraints.sweep cimport Sweep

cdef enum Form:
    UNKNOWN, LINEAR, COUNT, DISTINCT, TABLE, CLASHES

cdef enum Verdict:
    AGREES, AMENDED, REOPENED, UNEXPLAINED


@cython.final
cdef class Forms:
    cdef Rows rows
    cdef list samples  # probes with their margins
    cdef Vector forms, noises  # by constraint; a margin within its noise of 0 proves nothing
    cdef list supports  # by constraint: the variables that it is known to read
    cdef Vector has_rows, ever_broken, marks, blamed
    cdef Vector slots, slopes

    cdef bint fit(self, Py_ssize_t constraint, Sweep sweep) except -1
    cdef bint widen(self, Py_ssize_t constraint, Vector slots) except -1
    cdef int adopt(self, Py_ssize_t constraint, Form form) except -1
    cdef bint fit_linear(self, Py_ssize_t constraint, Sweep sweep, bint rooted) except -1
    cdef bint fit_count(self, Py_ssize_t constraint, Vector support) except -1
    cdef bint fit_distinct(self, Py_ssize_t constraint, Vector support) except -1
    cdef bint fit_table(self, Py_ssize_t constraint) except -1
    cdef int forbid(self, Py_ssize_t constraint, Trial sample) except -1
    cdef int audit(self, Trial sample) except -1
