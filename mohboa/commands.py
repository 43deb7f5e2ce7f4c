"""What `mohboa solve` and `mohboa profile` do."""

import warnings
from argparse import Namespace
from functools import partial
from typing import Any

import numpy as np

from bism.checks import check_int
from bism.cli.inputs import load_keywords, load_method, load_problem
from bism.cli.outputs import check_outputs, columns, save_picture, show
from bism.cli.outside import Outside
from bism.cli.solve import by_name, importance_of, leading, make_optimizer, run_and_report
from bism.cli.tables import write_table
from bism.problem import Problem
from bism.seeds import resolve_seed
from mohboa.profiling import RunProfile, profile_run
from mohboa.result import Result
from mohboa.volume import Estimate


def solve(args: Namespace) -> None:
    check_outputs(args, "table", "front", "plot")
    problem = load_problem(args)
    several = not isinstance(problem.direction, str)
    if args.reference and several and len(args.reference) != len(problem.direction):
        raise ValueError(f"--reference must be {len(problem.direction)} numbers, as in 0,0")
    optimizer = make_optimizer(args, problem)

    def write_front(result: Result) -> None:
        if args.front:
            _write_front(args.front, result)

    def draw(result: Result) -> None:
        if args.plot:
            from mohboa import plots

            save_picture(plots.front(result, problem.target), args.plot)

    reports = partial(_print, args, problem), write_front, draw
    run_and_report(args, problem, lambda: optimizer.run(problem), *reports)


def _print(args: Namespace, problem: Problem, result: Result) -> None:
    fields, lines = result.to_dict(), [repr(result)]
    values = columns([[f"{value:.12g}" for value in point] for point in result.front])
    if not (args.front or args.json):
        points = (", ".join(by_name(problem.space, x)) for x in result.x)
        lines[:0] = map("  ".join, zip(values, points, strict=True))
    if any(shares := importance_of(args, result) or []):
        fields["importance"] = shares
        for index, each in enumerate(shares, start=1):
            lines += leading(each, f"leading variables of objective {index}")
    try:
        if args.reference:
            with warnings.catch_warnings(action="ignore"):  # the line says that it is an estimate
                volume = fields["hypervolume"] = result.hypervolume(args.reference)
            lines.append(f"hypervolume {volume:.12g}")
            if isinstance(volume, Estimate):
                fields["hypervolume_stderr"] = volume.stderr
                lines[-1] = f"hypervolume {volume!r}"
    finally:
        if isinstance(problem.function, Outside):
            fields["commands"] = problem.function.lines(result.x)
            for own, command in zip(values, fields["commands"], strict=True):
                lines += [f"# {own.strip()}", command]
        show(args, fields, lines)


def _write_front(path: str, result: Result) -> None:
    """A column for each bit, since a spreadsheet would read 0101 as a number."""
    space = result._space
    variables = space.columns(result._answer)
    if space.is_bits:
        variables = {f"x{i}": bits.view(np.uint8) for i, bits in variables.items()}
    objectives = {}
    for index, values in enumerate(result.front.T, start=1):
        name = f"f{index}"
        while name in variables:
            name += "_"
        objectives[name] = values
    write_table(path, objectives | variables)


def profile(args: Namespace) -> None:
    check_outputs(args, "plot")
    problem, method = load_problem(args), load_method(args)
    keywords = load_keywords(args, problem) | {"seed": resolve_seed(args.seed)}
    intervals = [check_int("rebuild_every", each, 1) for each in args.rebuild_every]
    del keywords["rebuild_every"]
    runs: dict[int, RunProfile] = {}
    try:
        for interval in intervals:
            runs[interval] = profile_run(problem, method, rebuild_every=interval, **keywords)
    finally:
        if runs:
            fields = [_fields(interval, run) for interval, run in runs.items()]
            lines = [line for interval, run in runs.items() for line in _lines(interval, run)]
            show(
                args,
                {"seed": keywords["seed"], "runs": fields},
                [*lines, f"seed {keywords['seed']}"],
            )
    if args.plot:
        from mohboa import plots

        save_picture(plots.profile(runs), args.plot)


def _fields(interval: int, run: RunProfile) -> dict[str, Any]:
    return {
        "rebuild_every": interval,
        "evaluations": run.result.evaluations,
        "seconds": run.result.seconds,
        "stop_reason": run.result.stop_reason,
        "front_size": len(run.result.front),
        "steps": {step: cost._asdict() for step, cost in run.steps.items()},
    }


def _lines(interval: int, run: RunProfile) -> list[str]:
    result = run.result
    rows = [["step", "calls", "seconds", "share", "bytes allocated", "peak bytes"]]
    for step, (calls, seconds, allocated, peak) in run.steps.items():
        share = f"{seconds / result.seconds:.0%}"
        rows.append([step, f"{calls:,}", f"{seconds:.4f}", share, f"{allocated:,}", f"{peak:,}"])
    rest = run.other_seconds
    rows.append(["other", "", f"{rest:.4f}", f"{rest / result.seconds:.0%}", "", ""])
    title = (
        f"rebuild every {interval}: {len(result.front):,} points, {result.evaluations:,} "
        f"evaluations in {result.seconds:.3g} s, stop reason: {result.stop_reason}"
    )
    return [title, *columns(rows), ""]
