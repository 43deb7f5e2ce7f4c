"""What `mohboa solve` and `mohboa profile` do."""

import csv
from argparse import Namespace
from typing import Any

from bism.checks import check_int
from bism.cli.inputs import load_keywords, load_method, load_problem
from bism.cli.outputs import bit_string, check_outputs, columns, show
from bism.cli.solve import make_optimizer, run_and_report
from bism.seeds import resolve_seed
from mohboa.profiling import RunProfile, profile_run
from mohboa.result import Result


def solve(args: Namespace) -> None:
    check_outputs(args, "front", "plot")
    problem = load_problem(args)
    several = not isinstance(problem.direction, str)
    if args.reference and several and len(args.reference) != len(problem.direction):
        raise ValueError(f"--reference must be {len(problem.direction)} numbers, as in 0,0")
    optimizer = make_optimizer(args, problem)

    def report(result: Result) -> None:
        fields, lines = result.to_dict(), [repr(result)]
        if args.front:
            _write_front(args.front, result)
        elif not args.json:
            points = columns([[f"{value:.12g}" for value in point] for point in result.front])
            lines[:0] = [
                f"{point}  {bit_string(x)}" for point, x in zip(points, result.x, strict=True)
            ]
        try:
            if args.reference:
                fields["hypervolume"] = result.hypervolume(args.reference)
                lines.append(f"hypervolume {fields['hypervolume']:.12g}")
        finally:
            show(args, fields, lines)
        if args.plot:
            from mohboa import plots

            plots.front(result, problem.target).savefig(args.plot)

    run_and_report(lambda: optimizer.run(problem), report)


def _write_front(path: str, result: Result) -> None:
    """A column for each bit, since a spreadsheet would read 0101 as a number."""
    with open(path, "w", newline="") as file:
        writer = csv.writer(file)
        objectives = [f"f{i}" for i in range(1, result.front.shape[1] + 1)]
        writer.writerow(objectives + [f"x{i}" for i in range(result.x.shape[1])])
        for point, x in zip(result.front.tolist(), result.x, strict=True):
            writer.writerow([*point, *bit_string(x)])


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

        plots.profile(runs).savefig(args.plot)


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
