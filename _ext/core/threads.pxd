ctypedef void (*Part)(void* shared, Py_ssize_t part, Py_ssize_t n_parts) noexcept nogil

# Runs every part, each on a thread of its own, and waits for them. Fewer than 1 part counts as 1.
cdef void run_parts(Part function, void* shared, Py_ssize_t n_parts) noexcept nogil

cpdef Py_ssize_t thread_count(object n_threads) except -1
