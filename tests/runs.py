"""What the tests of embedding share. Worker processes import it too."""

import os
import sys
import time
from pathlib import Path

import numpy as np
import psutil

import bism
import mohboa

N_BITS = 20
# No check for noise, and the same search whatever the budget.
PLAIN = {"seed": 1, "noisy": False, "costly": False}
METHODS = ["bism.Hybrid", "bism.BISM", "bism.HBOA", "mohboa.Hybrid", "mohboa.MOHBOA"]


def trap(x, k=5):
    """On one string or many."""
    ones = np.reshape(x, (*np.shape(x)[:-1], -1, k)).sum(axis=-1)
    return np.where(ones == k, k, k - 1 - ones).sum(axis=-1)


def trap_and_inverse(x):
    return np.stack([trap(x), trap(1 - x)], axis=-1)


def class_of(method):
    package, name = method.split(".")
    return getattr({"bism": bism, "mohboa": mohboa}[package], name)


def optimizer_of(method, n_bits=N_BITS, **options):
    return class_of(method)(n_bits, **PLAIN | {"direction": "maximize"} | options)


def function_of(method):
    return trap_and_inverse if method.startswith("mohboa") else trap


def run(method, function=None, **options):
    return optimizer_of(method).run(function or function_of(method), **options)


def outcome(result, *left_out):
    """Everything in a result but its timings."""
    fields = result.to_dict() | dict.fromkeys(left_out)
    builds = [build["kind"] for build in fields["model_builds"]]
    return repr(fields | {"seconds": None, "model_builds": builds})


def text(x):
    return "".join(str(int(bit)) for bit in x)


class Logged:
    """Appends each string that it is given to a file, from whichever process calls it."""

    def __init__(self, function, path="calls.log"):
        self.function, self.path = function, Path(path).resolve()
        self.path.touch()

    def __call__(self, x):
        with self.path.open("a") as file:
            file.write("".join(f"{os.getpid()} {text(row)}\n" for row in np.atleast_2d(x)))
        return self.function(x)

    @property
    def strings(self):
        return self.path.read_text().split()[1::2]

    @property
    def pids(self):
        return {int(pid) for pid in self.path.read_text().split()[::2]}


class Heavy:
    """Stands for a function with a large data set, and logs each time that it is unpickled."""

    def __init__(self):
        self.path = Path("loads.log").resolve()

    def __setstate__(self, state):
        self.__dict__ = state
        with self.path.open("a") as file:
            print(os.getpid(), file=file)

    def __call__(self, x):
        time.sleep(0.002)
        return trap(x)


def first_strings(count):
    """What the default method begins with, for seed 1."""
    logged = Logged(trap, "first.log")
    run("bism.Hybrid", logged, max_evaluations=count)
    return logged.strings


def eventually(condition, seconds=30):
    give_up = time.monotonic() + seconds
    while not condition() and time.monotonic() < give_up:
        time.sleep(0.01)
    return condition()


def alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def script(body):
    """The command that runs these lines in a new interpreter, with this module's names."""
    head = f"import sys; sys.path.insert(0, {str(Path(__file__).parent)!r}); from runs import *\n"
    return [sys.executable, "-c", head + body]
