cimport cython

from bism._ext.core.bits cimport word
from bism._ext.core.vector cimport Vector
from bism._ext.engine.trial cimport Trial
from bism._ext.hybrid.constraints.rows cimport Slots


@cython.final
cdef class Plane:
    cdef Slots slots
    cdef Trial origin
    cdef Py_ssize_t n_outputs  # the objectives and the costly constraints
    # An equation has a number for each slot and then each output. Each leads with a slot that no
    # other holds.
    cdef list equations
    cdef Vector leaders  # by slot: the equation that it leads, or -1
    cdef Vector spreads  # by output
    cdef Py_ssize_t agreed  # strings that followed from the equations, and were as predicted
    cdef bint refuted

    cdef int learn(self, Trial trial) except -1
    cdef int add(self, Vector equation, Py_ssize_t leader) except -1
    cdef double slope(self, Py_ssize_t slot, Py_ssize_t output) noexcept
    cdef int enter(self, Vector equation, Py_ssize_t slot, double amount) except -1
    cdef double effect(self, Py_ssize_t variable, word old, word new, Py_ssize_t output) noexcept
