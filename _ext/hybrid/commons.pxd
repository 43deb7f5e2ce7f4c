cimport cython

from bism._ext.core.random cimport Random
from bism._ext.core.variables cimport Variables
from bism._ext.core.vector cimport Vector
from bism._ext.engine.front cimport Front
from bism._ext.engine.trial cimport Trial
from bism._ext.hybrid.changes cimport Changes
from bism._ext.hybrid.constraints.rules cimport Rules
from bism._ext.hybrid.findings cimport Findings
from bism._ext.hybrid.goal cimport Goal
from bism._ext.hybrid.trading.slopes cimport Slopes
from bism._ext.workspace cimport Workspace


@cython.final
cdef class Commons:
    cdef Random random
    cdef Variables variables
    cdef Changes changes
    cdef Py_ssize_t n_bits, n_words
    cdef Py_ssize_t n_changes  # of one variable to another level, from any point
    cdef Py_ssize_t n_objectives  # 0 until a string has values
    cdef double scale  # the strings that one pass over the variables takes: the claims' unit
    cdef bint noisy, costly
    cdef Front front
    cdef Findings findings
    cdef Rules rules
    cdef Slopes slopes
    cdef list seeds  # good strings for the pyramid: climbed ones, `initial` and migrants
    cdef Vector lowest, highest  # of each objective
    cdef Goal first_objective
    cdef list unreported  # model builds; reporting runs Python code, which Ctrl-C can interrupt

    cdef bint see(self, Trial trial) except -1
    cdef int add_seed(self, Trial trial) except -1
    cdef int note_build(self, Workspace workspace, double started) except -1
    cdef Goal even_goal(self)
    cdef Goal draw_goal(self)
    cdef Trial random_trial(self)
    cdef Trial any_leader(self)
