from bism._ext.hybrid.part cimport Commons
from bism._ext.core.vector cimport Vector


cdef Vector linkage_masks(list trials, Commons commons)
