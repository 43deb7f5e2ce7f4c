from bism._ext.core.vector cimport Vector
from bism._ext.hybrid.commons cimport Commons


cdef Vector linkage_masks(list trials, Commons commons)
