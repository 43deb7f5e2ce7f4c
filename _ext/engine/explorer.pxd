cimport cython

from bism._ext.engine.cache cimport Cache
from bism._ext.engine.trial cimport Trial
from bism._ext.core.random cimport Random
from bism._ext.core.variables cimport Variables


@cython.final
cdef class Explorer:
    cdef Random random
    cdef Variables variables
    cdef Py_ssize_t swept
    cdef Trial anchor  # the best string that the search has been given

    cdef bint see(self, Trial trial) noexcept
    cdef Trial unseen(self, Trial near, Cache cache, dict pending)
