"""What each part tells the others. Only a field's author writes it."""

cimport cython

SETTLED, EXACT = 0.1, 1e-7


@cython.final
cdef class Findings:
    """It starts as if every part had had its turn, so that none waits for one that is left out."""

    def __init__(self):
        self.opened, self.abandoned, self.rounds = True, True, 1
