from bism._ext.core.bits cimport word
from bism._ext.core.random cimport Random
from bism._ext.core.variables cimport Variables


cdef int scatter(Variables variables, word* string, Random random) except -1
