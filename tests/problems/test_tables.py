import gzip
import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from bism.problems import read_table
from bism.problems import text as text_module

BITS = np.array([[1, 1, 0, 0], [0, 0, 1, 0], [1, 1, 1, 1], [0, 0, 0, 1], [1, 0, 0, 1]])
NAMES = ["a", "b", "c", "d"]
ODD_NAMES = ['say "hi"', "$x_1$; y", "C:\\n, 2", "größe\nin cm"]


def read(content, name="file"):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return read_table(name)


def rows(delimiter=",", spelling=("0", "1"), start="", end="\n"):
    return "".join(start + delimiter.join(spelling[bit] for bit in row) + end for row in BITS)


def saved(save, values=BITS, **options):
    buffer = io.BytesIO()
    save(buffer, values, **options)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("content", "names"),
    [
        (rows(), None),
        (rows(""), None),
        ("Run 12\n\n" + rows("", start=' "', end='" \r\n'), None),
        ("a b c d\n" + rows(""), NAMES),
        ("a,b,c,d\n" + rows().rstrip(), NAMES),
        (gzip.compress(rows().encode(), mtime=0), None),
        ("\ufeffa;b;c;d\r\n" + rows(";", ("FALSE", "TRUE"), end="\r\n"), NAMES),
        ("sep=;\na;b;c;d\n" + rows(";", ("0,0", "1,00")), NAMES),
        ("a\tb\tc\td\r" + rows("\t", ("0.0", "1.0"), end="\r"), NAMES),
        (rows(",", ('"0,0"', '"1,0"')), None),
        ('"a", "b", "c", "d"\n' + rows(", ", ('"false"', '"True"')), NAMES),
        ("Survey,,,\nRun,1,,\n,,,\na,b,c,d\n\n" + rows(end="\n,,,\n"), NAMES),
        ("Survey of 2026\n" + rows(), None),
        ("Survey,,,,,\n,a,b,c,d,\n" + rows(start=",", end=",\n"), NAMES),
        (rows(start=",,"), None),
        ("  a  b  c  d\n" + rows("  ", start="  "), NAMES),
        (saved(np.savetxt, header="a b c d"), NAMES),
        (saved(np.savetxt, header="a,b,c,d", delimiter=","), NAMES),
        (pd.DataFrame(BITS).to_csv(), list("0123")),
        (pd.DataFrame(BITS).to_csv(index=False), list("0123")),
        (pd.DataFrame(BITS == 1, index=list("vwxyz"), columns=ODD_NAMES).to_csv(), ODD_NAMES),
    ],
)
def test_tables_as_users_save_them(content, names):
    table = read(content)
    assert table.strings.dtype == bool
    assert np.array_equal(table.strings, BITS)
    assert table.names == names


def test_many_spellings_in_one_table():
    cells = [f"{bit}.{'0' * zeros}" for zeros in range(20) for bit in (0, 1)]
    assert read((";".join(cells) + "\n") * 2).strings.tolist() == [[False, True] * 20] * 2


@pytest.mark.parametrize("delimiter", [",", "\t", " "])
def test_spellings_that_start_alike(delimiter):
    spellings = {"TRUE": 1, "True": 1, "FALSE": 0, '"1"': 1, '"0"': 0, "+1": 1, "+0": 0, "+1.0": 1}
    cells = np.random.default_rng(0).choice(list(spellings), (40, 9))
    table = read("\n".join(map(delimiter.join, cells)))
    assert table.strings.tolist() == [[spellings[cell] for cell in row] for row in cells]


def test_one_column_and_one_row():
    assert read("Title\na\n0\n1\n").names == ["a"]
    assert read("0\n1\n").strings.tolist() == [[False], [True]]
    assert read("0,1").strings.tolist() == read("01").strings.tolist() == [[False, True]]


@pytest.mark.parametrize("delimiter", ["", ","])
def test_many_blocks(delimiter, monkeypatch):
    monkeypatch.setattr(text_module, "BLOCK_SIZE", 100)
    bits = np.random.default_rng(0).integers(0, 2, (90, 77))
    content = saved(np.savetxt, bits, fmt="%d", delimiter=delimiter)
    assert np.array_equal(read(content).strings, bits)
    with pytest.raises(ValueError, match="row 91, column 2"):
        read(content + b"1")


@pytest.mark.parametrize("dtype", [bool, "i1", ">i4", "f2", float])
def test_npy(dtype):
    content = saved(np.save, np.asfortranarray(BITS, dtype))
    assert np.array_equal(read(content, "file.npy").strings, BITS)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no rows"),
        ("a,b\n", "no rows"),
        ("a,b,c\n0,,1\n", "row 2, column 2: the cell is empty"),
        ("0,1,\n0,1,1\n1,1,1", "row 1, column 3: the cell is empty"),
        (",1,1\n0,1,1\n1,1,1", "row 1, column 1: the cell is empty"),
        ("a,b,c\n,1,1\n", "row 2, column 1: the cell is empty"),
        ("a,b,c\n0,1,\n", "row 2, column 3: the cell is empty"),
        ("a,b,c\n0,1\n0,1\n", "row 2, column 3: the row ends early"),
        ("0,1,1\n\n0,1\n", "row 3, column 3: the row ends early"),
        ("0,1\n0,1\n0,1,,1", "row 3, column 4: the row is too long"),
        ("0,2\n0,1\n", "row 1, column 2: .*found '2'"),
        ("a,b\nyes,no\n0,1\n", "row 2, column 1: .*found 'yes'"),
        ("a,b\nyes,no\n", "row 2, column 1: .*found 'yes'"),
        ("0;1\n#N/A;1\n", "row 2, column 1: .*found '#N/A'"),
        ("0\t1\n1\t0.5\n", "row 2, column 2: .*found '0.5'"),
        ("01x0\n0110\n", "row 1, column 3: .*found 'x'"),
        ("0110\n110\n", "row 2, column 4: the row ends early"),
        ("0110\n01101\n", "row 2, column 5: the row is too long"),
        ("a,,c\n0,1,1\n", "row 1, column 2: the header has 2 names for 3 columns"),
        ("a,b\n0,1,1\n", "row 1, column 3: the header has 2 names"),
        ("a,a\n0,1\n", "row 1, column 2: a second column named 'a'"),
        (b"a,caf\xe9\n0,1\n", "row 1, column 2: not UTF-8"),
        pytest.param("0" * 1_000_001, "limit of 1,000,000 columns", id="wide"),
    ],
)
def test_faults_name_the_row_and_the_column(content, message):
    with pytest.raises(ValueError, match=f"^file, .*{message}"):
        read(content)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "no .npy file"),
        (saved(np.save)[:-1], "cut off"),
        (saved(np.save).replace(b"(5, 4), }" + b" " * 12, b"(5000000000000, 4), }"), "cut off"),
        (saved(np.save, BITS.astype(object)), "no .npy file of numbers"),
        (saved(np.save, BITS[0]), r"shape \(4,\)"),
        (saved(np.save, BITS * [1, 1, 2, 1]), "row 2, column 3: .*found 2"),
    ],
    ids=range(6),
)
def test_faulty_npy(content, message):
    with pytest.raises(ValueError, match=message):
        read(content, "file.npy")
