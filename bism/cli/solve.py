"""The `solve` command."""

import sys
from argparse import Namespace
from collections.abc import Callable
from typing import Any

from bism.cli import options
from bism.cli.inputs import load_keywords, load_method, load_problem, refuse
from bism.cli.outputs import bit_string, check_outputs, show
from bism.cli.user_code import load
from bism.engine.optimizer import last_result
from bism.engine.result import Result
from bism.problem import Problem


def make_optimizer(args: Namespace, problem: Problem) -> Any:
    keywords = {"progress": sys.stderr.isatty()} | load_keywords(args, problem, options.ONE_RUN)
    return load_method(args)(problem.n_bits, direction=problem.direction, **keywords)


def run_and_report(run: Callable[[], Any], report: Callable[[Any], None]) -> None:
    """Reports the result so far even after Ctrl-C or an error, which then goes on its way."""
    earlier = last_result()
    try:
        result = run()
    except BaseException:
        if (so_far := last_result()) is not None and so_far is not earlier:
            report(so_far)
        raise
    report(result)


def solve(args: Namespace) -> None:
    check_outputs(args, "plot", "plot_generations")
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

    def report(result: Result) -> None:
        summary = repr(result).splitlines()
        summary[1] = f"x {bit_string(result.x)}"  # the summary shortens a long string
        show(args, result.to_dict(), summary)
        if args.plot or snapshots:
            from bism import plots

            if args.plot:
                plots.convergence(result).savefig(args.plot)
            if snapshots:
                plots.generations(snapshots).savefig(args.plot_generations)

    run_and_report(run, report)
    if args.plot_generations and not snapshots:
        raise ValueError("the run ended within its first generation, so there is none to plot")
