from bism._ext.core.vector cimport Vector
from bism._ext.hybrid.constraints.rows cimport Rows


cdef list cliques_of(Vector pairs, Py_ssize_t count)
cdef Rows condensed(Rows rows)
