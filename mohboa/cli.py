"""The `mohboa` command."""

from collections.abc import Sequence

from bism.cli import options
from bism.cli.options import add, choice, count, switch, text
from bism.cli.program import Parser, run

PACKAGE = options.Package(
    "mohboa",
    methods=("hybrid", "mohboa"),
    problems=("onemax-zeromax", "dec3-invdec3", "trap5-invtrap5", "knapsack"),
    formats=("mo-knapsack",),
    settings={
        "population_size": options.POPULATION_SIZE,
        "n_clusters": count("k-means clusters, each with its own network"),
        "selection": choice("of parents", "tournament", "truncation"),
        "replacement": choice("of parents by children", "spreading", "restricted", "elitist"),
        "scale_objectives": switch("give each objective the same range in k-means (default)"),
        "extend_front": options.switch("push the ends of the front outward (default)"),
        **options.HBOA,
    },
)

SOLVE_OUTPUTS = {
    "front": text("FILE", "write the front and its points as CSV"),
    "plot": text("FILE", "draw the front"),
    "reference": text("POINT", "report the hypervolume from this point", type=options.numbers),
}
INTERVALS = count("the intervals to compare (default: 1 2 4 6)", nargs="+", default=[1, 2, 4, 6])


def make_parser() -> Parser:
    description = "Find Pareto fronts of black-box functions and programs of discrete variables."
    parser, commands = options.new_parser("mohboa", description)
    options.add_solve(commands, PACKAGE, "mohboa.commands:solve", SOLVE_OUTPUTS)
    options.add_bisect(commands, PACKAGE)

    summary = "split a run's seconds and bytes by step, for each rebuild interval"
    profile = options.add_command(
        commands, "profile", "mohboa.commands:profile", summary, "PROBLEM "
    )
    options.add_problem(profile, PACKAGE)
    add(profile, "limits of each run", options.LIMITS)
    add(profile, "evaluation", options.EVALUATION)
    options.add_method(profile, ["mohboa"], PACKAGE.settings | {"rebuild_every": INTERVALS})
    add(profile, "output", {"json": options.JSON, "plot": text("FILE", "draw the split")})
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    return run(make_parser(), argv)
