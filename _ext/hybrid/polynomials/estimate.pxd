from bism._ext.engine.trial cimport Trial
from bism._ext.hybrid.polynomials.polynomial cimport Polynomial


cdef Polynomial polynomial_of(list fits, Trial near)
