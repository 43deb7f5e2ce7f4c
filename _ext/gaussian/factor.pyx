"""The inverse M of a covariance matrix's Cholesky factor, so that the matrix's inverse is M' M.

It grows by a row in O(n^2), and shrinks by lowering `size`. Vectors that it fills need room for
`stride` items.
"""

cimport cython
from libc.math cimport isnan, sqrt
from libc.string cimport memset

from bism._ext.core.arithmetic cimport dot
from bism._ext.core.vector cimport real_vector


cdef inline void combine(const double* weights, Py_ssize_t weight_stride, const double* rows,
                         Py_ssize_t row_stride, Py_ssize_t count, double* total) noexcept nogil:
    """A weighted sum of rows of PANEL items. Each item has its own sum, which vectorizes."""
    cdef double sums[PANEL]
    cdef Py_ssize_t _row, lane
    for lane in range(PANEL):
        sums[lane] = 0
    for _row in range(count):
        for lane in range(PANEL):
            sums[lane] += weights[0] * rows[lane]
        weights += weight_stride
        rows += row_stride
    for lane in range(PANEL):
        total[lane] = sums[lane]


@cython.final
cdef class Factor:
    def __init__(self):
        self.rows, self.scratch = real_vector(), real_vector()

    cdef int clear(self, Py_ssize_t capacity) except -1:
        # An odd number of cache lines a row spreads a column over the whole cache.
        self.size, self.stride = 0, ((capacity + PANEL - 1) // PANEL | 1) * PANEL
        self.rows.size = 0
        self.rows.resize(capacity * self.stride)
        return self.scratch.resize(self.stride)

    cdef void append(self, const double* covariances, double variance, double least) noexcept:
        """Adds a point. What the others leave of its variance is taken to be `least` or more."""
        cdef Py_ssize_t j, n = self.size
        cdef double* whitened = self.scratch.reals
        cdef double* row = self.row(n)
        for j in range(n):
            whitened[j] = dot(self.row(j), covariances, j + 1)
        cdef double scale = 1 / sqrt(max(least, variance - dot(whitened, whitened, n)))
        self.multiply_transposed(whitened, 1, 0, n, row)
        for j in range(n):
            row[j] *= -scale
        memset(row + n, 0, (self.stride - n) * sizeof(double))
        row[n] = scale
        self.size += 1

    cdef void whiten(self, double* values, double* whitened) noexcept:
        """M times the values. A NaN is replaced by what the values before it predict."""
        cdef Py_ssize_t j
        for j in range(self.size):
            if isnan(values[j]):
                values[j] = -dot(self.row(j), values, j) / self.row(j)[j]
            whitened[j] = dot(self.row(j), values, j + 1)

    cdef void multiply_transposed(self, const double* vector, Py_ssize_t stride, Py_ssize_t first,
                                  Py_ssize_t count, double* product) noexcept:
        """The first `count` items of M' times a vector whose items before `first` are 0."""
        cdef Py_ssize_t top, column = 0
        while column < count:
            top = max(first, column)
            combine(
                vector + top * stride, stride, self.row(top) + column, self.stride,
                self.size - top, product + column,
            )
            column += PANEL

    cdef void inverse_row(self, Py_ssize_t row, double* product) noexcept:
        """A row of the covariance matrix's inverse, up to the diagonal."""
        self.multiply_transposed(self.rows.reals + row, self.stride, row, row + 1, product)

    cdef void explain(self, const double* panel, Py_ssize_t stride, double* explained) noexcept:
        """The variance that the points explain of each quantity, given its covariances.

        The panel's stride is an argument because with a constant one gcc vectorizes the wrong loop.
        """
        cdef double whitened[PANEL]
        cdef Py_ssize_t j, lane
        memset(explained, 0, PANEL * sizeof(double))
        for j in range(self.size):
            combine(self.row(j), 1, panel, stride, j + 1, whitened)
            for lane in range(PANEL):
                explained[lane] += whitened[lane] * whitened[lane]
