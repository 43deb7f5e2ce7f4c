"""What kernels.py times below Python: the bare kernel, and its register-only ceilings."""

from libc.stdint cimport uint32_t

from bism._ext.core.bits cimport word, words_for
from bism._ext.popcount cimport PANEL, Panels, active_body
from bism._ext.population cimport Population
from bism._ext.workspace cimport Workspace


cdef extern from "register_rates.h":
    double register_loop(int body, bint own_method, long rounds)


def count_in_registers(bint own_method):
    return register_loop(active_body(), own_method, 200_000)


cdef class PairCounts:
    """The columns of a population in the kernel's layout, as float32 is BLAS's."""

    cdef Panels panels
    cdef word* columns

    def __init__(self, Population population):
        workspace = Workspace("counts")
        self.columns = population.columns(workspace)
        self.panels = Panels(workspace, population.n_bits, words_for(population.n_strings))
        self.panels.load(self.columns, NULL, population.n_bits)

    def fill(self, uint32_t[:, ::1] counts):
        """Fills the lower triangle of an (l, l rounded up to 32) array."""
        cdef Py_ssize_t size = self.panels.n_columns, first, stop
        if counts.shape[0] != size or counts.shape[1] != self.panels.stride:
            raise ValueError("counts has the wrong shape")
        for first in range(0, size, PANEL):
            stop = min(size, first + PANEL)
            self.panels.count(
                self.columns + first * self.panels.n_words, stop - first, 0, stop, &counts[first, 0]
            )
