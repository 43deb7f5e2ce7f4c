"""--table writes what --known reads, also after a spreadsheet has saved it."""

import csv
import json
from pathlib import Path

import pytest

from bism import Subset
from bism.cli.tables import read_columns, write_table
from bism.spaces import as_space

TEXTS = ["=1+1", "-O2", "+x", "@a", "\t=1", "007", "1", "TRUE", "3-4", "Mar1", "'", "'=", " a"]
HARMLESS = ["", "a,b", 'a "b"', "a\nb", "naïve", "a ", None, 1, 1.0, True, -2.5, (1, 2), len]
SMALL = as_space({"level": ["-O1", "Os"], "rate": [0.00012067926406393, 0.5], "lto": bool})
TUNING = """
space = {"level": ["-O1", "-O2", "=3"], "n": range(1000), "value": bool}
def score(p):
    print("scoring", *p.values())
    return p["n"] % 37 + 5 * p["value"]
"""


def test_text_stays_text_and_reads_back_the_same():
    values = TEXTS + HARMLESS
    space = as_space({"=v": values, "s": Subset(["a", "-b"], 1)})
    packed, _ = space.encode([{"=v": value, "s": ["a"]} for value in values], "points")
    write_table("t.csv", space.columns(packed))
    with open("t.csv", encoding="utf-8-sig", newline="") as file:
        cells = [row[0] for row in csv.reader(file)]
    assert cells[: len(TEXTS) + 1] == ["'" + text for text in ["=v", *TEXTS]]
    assert space.encode_columns(read_columns("t.csv", space), "t").tolist() == packed.tolist()


@pytest.mark.parametrize(
    "text",
    [
        "level,rate,lto,value\n'-O1,0.00012067926406393,true,1.5\n",
        "\ufeffMy runs;;;\r\n;;;\r\nLevel;Rate;LTO;Value\r\n-O1;0,000120679;TRUE;1,5\r\n;;;\r\n",
        "\tvalue\tlto\trate\tlevel\tnote\n0\t1.5\t1\t1.20679E-04\t-O1\tfine",
        'level, rate, lto, value\n\n"-o1", 0.000120679, True, 1.5 \nlevel, rate, lto, value\n',
    ],
)
def test_a_table_as_people_save_it(text):
    Path("t.csv").write_bytes(text.encode())
    columns = {name: cells.tolist() for name, cells in read_columns("t.csv", SMALL).items()}
    assert columns == {
        "level": ["-O1"],
        "rate": [0.00012067926406393],
        "lto": [True],
        "value": [1.5],
    }


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("level,lto,value\nOs,true,1", "no row of names has a column for the variable 'rate'"),
        ("level,rate,lto,value\nO9,0.5,true,1", "line 2: variable 'level' cannot be 'O9'"),
        ("level,rate,lto,value\nOs,0.5,true,1,5", "line 2: 5 cells under 4 names"),
        ("level,rate,lto,value\nOs,0.5,true", "line 2: 3 cells under 4 names"),
        ('level,rate,lto,value\nOs,0.5,true,"1,500"', "line 2: value must be a plain number"),
        ("level;rate;lto;value\nOs;0,5;true;1.500", "line 2: value must be a plain number"),
        ("level,rate,lto,value,value\nOs,0.5,true,1,2", "two columns are called 'value'"),
    ],
)
def test_a_faulty_table_names_the_cause(text, cause):
    Path("t.csv").write_text(text)
    with pytest.raises(ValueError, match=cause):
        read_columns("t.csv", SMALL)


def test_known_points_are_not_evaluated_again(command):
    Path("tuning.py").write_text(TUNING)
    line = (
        "bism solve tuning.py:score --space tuning.py:space --maximize --no-noisy --json --seed 1"
    )
    first = command(f"{line} --max-evaluations 30 --table t.csv")
    assert Path("t.csv").read_text().startswith("level,n,value,value_,feasible,failed\n")
    second = command(f"{line} --max-evaluations 10 --known t.csv")
    assert len(set((first.err + second.err).splitlines())) == 40
    assert json.loads(second.out)["fitness"] >= json.loads(first.out)["fitness"]
    again = command(f"{line} --max-evaluations 3 --initial t.csv")
    assert again.err.splitlines() == first.err.splitlines()[:3]


def test_a_table_of_bits_and_several_objectives(command):
    line = "mohboa solve model.py:pair --bits 6 --directions max,min --no-noisy --json"
    first = json.loads(command(f"{line} --table t.csv").out)
    second = json.loads(command(f"{line} --known t.csv").out)
    assert second["front"] == first["front"]
    assert second["evaluations"] == 64 - first["evaluations"]
