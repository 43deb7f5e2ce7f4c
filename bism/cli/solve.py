"""The `solve` command."""

import sys
from argparse import Namespace
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from functools import partial
from typing import Any, cast

from bism.cli import options
from bism.cli.inputs import load_keywords, load_method, load_problem, refuse
from bism.cli.outputs import bit_string, check_outputs, in_turn, save_picture, show
from bism.cli.outside import Outside, as_json, printable
from bism.cli.tables import write_table
from bism.cli.user_code import is_reference, load
from bism.engine.frames import to_columns
from bism.engine.optimizer import last_result
from bism.engine.result import BaseResult, Result
from bism.problem import Problem
from bism.spaces import Space

LEADING = 5  # variables that are printed with their importance
LEAST_SHARE = 0.02  # below this a variable does not lead
LONG_RUN_SECONDS = 30  # after which a few more for a fit do not matter


def make_optimizer(args: Namespace, problem: Problem) -> Any:
    keywords: dict[str, Any] = {"progress": sys.stderr.isatty()}
    if args.program:
        if args.method == "hybrid":
            keywords["costly"] = True
        if args.executor is None:
            keywords["workers"] = 1  # a worker is killed together with all that it started
    keywords |= load_keywords(args, problem, options.ONE_RUN)
    return load_method(args)(problem.space, direction=problem.direction, **keywords)


def run_and_report(
    args: Namespace, problem: Problem, run: Callable[[], Any], *reports: Callable[[Any], None]
) -> None:
    """Reports the result so far even after Ctrl-C or an error, which then goes on its way.

    The first of `reports` prints it, and the others write files.
    """

    def report(result: BaseResult) -> None:
        steps = [partial(each, result) for each in reports]
        if args.table:
            steps.insert(1, partial(_write_evaluations, args.table, result))
        in_turn(*steps)

    function, earlier = problem.function, last_result()
    is_local = isinstance(function, Outside) and args.executor is None
    with cast(Outside, function).tidying() if is_local else nullcontext():
        try:
            result = run()
        except BaseException:
            if (so_far := last_result()) is not None and so_far is not earlier:
                report(so_far)
            raise
        report(result)


def _write_evaluations(path: str, result: BaseResult) -> None:
    log = result._log
    write_table(path, to_columns(result._space, log))
    if len(log.strings) < log.total:
        print(
            f"{path} holds {len(log.strings):,} of {log.total:,} evaluations, the best and the "
            "latest; bism.read_checkpoint reads all of a checkpoint's",
            file=sys.stderr,
        )


def by_name(space: Space, point: Any) -> list[str]:
    """The whole point, as "name = value" for each variable."""
    if space.is_bits:
        return [bit_string(point)]
    if not space.is_named:
        return [as_json(point)]
    return [printable(f"{name} = {as_json(value)}") for name, value in point.items()]


def leading(shares: Mapping[Any, float] | None, title: str = "leading variables") -> list[str]:
    ranked = [pair for pair in (shares or {}).items() if pair[1] >= LEAST_SHARE][:LEADING]
    listed = ", ".join(f"{name} {share:.0%}" for name, share in ranked)
    return (
        [printable(f"{title}, by share of the variance (an interaction counts for each): {listed}")]
        if ranked
        else []
    )


def importance_of(args: Namespace, result: Any) -> Any:
    """Of the user's own function, unless the fit that it takes would hold up the answer."""
    if not (args.program or is_reference(args.problem)) or result.stop_reason == "interrupted":
        return None
    is_worth_it = result.costly or result.seconds > LONG_RUN_SECONDS or result.terms is not None
    return result.importance if is_worth_it else None


def solve(args: Namespace) -> None:
    check_outputs(args, "table", "plot", "plot_generations")
    problem = load_problem(args)
    optimizer = make_optimizer(args, problem)
    if not hasattr(optimizer, "population"):
        refuse(args, f"the method {args.method!r}", "plot_generations")
    snapshots = {}

    def run() -> Any:
        if not args.plot_generations:
            return optimizer.run(problem)
        from bism.profiling import run_with_snapshots

        callback = args.callback and load(args.callback)
        result, taken = run_with_snapshots(optimizer, problem, callback=callback)
        snapshots.update(taken)
        return result

    def draw(result: Result) -> None:
        if args.plot:
            from bism import plots

            save_picture(plots.convergence(result), args.plot)

    def draw_generations(_: Result) -> None:
        if snapshots:
            from bism import plots

            save_picture(plots.generations(snapshots), args.plot_generations)

    run_and_report(args, problem, run, partial(_print, args, problem), draw, draw_generations)
    if args.plot_generations and not snapshots:
        raise ValueError("the run ended within its first generation, so there is none to plot")


def _print(args: Namespace, problem: Problem, result: Result) -> None:
    point = by_name(problem.space, result.x)  # the result's own summary shortens it
    indent = "  " if problem.space.is_named else "x "
    lines, own = repr(result).splitlines(), len(result._lines_of_x())
    lines[1 : 1 + own] = [indent + line for line in point]
    fields, shares = result.to_dict(), importance_of(args, result)
    lines += leading(shares)
    if shares:
        fields["importance"] = shares
    if isinstance(problem.function, Outside):
        (fields["command"],) = problem.function.lines([result.x])
        lines += ["its command:", fields["command"]]
    show(args, fields, lines)
