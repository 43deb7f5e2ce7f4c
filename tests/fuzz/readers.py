"""Fuzzes the readers: python tests/fuzz/readers.py [READER ...] [--seconds 600] [--seed N]

A mutated file must load and evaluate, or be refused with a one-line ValueError that names it,
within two seconds and with no warning. Each finding is written to findings/, where
tests/fuzz/test_findings.py replays it from then on: once it is fixed, start its name with "loads-"
if it should load. After a crash, the input is in the folder that was printed.
"""

import argparse
import bz2
import faulthandler
import gzip
import io
import json
import lzma
import random
import re
import sys
import tempfile
import time
import traceback
import warnings
import zlib
from pathlib import Path

import numpy as np

import bism.problems
import mohboa.problems
from bism.cli.outside import Outside, last_output, read_values
from bism.cli.space_file import read_space
from bism.cli.tables import read_columns

SAMPLES = Path(__file__).parent.parent / "problems" / "samples"
FINDINGS = Path(__file__).parent / "findings"
READERS = ["cnf", "wcnf", "qubo", "maxcut", "ising", "knapsack", "mo-knapsack", "table", "npy"]
COMMAND_SAMPLES = SAMPLES.parents[1] / "cli" / "samples"
COMMAND_READERS = ["toml", "known", "output"]  # a space, evaluations, and what a program prints
READERS += COMMAND_READERS
SLOW_SECONDS = 2

PIECES = [
    *b"0 1 -1 -0 +1 2 63 64 65 1025 1000000 1000001 2147483648 -2147483648".split(),
    *b"9007199254740993 18446744073709551615 18446744073709551616".split(),
    *b"1e100 -1e100 1e101 1e-320 1e 1e+ .5 5. . -".split(),
    *b'nan inf 0x10 1_0 h p c % # = : item weight: TRUE false 1,0 " "" , ; | ( ) { <U1 |O'.split(),
    *b"from to step steps log shape size choice subset true [ ] [[] [[[ {} ' 1979-05-27".split(),
    *[b" ", b"\t", b"\n", b"\r", b"\0", b"\x0c", b"\x1c", b"\xff", b"9" * 5000, b"0" * 5000],
    *[character.encode() for character in "\ufeff\xa0\x85\u2028\xb2\u0663\u0130\u017f"],
]
COMPRESSORS = [gzip.compress, bz2.compress, lambda data: lzma.compress(data, preset=0)]


def seeds(reader):
    if reader in COMMAND_READERS:
        return [(COMMAND_SAMPLES / f"small.{reader}").read_bytes()]
    if reader == "npy":
        buffers = [io.BytesIO() for _ in range(3)]
        for buffer, dtype in zip(buffers, ["?", ">i2", "f8"], strict=True):
            np.save(buffer, np.eye(3, dtype=dtype))
        return [buffer.getvalue() for buffer in buffers]
    suffixes = (".csv", ".txt") if reader == "table" else (f".{reader}",)
    texts = [path.read_bytes() for path in sorted(SAMPLES.iterdir()) if path.suffix in suffixes]
    if reader == "table":
        texts += [texts[0].replace(b",", delimiter) for delimiter in (b" ", b"\t", b'";"')]
    return texts


def mutate(data, pool, rng):
    for _ in range(rng.choice([1, 1, 1, 2, 4])):
        start = rng.randint(0, len(data))
        end = start + rng.choice([0, 1, 1, 3, 12])
        match rng.randrange(7):
            case 0 | 1 if words := list(re.finditer(rb"[\w.+-]+", data)):
                start, end = rng.choice(words).span()
                piece = rng.choice(PIECES)
            case 2:
                piece = rng.choice(PIECES)
            case 3:
                piece = rng.randbytes(1)
            case 4:
                piece = data[start:end] * rng.choice([0, 2, 70])
            case 5:
                piece = rng.choice(rng.choice(pool).splitlines(keepends=True) or [b""])
            case _:
                piece, end = b"", rng.choice([end, len(data)])
        data = data[:start] + piece + data[end:]
    return data


def load_for_command(reader, path):
    if reader == "output":
        with open(path, "rb") as file:
            try:
                assert len(read_values(last_output(file), 2)) in (1, 2)
            except ValueError as error:
                assert "number" in str(error)  # noqa: PT017
                assert str(error).isprintable()  # noqa: PT017
                raise ValueError(f"{path}: {error}") from None
    elif reader == "known":
        space = read_space(COMMAND_SAMPLES / "small.toml")
        space.encode_columns(read_columns(path, space), "known")
    else:
        space = read_space(path)
        (point,) = space.points(
            space.variables.points_of(np.ones((1, space.variables.n_words), "u8"))
        )
        Outside([sys.executable], space, 1).lines([point])[0].encode()
        space.check_same(json.loads(json.dumps(space.to_json(), allow_nan=False)))
    return True


def check(reader, path):
    """Whether the file loads. Anything but that or a clean refusal raises."""
    started = time.process_time()
    with warnings.catch_warnings(action="error"):
        try:
            if reader in COMMAND_READERS:
                loaded = load_for_command(reader, path)
            elif reader in ("table", "npy"):
                loaded = bism.problems.read_table(path)
            elif reader == "qubo":
                loaded = bism.problems.read(path, reader, direction="minimize")
            else:
                loaded = (mohboa if reader == "mo-knapsack" else bism).problems.read(path, reader)
        except ValueError as error:
            if not re.fullmatch(
                re.escape(str(path)) + r"(, line \d+|, row \d+.*|): .+", str(error)
            ):
                raise
            loaded = None
        if isinstance(loaded, bism.Problem):
            outputs = loaded(np.arange(loaded.n_bits) % 3 == 0)
            assert np.isfinite(
                np.hstack(outputs if isinstance(outputs, tuple) else [outputs])
            ).all()
        elif isinstance(loaded, bism.problems.Table):
            assert loaded.strings.size
            assert loaded.strings.view(np.uint8).max() <= 1
            assert loaded.names is None or len(loaded.names) == loaded.strings.shape[1]
    assert time.process_time() - started < SLOW_SECONDS
    return loaded is not None


def fuzz(reader, path, rng):
    """Yields, for ever, each input with whether it loaded or what it raised."""
    pool = seeds(reader)
    kept = len(pool)
    while True:
        data = plain = mutate(rng.choice(pool[: rng.choice([kept, len(pool)])]), pool, rng)
        if reader != "npy" and rng.random() < 0.05:
            data = rng.choice(COMPRESSORS)(plain)
            data = mutate(data, pool, rng) if rng.random() < 0.7 else data
        path.write_bytes(data)
        try:
            outcome = check(reader, path)
        except Exception as error:
            outcome = error
        if outcome is True and len(plain) < 20_000:
            place = rng.randint(kept, 500)
            pool[place : place + 1] = [plain]
        yield data, outcome


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("readers", nargs="*", help=f"of {', '.join(READERS)} (default: all)")
    parser.add_argument("--seconds", type=float, default=600, help="of CPU time for each reader")
    parser.add_argument("--seed", type=int, default=random.randrange(2**32))
    args = parser.parse_args()
    if unknown := set(args.readers) - set(READERS):
        parser.error(f"no reader {unknown.pop()!r}")
    faulthandler.enable()
    seen = set()
    with tempfile.TemporaryDirectory() as folder:
        print(f"seed {args.seed}; the input under test is in {folder}", flush=True)
        for reader in args.readers or READERS:
            deadline, tried, loaded = time.process_time() + args.seconds, 0, 0
            for data, outcome in fuzz(
                reader, Path(folder, f"input.{reader}"), random.Random(args.seed)
            ):
                faulthandler.dump_traceback_later(60, exit=True)
                tried, loaded = tried + 1, loaded + (outcome is True)
                if isinstance(outcome, Exception):
                    kind = (
                        type(outcome),
                        *tuple(traceback.extract_tb(outcome.__traceback__)[-1])[:2],
                    )
                    if kind not in seen:
                        seen.add(kind)
                        FINDINGS.mkdir(exist_ok=True)
                        (finding := FINDINGS / f"{zlib.crc32(data):08x}.{reader}").write_bytes(data)
                        print(f"{finding}: {outcome!r:.200} at {kind[1]}:{kind[2]}")
                if time.process_time() > deadline:
                    break
            print(f"{reader}: {tried:,} inputs, of which {loaded:,} loaded", flush=True)
    print(f"{len(seen)} findings")
    return bool(seen)


if __name__ == "__main__":
    sys.exit(main())
