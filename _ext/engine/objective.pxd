from bism._ext.core.bits cimport word


cdef class Objective:
    cdef readonly Py_ssize_t n_bits, n_objectives, n_constraints

    # Writes the objectives, then the constraints. Several threads may call it at once.
    cdef void evaluate(self, const word* string, double* outputs) noexcept nogil
