"""What a point costs: the time that counting bits add to a numpy call, and a dict's decoding.

python -m bench.points
"""

import time
import timeit

import numpy as np

import bism

CALLS = """
x.sum(); np.sum(x); x @ w; w @ x; x @ x; np.dot(x, w); x * w; x + x; 1 - x; ~x; x & x; x[3]; x[1:]
w[x]; w[3] * x[3]; x[1] + x[2]; np.where(x, w, 0); np.diff(x); np.roll(x, 1); np.outer(x, x)
"""
EVALUATIONS = 50_000


def microseconds(call: str, **names: object) -> float:
    return min(timeit.repeat(call, globals={"np": np, **names}, number=1000, repeat=15)) * 1000


def main() -> None:
    random = np.random.default_rng(0)
    flags, weights = random.random(50) < 0.5, random.random(50)
    print(f"{'call on 50 bits':20}{'plain, µs':>12}{'added, µs':>12}")
    for call in CALLS.strip().replace("\n", "; ").split("; "):
        plain, counting = (
            microseconds(call, x=x, w=weights) for x in (flags, flags.view(bism.Bits))
        )
        print(f"{call:20}{plain:12.2f}{counting - plain:12.2f}")
    kinds = [bool, list("abcde"), range(100)]
    space = {f"v{i}": kinds[i % 3] for i in range(30)}
    start = time.perf_counter()
    result = bism.maximize(
        lambda point: hash(tuple(point.values())) % 1000, space, max_evaluations=EVALUATIONS, seed=1
    )
    each = (time.perf_counter() - start) / result.evaluations * 1e6
    print(f"a dict of 30 variables: {each:.1f} µs an evaluation, with a trivial function")


if __name__ == "__main__":
    main()
