cpdef int poll() except -1
