"""From parsed options to a problem, a method and its keywords."""

import inspect
import math
import os
import re
import shutil
from argparse import ArgumentTypeError, Namespace
from collections.abc import Callable
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any

from bism._ext.engine.objective import Objective
from bism.api import method_class
from bism.checks import check_int, check_n_bits
from bism.cli import options
from bism.cli.outside import Outside
from bism.cli.space_file import read_space
from bism.cli.tables import read_columns
from bism.cli.user_code import absolute, is_reference, load, load_function, send_by_value
from bism.problem import Problem
from bism.problems import read_table
from bism.spaces import Space, as_space

# A named problem's keywords, by the options that give them.
_KEYWORDS = {"scramble": "scramble", "instance": "seed", "objectives": "n_objectives"}
_PATHS = ("space", "constraints", "initial", "known", "checkpoint", "callback", "executor")
_PROGRAM_STARTS = (b"#!", b"\x7fELF", b"MZ", b"\xcf\xfa\xed\xfe")  # scripts, Linux, Windows, macOS
_PROGRAM_ENDS = (".sh", ".bat", ".cmd")


def refuse(args: Namespace, what: str, *names: str) -> None:
    """An option that would be ignored is a mistake."""
    for name in names:
        if getattr(args, name, None) is not None:
            raise ValueError(f"--{name.replace('_', '-')} does not apply to {what}")


def load_problem(args: Namespace) -> Problem:
    if args.program and args.problem is None and args.space is None and len(args.program) == 1:
        args.problem, args.program = args.program[0], []  # as in `solve -- -odd-name.cnf`
    for option in _PATHS:  # before any code of the user's can change the folder
        if getattr(args, option, None) is not None:
            setattr(args, option, absolute(getattr(args, option)))
    direction = _direction(args)
    problem = _from_program(args, direction) if args.program else _from_name(args, direction)
    name = args.problem
    if args.bits not in (None, problem.space.n_bits):
        raise ValueError(f"--bits is {args.bits}, but {name} has {problem.space.n_bits}")
    if direction is not None and _as_set(direction) != _as_set(problem.direction):
        raise ValueError(f"{name} has its own direction: {problem.direction}")
    changes: dict[str, Any] = {"vectorized": args.vectorized or problem.vectorized}
    if args.target is not None:
        changes["target"] = _target(args.target)
    if args.constraints is not None:
        if problem.constraints is not None:
            raise ValueError(f"{name} has its own constraints")
        changes["constraints"] = load_function(args.constraints)
    return replace(problem, **changes)


def _from_name(args: Namespace, direction: Any) -> Problem:
    if (name := args.problem) is None:
        raise ValueError(f"give a PROBLEM, or a program as in {_program_form(args, './score.sh')}")
    problems = import_module(f"{args.package.name}.problems")
    factory, keywords = _named(name, args.package, problems)
    if factory is not None and not (os.path.isfile(name) and args.bits is None):
        refuse(args, "a named problem", "format", "space")
        return _make(factory, keywords, args)
    if is_reference(name):
        refuse(args, "a function", "format", *_KEYWORDS)
        return _from_code(args, direction)
    as_program = f"to optimize a program, run {_program_form(args, name)}"
    if name.endswith(".py"):
        raise ValueError(f"name the function too, as in {name}:score; or, {as_program}")
    if args.space is not None or (not os.path.exists(name) and shutil.which(name)):
        raise ValueError(as_program)
    if not os.path.exists(name):
        raise ValueError(f"{name}: no such file, nor one of {', '.join(args.package.problems)}")
    refuse(args, "an instance file", *_KEYWORDS)
    stated = {"direction": direction} if args.package.name == "bism" else {}
    try:
        problem: Problem = problems.read(name, args.format, **stated)
    except ValueError:
        if args.format is None and _is_program(name):
            raise ValueError(as_program) from None
        raise
    return problem


def _is_program(path: str) -> bool:
    """Not by its mode alone, which on some disks makes every file executable."""
    if not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        return file.read(4).startswith(_PROGRAM_STARTS) or path.lower().endswith(_PROGRAM_ENDS)


def _as_set(direction: Any) -> set[str]:
    return {direction} if isinstance(direction, str) else set(direction)


def _direction(args: Namespace) -> Any:
    chosen = [name for name in ("maximize", "minimize", "directions") if getattr(args, name, None)]
    if len(chosen) > 1:
        raise ValueError(f"give only one of --{chosen[0]} and --{chosen[1]}")
    if chosen != ["directions"]:
        return chosen[0] if chosen else None
    words = [word.strip() for word in args.directions.lower().split(",")]
    if len(words) < 2 or not set(words) <= {"max", "min", "maximize", "minimize"}:
        raise ValueError(f"--directions must be like max,min,max, not {args.directions!r}")
    return tuple(word[:3] + "imize" for word in words)


def _named(name: str, package: options.Package, problems: Any) -> tuple[Any, dict[str, int]]:
    """Letter case and hyphens are free, so trap5, trap-5 and plain trap are one problem."""
    for known in package.problems:
        stem = known.removesuffix("-K")
        pattern = stem.replace("-", "[-_]?") + "(?:[-_]?([0-9]{1,9}))?" * (stem != known)
        if found := re.fullmatch(pattern, name, re.IGNORECASE):
            keywords = {"k": int(found[1])} if found.lastindex else {}
            return getattr(problems, stem.replace("-", "_")), keywords
    return None, {}


def _make(factory: Callable[..., Problem], keywords: dict[str, int], args: Namespace) -> Problem:
    if args.bits is None:
        raise ValueError(f"{args.problem} needs --bits")
    size, accepted = check_n_bits(args.bits), inspect.signature(factory).parameters
    for option, keyword in _KEYWORDS.items():
        if keyword not in accepted:
            refuse(args, args.problem, option)
        elif (value := getattr(args, option, None)) is not None:
            keywords[keyword] = check_int(option, value, 2 * (option == "objectives"))
    if "side" in accepted:
        size = max(2, math.isqrt(size))
        if size**2 != args.bits:
            raise ValueError(f"--bits must be a square, such as {size**2}, not {args.bits}")
    return factory(size, **keywords)


def _from_code(args: Namespace, direction: Any) -> Problem:
    reference = absolute(args.problem)
    found = load(reference)
    if isinstance(found, Problem):
        refuse(args, "a Problem", "space")
        portable: dict[str, Any] = {
            attribute: load_function(reference, attribute)
            for attribute in ("function", "constraints")
            if callable(held := getattr(found, attribute)) and not isinstance(held, Objective)
        }
        return replace(found, **portable)
    function = load_function(reference)
    if args.bits is None and args.space is None:
        raise ValueError(f"{args.problem} needs --bits or --space")
    if direction is None:
        raise ValueError(f"{args.problem} needs a direction: --maximize or --minimize")
    space = args.bits if args.space is None else _load_space(args)
    return Problem(function, space, direction, name=args.problem)


def _from_program(args: Namespace, direction: Any) -> Problem:
    if args.problem is not None:
        raise ValueError(f"give either {args.problem} or a program after --, not both")
    if args.space is None:
        raise ValueError(f"a program needs its variables: {_program_form(args, args.program[0])}")
    refuse(args, "a program", "format", "vectorized", "dtype", *_KEYWORDS)
    if direction is None:
        raise ValueError("a program needs a direction: --maximize or --minimize")
    several = len(direction) if isinstance(direction, tuple) else None
    space = _load_space(args)
    function = Outside(args.program, space, 1 if args.package.name == "bism" else several)
    return Problem(function, space, direction, name=args.program[0])


def _program_form(args: Namespace, program: str) -> str:
    return f"{args.package.name} solve --space space.toml --minimize -- {program} {{name}} ..."


def _load_space(args: Namespace) -> Space:
    refuse(args, "a space", "bits")
    if not is_reference(args.space):
        return read_space(args.space)
    space = as_space(load(args.space))
    source = args.space.rsplit(":", 1)[0]
    if source != absolute(args.problem or "").rsplit(":", 1)[0]:  # a worker runs only that file
        send_by_value(source)
    return space


def _target(target: float | list[str]) -> Any:
    if not isinstance(target, list):
        return target
    rows = target
    if len(target) == 1 and os.path.isfile(target[0]):
        rows = Path(target[0]).read_text("utf-8-sig", "replace").splitlines()
    try:
        points = [
            options.numbers(",".join(row.replace(",", " ").split())) for row in rows if row.strip()
        ]
    except ArgumentTypeError as error:
        raise ValueError(
            f"--target must be points such as 3,4, or a file of them: {error}"
        ) from None
    if len(lengths := set(map(len, points))) != 1 or lengths == {1}:
        raise ValueError(
            "--target must be points such as 3,4, each with a value for every objective"
        )
    return points


def load_method(args: Namespace) -> Any:
    """What makes an optimizer: a class, or its `paper`."""
    method = method_class(import_module(f"{args.package.name}.api").METHODS, args.method)
    if not hasattr(method, "paper"):
        refuse(args, f"the method {args.method!r}", "paper")
    return method.paper if args.paper else method


def load_keywords(args: Namespace, problem: Problem, *groups: options.Options) -> dict[str, Any]:
    """The keywords that the user set, with the files that they name read."""
    keywords = options.given(args, options.LIMITS, options.EVALUATION, *groups)
    keywords |= options.given(args, args.package.settings)
    for name in {"executor", "callback"} & keywords.keys():
        keywords[name] = load(keywords[name])
    space = problem.space
    if "known" in keywords:
        keywords["known"] = read_columns(args.known, space)
    if "initial" in keywords and not space.is_bits:
        packed = space.encode_columns(read_columns(args.initial, space), args.initial)
        keywords["initial"] = space.points(packed)
    elif "initial" in keywords:
        keywords["initial"] = read_table(args.initial).strings
        if (width := keywords["initial"].shape[1]) != space.n_bits:
            raise ValueError(f"{args.initial} has strings of {width} bits, not {space.n_bits}")
    return keywords
