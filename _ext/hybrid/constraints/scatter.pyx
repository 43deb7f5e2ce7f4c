"""Draws the kinds of point that a uniform draw misses, and that rules often ask for."""

from bism._ext.core.arithmetic cimport pow
from bism._ext.core.vector cimport Vector, counting

cdef enum:
    EVEN_ODDS = 6  # one draw in this many uses each value equally often, as a permutation does


cdef int scatter(Variables variables, word* string, Random random) except -1:
    """Most variables get their first value, or most their last, in a share of any magnitude."""
    cdef Py_ssize_t i
    cdef Vector order
    variables.draw(string, random)
    if not random.below(EVEN_ODDS):
        order = counting(variables.count)
        random.shuffle(order.ints, order.size)
        for i in range(variables.count):
            variables.put(string, i, order.ints[i] % variables.size(i))
    else:
        last, share = random.below(3) == 0, pow(variables.count, -random.uniform())
        for i in range(variables.count):
            if random.uniform() >= share:
                variables.put(string, i, variables.size(i) - 1 if last else 0)
    variables.canonical(string)
    return 0
