cimport cython

from bism._ext.core.bits cimport word
from bism._ext.core.vector cimport Vector
from bism._ext.hybrid.polynomials.design cimport MOST_FEATURES_IN_TERM, Design

# How well the other terms vouch for a term: all its pairs of variables are linked by them, all but
# one, or fewer. Two variables are also NEAR if they have a neighbour in common.
cdef enum Support:
    LINKED, NEAR, FAR, N_SUPPORTS

ctypedef struct Term:
    int features[MOST_FEATURES_IN_TERM]
    int order, kind
    int visits  # how often a scan comes across it
    bint firm  # so clearly real that it links its variables and is extended
    word key
    double coefficient
    double norm  # its column's sum of squares, or 0 until that is known
    double chance  # that it is real
    double mean  # its expected coefficient, if it is real

# Terms of one order and support share a prior: real with some chance, and then normal.
ctypedef struct Kind:
    double n_candidates
    double log_odds  # that a term whose estimate is 0 is real
    double shrinkage  # of a real term's estimate
    double entry  # the squared z score at which a candidate is taken in


@cython.final
cdef class Terms:
    cdef Design design
    cdef Vector items, kinds
    cdef Py_ssize_t count, n_firm
    cdef Vector slots  # a hash table of term numbers plus 1
    cdef Py_ssize_t link_words  # 0 if there are too many features for interactions
    cdef Vector links, second_links  # by variable, the variables that 1 or 2 firm terms link it to

    cdef Term* find(self, word key) noexcept
    cdef int enter(self, Py_ssize_t index) except -1
    cdef int add(self, const Term* parent, int feature, int kind) except -1
    cdef int review(self) except -1
    cdef void link(self, const Term* term) noexcept
    cdef Support support(self, const Term* term) noexcept
    cdef Vector piece_sizes(self)
    cdef void learn_priors(self, double error) noexcept

    cdef inline Term* at(self, Py_ssize_t index) noexcept:
        return <Term*>self.items.words + index

    cdef inline Kind* kind(self, Py_ssize_t index) noexcept:
        return <Kind*>self.kinds.reals + index

    cdef inline word* linked(self, Py_ssize_t variable) noexcept:
        return self.links.words + variable * self.link_words


cdef inline int kind_of(int order, int support) noexcept:
    return (order - 1) * N_SUPPORTS + support
