"""The readers' inner loops: whole lines of text in, arrays out.

Every scan stops at a newline, and the text must end with one.
"""

from cpython.conversion cimport PyOS_string_to_double
from libc.math cimport INFINITY, fabs
from libc.stdint cimport UINT64_MAX, uint8_t, uint64_t
from libc.string cimport memcmp, strchr

import numpy as np

cdef double[16] POWERS_OF_TEN = [float(10**power) for power in range(16)]


class BadText(Exception):
    """Its arguments are the 0-based line in the text, the 0-based column, and what stood there."""


cdef Py_ssize_t count_lines(bytes text) except -1:
    if not text.endswith(b"\n"):
        raise ValueError("text must end with a newline")
    return text.count(b"\n")


cdef inline bint is_digit(uint8_t character) noexcept:
    return 48 <= character <= 57


cdef inline bint is_blank(uint8_t character) noexcept:
    return character <= 32 and character != 10


cdef const uint8_t* read_number(const uint8_t* start, uint64_t top, double* value) except NULL:
    """Reads the longest number at `start`, and returns where it ends."""
    cdef const uint8_t* first = start + (start[0] == c"-" or start[0] == c"+")
    cdef const uint8_t* at = first
    cdef const uint8_t* point = NULL
    cdef uint64_t digits = 0
    cdef char* end
    while is_digit(at[0]):
        digits = 10 * digits + (at[0] - 48)
        at += 1
    if at[0] == c".":
        at = point = at + 1
        while is_digit(at[0]):
            digits = 10 * digits + (at[0] - 48)
            at += 1
    if at - first == (point != NULL):
        return start
    if at - first <= 15 and at[0] <= 32:  # digits and power are exact, so this rounds correctly
        value[0] = <Py_ssize_t>digits
        if point:
            value[0] /= POWERS_OF_TEN[at - point]
        if start[0] == c"-":
            value[0] = -value[0]
        return at
    value[0] = PyOS_string_to_double(<const char*>start, &end, NULL)
    if not fabs(value[0]) <= 1e100:
        return start
    if top and not point and <const uint8_t*>end == at and value[0] > 0:
        if value[0] > <double>UINT64_MAX or digits >= top or digits < value[0] / 2:  # wrapped
            value[0] = INFINITY
    return <const uint8_t*>end


def read_numbers(bytes text not None, bytes comments not None, dict words not None, uint64_t top):
    """The numbers in the text, and how many of them had been read at the end of each line.

    Lines that start with a character of `comments` are skipped, and `words` gives the numbers that
    lowercase words stand for. Unless `top` is 0, a whole number of 16 digits or more that is at
    least `top` reads as infinity: doubles could not tell the two apart.
    """
    totals = np.empty(count_lines(text), np.intc)
    numbers = np.empty(len(text) // 2)
    cdef int[::1] line_ends = totals
    cdef double[::1] values = numbers
    cdef const uint8_t* at = text
    cdef const uint8_t* start
    cdef Py_ssize_t line, count = 0
    for line in range(line_ends.shape[0]):
        while is_blank(at[0]):
            at += 1
        if strchr(comments, at[0]):
            while at[0] != 10:
                at += 1
        while at[0] != 10:
            start = at
            at = read_number(start, top, &values[count])
            if at[0] > 32:
                while at[0] > 32:
                    at += 1
                token = start[:at - start]
                value = words.get(token)
                if value is None and (value := words.get(token.lower())) is None:
                    raise BadText(line, 0, token)
                values[count] = value
            count += 1
            while is_blank(at[0]):
                at += 1
        line_ends[line] = count
        at += 1
    return numbers[:count].copy(), totals


cdef inline const uint8_t* end_of_cell(const uint8_t* at, uint8_t delimiter) noexcept:
    if delimiter == 0:
        return at + 1
    if at[0] == c'"':
        at += 1
        while at[0] != c'"' and at[0] != 10:
            at += 1
    while at[0] != delimiter and at[0] != 10:
        at += 1
    return at


def read_cells(
    bytes text not None, uint8_t delimiter, Py_ssize_t left, Py_ssize_t width, bit_of
):
    """The `width` cells that follow the first `left` of each line, without the blank lines.

    `bit_of` gives a cell's bit, or None. A `delimiter` of 0 makes each character a cell.
    A row that ends early raises BadText with None.
    """
    if left < 0 or width < 1:
        raise ValueError("a table needs a column")
    cdef Py_ssize_t n_lines = count_lines(text)
    table = np.empty((min(n_lines, len(text) // width + 1), width), np.uint8)
    cdef uint8_t[:, ::1] bits = table
    cdef const uint8_t* at = text
    cdef const uint8_t* start
    cdef const uint8_t* spellings[2]  # the last longer cell that meant 0, and 1
    cdef Py_ssize_t[2] lengths = [-1, -1]
    cdef Py_ssize_t line, column, length, row = 0
    cdef int bit
    for line in range(n_lines):
        start = at
        while is_blank(at[0]) or at[0] == c'"' or at[0] == delimiter:
            at += 1
        if at[0] == 10:
            at += 1
            continue
        if delimiter:
            at = start
        for column in range(left + width):
            while at[0] == 32 and delimiter:
                at += 1
            if at[0] == 10 and (column == 0 or (at - 1)[0] != delimiter or delimiter == 32):
                raise BadText(line, column, None)
            start = at
            if at[0] | 1 == 49 and at[1] == delimiter:
                at += 1
            else:
                at = end_of_cell(at, delimiter)
            length = at - start
            if column >= left:
                if length == 1 and start[0] | 1 == 49:
                    bit = start[0] & 1
                elif length == lengths[0] and not memcmp(start, spellings[0], length):
                    bit = 0
                elif length == lengths[1] and not memcmp(start, spellings[1], length):
                    bit = 1
                else:
                    value = bit_of(start[:length].decode(errors="replace"))
                    if value is None:
                        raise BadText(line, column, start[:length])
                    bit = bool(value)
                    spellings[bit], lengths[bit] = start, length
                bits[row, column - left] = bit
            at += delimiter and at[0] == delimiter
        column = left + width
        while at[0] != 10:
            if not (is_blank(at[0]) or at[0] == c'"' or at[0] == delimiter):
                raise BadText(line, column, at[:end_of_cell(at, delimiter) - at])
            column += at[0] == delimiter != 32
            at += 1
        at += 1
        row += 1
    return table[:row]
