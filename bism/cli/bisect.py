"""The `bisect` command."""

from argparse import Namespace
from typing import Any

from bism import bisection
from bism.cli import options
from bism.cli.inputs import load_keywords, load_method, load_problem
from bism.cli.outputs import say, show
from bism.seeds import resolve_seed

_ROW = "{:>10}  {:>9}  {:>11}  {:>8}"


def bisect(args: Namespace) -> int:
    problem = load_problem(args)
    keywords = load_keywords(args, problem, options.BISECTION) | {"seed": resolve_seed(args.seed)}
    means = ("population_size", "evaluations", "seconds")
    trials: list[dict[str, Any]] = []
    fields = {**dict.fromkeys(means), "seed": keywords["seed"], "trials": trials}

    def on_trial(trial: bisection.Trial) -> None:
        trials.append(trial._asdict())
        if not args.json:
            if len(trials) == 1:
                say(args, _ROW.format("population", "successes", "evaluations", "seconds"))
            size, successes, evaluations, seconds = trial
            costs = (f"{evaluations:,.0f}", f"{seconds:.3g}") if successes else ("-", "-")
            say(args, _ROW.format(f"{size:,}", successes, *costs))

    try:
        found = bisection.bisect(problem, load_method(args), on_trial=on_trial, **keywords)
    except KeyboardInterrupt:
        show(args, fields, [f"interrupted, seed {keywords['seed']}"])
        raise
    show(args, fields | {name: getattr(found, name) for name in means}, [repr(found)])
    return 0 if found.population_size else 1
