"""Whether a front that is too large to hold is still moving.

New points never stop joining such a front, so its progress is its mean radius, over fixed
directions from a corner behind it (the hypervolume scalarization of Zhang and Golovin, 2020).
"""

cimport cython
from libc.math cimport INFINITY, isfinite

from bism._ext.core.bits cimport mix
from bism._ext.core.vector cimport real_vector
from bism._ext.engine.front cimport points_of

import numpy as np

cdef Py_ssize_t DIRECTIONS = 128
# Of the radius or an objective's range, times the objectives: more of them have more ways to gain.
cdef double LEAST_GAIN = 2.5e-4


@cython.final
cdef class Gauge:
    def __init__(self, list members):
        cdef Py_ssize_t i, width = (<Trial>members[0]).n_objectives
        cdef Trial member
        cdef double span
        self.origins, self.scales = real_vector(width), real_vector(width)
        self.extremes, self.radii = real_vector(width), real_vector(DIRECTIONS)
        self.weights = real_vector(DIRECTIONS * width)
        halves = np.ma.masked_invalid(points_of(members, width) / 2)  # so that no span overflows
        lows, highs = halves.min(axis=0).filled(0), halves.max(axis=0).filled(0)
        for i in range(width):
            span = highs[i] - lows[i]
            self.origins.reals[i] = 2 * lows[i]
            self.scales.reals[i] = min(0.5 / span, 1e300) if span > 0 else 0
        for i in range(self.weights.size):
            self.weights.reals[i] = 1024.0 / (64 + mix(i + 1) % 960)
        for member in members:
            self.gains(member)

    cdef bint gains(self, Trial trial) noexcept:
        """Takes a point that joined the front. Returns whether the front has visibly grown."""
        cdef Py_ssize_t i, direction, count = 0
        cdef double heights[256]
        cdef double height, radius, least = LEAST_GAIN * self.scales.size
        cdef double* weights = self.weights.reals
        cdef bint gained = False
        for i in range(self.scales.size):
            height = (trial.objectives()[i] - self.origins.reals[i]) * self.scales.reals[i]
            if self.scales.reals[i] and isfinite(height):
                heights[count] = height
                count += 1
                if height > self.extremes.reals[i] + least:
                    self.extremes.reals[i], gained = height, True
        for direction in range(DIRECTIONS if count else 0):
            radius = INFINITY
            for i in range(count):
                radius = min(radius, heights[i] * weights[direction * count + i])
            if radius > self.radii.reals[direction]:
                self.total += radius - self.radii.reals[direction]
                self.radii.reals[direction] = radius
        if gained or self.total > (1 + least) * self.last_total:
            self.last_total, gained = self.total, True
        return gained
