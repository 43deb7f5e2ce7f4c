"""One proposed string, with what became known of it."""

cimport cython
from cpython.mem cimport PyMem_Free, PyMem_Malloc
from libc.float cimport DBL_MAX
from libc.math cimport INFINITY
from libc.string cimport memcmp, memcpy, memset

from bism._ext.core.bits cimport mix, words_for


@cython.final
@cython.no_gc
cdef class Trial:
    """Once a trial is done it never changes, so the engine and the search share it freely."""

    def __dealloc__(self):
        if self.bits != self.few_words:
            PyMem_Free(self.bits)
        if self.outputs != self.few_outputs:
            PyMem_Free(self.outputs)

    def __reduce__(self):
        outputs = (<char*>self.outputs)[:8 * self.n_outputs]
        return _restore, (
            self.packed, self.n_bits, outputs, self.n_cheap, self.n_objectives, self.serial,
            <int>self.origin, self.done, self.repeated, self.original, self.lane, self.probing,
            self.margins,
        )

    @property
    def packed(self):
        """The string's words, as bytes."""
        return (<char*>self.bits)[:8 * words_for(self.n_bits)]

    cdef Trial blank(self):
        """A new trial of the same string."""
        return new_trial(self.bits, self.n_bits)

    cdef int set_outputs(self, const double* outputs, int n_cheap, int n_objectives,
                         int n_outputs) except -1:
        cdef double* block = self.few_outputs
        cdef int i
        if n_outputs > 4:
            block = <double*>PyMem_Malloc(8 * n_outputs)
            if block == NULL:
                raise MemoryError
        if self.outputs != self.few_outputs:
            PyMem_Free(self.outputs)
        self.outputs = block
        self.n_cheap, self.n_objectives, self.n_outputs = n_cheap, n_objectives, n_outputs
        self.violation = 0
        for i in range(n_outputs):
            block[i] = outputs[i]
            if outputs[i] < 0 and not n_cheap <= i < n_cheap + n_objectives:
                self.violation = min(self.violation - outputs[i], DBL_MAX)
        self.fitness = outputs[n_cheap] if n_objectives else -INFINITY
        if not n_objectives and self.violation == 0:
            self.violation = INFINITY
        return 0

    cdef int copy_outputs(self, Trial other) except -1:
        return self.set_outputs(other.outputs, other.n_cheap, other.n_objectives, other.n_outputs)

    cdef void fingerprint(self) noexcept:
        """One to one up to 128 bits; past that, two strings collide with probability 2^-128."""
        cdef word first = 0x9E3779B97F4A7C15ULL, second = 0
        cdef Py_ssize_t i
        for i in range(words_for(self.n_bits)):
            first = mix(first ^ self.bits[i])
            second = mix(second + first + 1)
        self.key, self.check = second, first

    cdef bint same_bits(self, Trial other) noexcept:
        return memcmp(self.bits, other.bits, 8 * words_for(self.n_bits)) == 0


cdef Trial new_trial(const word* bits, Py_ssize_t n_bits):
    """A trial of a copy of `bits`, or of all zeros for NULL."""
    cdef Trial trial = Trial.__new__(Trial)
    cdef Py_ssize_t size = 8 * words_for(n_bits)
    trial.bits = trial.few_words
    if <size_t>size > sizeof(trial.few_words):
        trial.bits = <word*>PyMem_Malloc(size)
    if trial.bits == NULL:
        raise MemoryError
    if bits == NULL:
        memset(trial.bits, 0, size)
    else:
        memcpy(trial.bits, bits, size)
    trial.n_bits = n_bits
    trial.outputs = trial.few_outputs
    trial.fitness, trial.violation = -INFINITY, INFINITY
    return trial


cdef list trials_from(const word[:, ::1] strings, Py_ssize_t n_bits):
    cdef Py_ssize_t row
    if strings.shape[1] != words_for(n_bits):
        raise ValueError(f"strings of {strings.shape[1]} words cannot hold {n_bits} bits")
    return [new_trial(&strings[row, 0], n_bits) for row in range(strings.shape[0])]


def _restore(bytes bits, n_bits, bytes outputs, n_cheap, n_objectives, serial, int origin, done,
             repeated, original, lane, probing, margins):
    cdef Trial trial = new_trial(<word*><char*>bits, n_bits)
    trial.set_outputs(<double*><char*>outputs, n_cheap, n_objectives, len(outputs) // 8)
    trial.fingerprint()
    trial.serial, trial.origin, trial.lane = serial, <Origin>origin, lane
    trial.done, trial.repeated, trial.original = done, repeated, original
    trial.probing, trial.margins = probing, margins
    return trial
