"""The readers' inner loops: whole lines of text in, arrays out.

Every scan stops at a newline, and the text must end with one.
"""

cimport cython
from cpython.conversion cimport PyOS_string_to_double
from libc.math cimport INFINITY, fabs
from libc.stdint cimport UINT64_MAX, uint8_t, uint64_t
from libc.string cimport memcmp, memcpy, memset, strchr

import numpy as np

cdef double[16] POWERS_OF_TEN = [float(10**power) for power in range(16)]
cdef double[2] SIGNS = [1, -1]


class BadText(Exception):
    """Its arguments are the 0-based line in the text, the 0-based column, and what stood there."""


cpdef Py_ssize_t count_lines(bytes text) except -1:
    """Unlike `bytes.count`, this loop is vectorized."""
    if not text.endswith(b"\n"):
        raise ValueError("text must end with a newline")
    cdef const uint8_t* characters = text
    cdef Py_ssize_t i, length = len(text)
    cdef unsigned int count = 0
    for i in range(length):
        count += characters[i] == 10
    return count


cdef inline bint is_digit(uint8_t character) noexcept:
    return 48 <= character <= 57


cdef inline bint is_blank(uint8_t character) noexcept:
    return character <= 32 and character != 10


cdef inline const uint8_t* read_number(
    const uint8_t* start, uint64_t top, double* value
) except NULL:
    """Reads the longest number at `start`, and returns where it ends."""
    cdef const uint8_t* first = start + (start[0] == c"-") + (start[0] == c"+")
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
        value[0] = <Py_ssize_t>digits * SIGNS[<int>(start[0] == c"-")]
        if point:
            value[0] /= POWERS_OF_TEN[at - point]
        return at
    value[0] = PyOS_string_to_double(<const char*>start, &end, NULL)
    if not fabs(value[0]) <= 1e100:
        return start
    if top and not point and <const uint8_t*>end == at and value[0] > 0:
        if value[0] > <double>UINT64_MAX or digits >= top or digits < value[0] / 2:  # wrapped
            value[0] = INFINITY
    return <const uint8_t*>end


@cython.final
@cython.internal
cdef class Words:
    """A few lowercase words of up to eight letters, each held as one integer, and their values."""

    cdef uint64_t[::1] keys
    cdef double[::1] values

    def __init__(self, dict words):
        self.keys = np.array([int.from_bytes(word) for word in words], np.uint64)
        self.values = np.array(list(words.values()), np.float64)

    cdef bint look_up(self, const uint8_t* letters, Py_ssize_t length, double* value) noexcept:
        cdef uint64_t key = 0
        cdef Py_ssize_t i
        for i in range(length):
            key = key << 8 | letters[i] | 32
        for i in range(self.keys.shape[0]):
            if key == self.keys[i] and length <= 8:
                value[0] = self.values[i]
                return True
        return False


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
    cdef const char* comment_marks = comments
    cdef Py_ssize_t line, count = 0
    cdef Words known = Words(words)
    for line in range(line_ends.shape[0]):
        while is_blank(at[0]):
            at += 1
        if not is_digit(at[0]) and strchr(comment_marks, at[0]):
            while at[0] != 10:
                at += 1
        while at[0] != 10:
            start = at
            at = read_number(start, top, &values[count])
            if at[0] > 32:
                while at[0] > 32:
                    at += 1
                if not known.look_up(start, at - start, &values[count]):
                    raise BadText(line, 0, start[:at - start])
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


cdef enum:
    MAX_SPELLINGS = 16


cdef struct Spelling:  # a longer cell met before, such as TRUE or 1.0
    const uint8_t* start
    Py_ssize_t length
    uint8_t bit


cdef inline bint repeats(
    const uint8_t* at, const uint8_t* end, Spelling spelling, uint8_t delimiter
) noexcept:
    if spelling.length >= end - at or at[0] != spelling.start[0]:
        return False
    cdef uint8_t after = at[spelling.length]
    return (after == delimiter or after == 10) and not memcmp(at, spelling.start, spelling.length)


cdef struct Shortcut:  # a short spelling with its delimiter, to be matched without a branch
    uint64_t mask, held
    uint8_t length, bit


cdef inline uint64_t eight_bytes(const uint8_t* at) noexcept:
    cdef uint64_t held
    memcpy(&held, at, 8)
    return held


cdef inline bint is_plain_row(
    const uint8_t* at, const uint8_t* end, uint8_t delimiter, Py_ssize_t width, uint8_t* cells
) noexcept:
    """Reads a row of bare digits, the usual kind, in loops that the compiler vectorizes."""
    cdef Py_ssize_t i, length = 2 * width - 1 if delimiter else width
    if length >= end - at or at[length] != 10:
        return False
    cdef uint8_t wrong = (at[length - 1] | 1) ^ 49
    cells[width - 1] = at[length - 1] & 1
    if delimiter:
        for i in range(width - 1):
            cells[i] = at[2 * i] & 1
            wrong |= ((at[2 * i] | 1) ^ 49) | (at[2 * i + 1] ^ delimiter)
    else:
        for i in range(width - 1):
            cells[i] = at[i] & 1
            wrong |= (at[i] | 1) ^ 49
    return not wrong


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
    cdef const uint8_t* end = at + len(text)
    cdef uint8_t* cells
    cdef Spelling[MAX_SPELLINGS] spellings
    cdef Shortcut[256] shortcuts  # by first byte
    cdef Shortcut* shortcut
    memset(shortcuts, 0, sizeof(shortcuts))
    cdef Py_ssize_t line, column, length, known, n_known = 0, row = 0
    for line in range(n_lines):
        start = at
        while is_blank(at[0]) or at[0] == c'"' or at[0] == delimiter:
            at += 1
        if at[0] == 10:
            at += 1
            continue
        if delimiter:
            at = start
        cells = &bits[row, 0]
        if not left and is_plain_row(at, end, delimiter, width, cells):
            at += 2 * width if delimiter else width + 1
            row += 1
            continue
        for column in range(left + width):
            shortcut = &shortcuts[at[0]]
            if shortcut.length and column >= left and end - at >= 8:
                if eight_bytes(at) & shortcut.mask == shortcut.held:
                    cells[column - left] = shortcut.bit
                    at += shortcut.length
                    continue
            while at[0] == 32 and delimiter:
                at += 1
            if at[0] == 10 and (column == 0 or (at - 1)[0] != delimiter or delimiter == 32):
                raise BadText(line, column, None)
            if column < left:
                at = end_of_cell(at, delimiter)
            elif at[0] | 1 == 49 and (at[1] == delimiter or at[1] == 10 or not delimiter):
                cells[column - left] = at[0] & 1
                at += 1
            else:
                known = 0
                while known < n_known and not repeats(at, end, spellings[known], delimiter):
                    known += 1
                if known == n_known:
                    length = end_of_cell(at, delimiter) - at
                    value = bit_of(at[:length].decode(errors="replace"))
                    if value is None:
                        raise BadText(line, column, at[:length])
                    known = min(known, MAX_SPELLINGS - 1)
                    spellings[known], n_known = Spelling(at, length, bool(value)), known + 1
                cells[column - left], length = spellings[known].bit, spellings[known].length
                if length < 8 <= end - at and at[length] == delimiter:
                    shortcut = &shortcuts[at[0]]
                    shortcut.mask = UINT64_MAX >> (56 - 8 * length)
                    shortcut.held = eight_bytes(at) & shortcut.mask
                    shortcut.length, shortcut.bit = length + 1, spellings[known].bit
                at += length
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
