cimport cython

from bism._ext.core.random cimport Random
from bism._ext.core.vector cimport Vector
from bism._ext.engine.trial cimport Trial
from bism._ext.hybrid.constraints.clashes cimport Clashes
from bism._ext.hybrid.constraints.forms cimport Forms
from bism._ext.hybrid.constraints.mender cimport Mender
from bism._ext.hybrid.constraints.sweep cimport Sweep


@cython.final
cdef class Survey:
    cdef Mender mender
    cdef Random random
    cdef Forms forms  # None until the first probe is back
    cdef list waiting  # to be probed, and then kept as samples
    cdef Sweep sweep
    cdef Clashes clashes
    cdef Trial suspect  # a string of the search that the rows misjudged
    cdef Trial last_probe
    cdef Py_ssize_t n_probes, allowance, n_sweeps, fruitless, checked_version
    cdef Py_ssize_t needless, passed_over  # suspects in a row that taught nothing; and since then
    cdef Py_ssize_t n_first_samples
    cdef bint settled, clashes_tried
    cdef bint complete  # when it last settled, every constraint that had failed had a form
    cdef bint fooled  # the rows have allowed a rejected string, and nothing came of that
    cdef set swept  # the samples' fingerprints

    cdef int see(self, Trial trial, bint rejected) except -1
    cdef Trial next_probe(self)
    cdef int take(self, Trial probe) except -1
    cdef int plan(self) except -1
    cdef Trial choose_base(self, Py_ssize_t constraint)
    cdef int end_sweep(self) except -1
    cdef int deepen(self, Py_ssize_t constraint) except -1
    cdef int plan_clashes(self, Vector unknown) except -1
    cdef int audit_all(self) except -1
    cdef int plan_checks(self) except -1
