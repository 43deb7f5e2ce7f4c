cimport cython

from bism._ext.core.variables cimport Variables
from bism._ext.core.vector cimport Vector
from bism._ext.engine.trial cimport Trial


@cython.final
cdef class Hope:
    cdef Trial point  # with its predicted outputs, or none if they cannot be predicted
    cdef list lent  # copies of it that moves under way are measured from

    cdef int rest_at(self, Trial trial) except -1
    cdef Trial lend(self)
    cdef int take_back(self, Trial copy) except -1
    cdef int add(self, Trial base, Trial outcome, Vector moved, Variables variables,
                 bint overrules) except -1
    cdef int correct(self, Trial predicted, Trial outcome) except -1
