"""The memory of one call, counted as it is handed out."""

cimport cython
from cpython.mem cimport PyMem_Free, PyMem_Malloc
from cpython.pyport cimport PY_SSIZE_T_MAX
from libc.string cimport memcpy, memset

from time import perf_counter

from numpy import empty

from bism.measuring import report

cdef enum:
    ALIGNMENT = 64
    OVERHEAD = 96  # a Block, and room to align what follows it


@cython.final
cdef class Workspace:
    """A `with` block that reports its seconds and bytes to `bism.measure`, unless it fails."""

    def __cinit__(self, str kind not None):
        self.kind = kind

    def __enter__(self):
        self.started = perf_counter()
        return self

    def __exit__(self, error_type, error, traceback):
        while self.newest:
            self.release(self.newest + 1)
        if error_type is None:
            report(self.kind, perf_counter() - self.started, self.bytes_allocated, self.peak_bytes)

    def __dealloc__(self):
        while self.newest:
            self.release(self.newest + 1)

    cdef void* take(self, Py_ssize_t count, Py_ssize_t item_size) except NULL:
        cdef void* allocation = NULL
        cdef Py_ssize_t n_bytes = 0
        if 0 <= count <= (PY_SSIZE_T_MAX - OVERHEAD) // max(1, item_size):
            n_bytes = count * item_size + OVERHEAD
            allocation = PyMem_Malloc(n_bytes)
        if not allocation:
            raise MemoryError(f"no room for {count} items of {item_size} bytes ({self.kind})")
        cdef Block* block = <Block*>((<size_t>allocation + OVERHEAD) & ~<size_t>(ALIGNMENT - 1)) - 1
        block[0] = Block(allocation, n_bytes, self.newest, NULL)
        if self.newest:
            self.newest.newer = block
        self.newest = block
        self.add_bytes(n_bytes)
        return block + 1

    cdef void* zeros(self, Py_ssize_t count, Py_ssize_t item_size) except NULL:
        return memset(self.take(count, item_size), 0, count * item_size)

    cdef void* grow(self, void* memory, Py_ssize_t count, Py_ssize_t item_size) except NULL:
        """Moves `memory`, which may be NULL, to a larger place."""
        cdef void* larger = self.take(count, item_size)
        if memory:
            memcpy(larger, memory, (<Block*>memory - 1).n_bytes - OVERHEAD)
            self.release(memory)
        return larger

    cdef void release(self, void* memory) noexcept:
        if not memory:
            return
        cdef Block* block = <Block*>memory - 1
        if block.older:
            block.older.newer = block.newer
        if block.newer:
            block.newer.older = block.older
        else:
            self.newest = block.older
        self.live_bytes -= block.n_bytes
        PyMem_Free(block.allocation)

    cpdef object array(self, object shape, object dtype):
        """An uninitialized numpy array, which may outlive the workspace."""
        array = empty(shape, dtype)
        self.add_bytes(array.nbytes)
        return array

    cpdef void add_bytes(self, Py_ssize_t n_bytes) noexcept:
        """Counts memory that came from elsewhere. A negative number says that it was freed."""
        self.bytes_allocated += max(0, n_bytes)
        self.live_bytes += n_bytes
        self.peak_bytes = max(self.peak_bytes, self.live_bytes)
