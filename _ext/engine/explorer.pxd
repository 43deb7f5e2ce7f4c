cimport cython

from bism._ext.engine.cache cimport Cache
from bism._ext.engine.trial cimport Trial
from bism._ext.core.random cimport Random


@cython.final
cdef class Explorer:
    cdef Random random
    cdef Py_ssize_t n_bits, swept
    cdef Trial anchor  # the best string that the search has been given

    cdef bint see(self, Trial trial) noexcept
    cdef Trial unseen(self, Trial near, Cache cache, dict pending)
