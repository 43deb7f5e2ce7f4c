"""The `bism` command."""

from collections.abc import Sequence

from bism.cli import options
from bism.cli.options import add, add_command, choice, count, flag, real, switch, text
from bism.cli.program import Parser, run

ALPHA = real("PAR's tolerance, from 0 to 1 (default: 0.75)")

PACKAGE = options.Package(
    "bism",
    methods=("hybrid", "bism", "hboa"),
    problems=("onemax", "leading-ones", "trap-K", "hiff", "htrap1", "htrap2", "nk-K", "ising"),
    formats=("cnf", "wcnf", "qubo", "maxcut", "ising", "knapsack"),
    settings={
        "population_size": options.POPULATION_SIZE,
        "selection": choice("of parents", "uniform", "roulette", "tournament", "truncation"),
        "alpha": ALPHA,
        "acceptance": real("bism: the chance that a rank-space pick takes the best string left"),
        "keep_constant": switch("bism: let PAR see the columns that have converged"),
        "mutants": real("bism: the share of children that are variations of the best string"),
        **options.HBOA,
    },
)

SOLVE_OUTPUTS = {
    "plot": text("FILE", "draw the best value against evaluations"),
    "plot_generations": text("FILE", "draw the matrix across the run (methods bism and hboa)"),
}
MODEL = {
    "network": flag("learn a Bayesian network in place of blocks"),
    "alpha": ALPHA,
    **options.LEARNER,
    "seed": count("breaks ties (default: 0)", default=0),
    "n_threads": options.N_THREADS,
}
MODEL_OUTPUTS = {
    "json": options.JSON,
    "plot": text("FILE", "draw the matrix ordered by blocks, or the network"),
    "dot": text("FILE", "write the network for Graphviz"),
}
PROFILE = {
    "bits": count("the sizes (default: 250 500 1000, or all of FILE's columns)", nargs="+"),
    "chunk": count("bits in an aligned chunk (default: 5)"),
    "flip": real("the share of bits flipped at random (default: 0)"),
    "repeats": count("builds in each mean (default: 10)", default=10),
    "seed": count("(default: 0)", default=0),
    "n_threads": options.N_THREADS,
}
PROFILE_OUTPUTS = {
    "json": options.JSON,
    "plot": text("FILE", "draw time and bytes against size"),
    "memray": text("FILE", "write a capture of one more build of each, for memray's viewers"),
}


def make_parser() -> Parser:
    parser, commands = options.new_parser(
        "bism", "Optimize black-box functions and programs of discrete variables."
    )
    options.add_solve(commands, PACKAGE, "bism.cli.solve:solve", SOLVE_OUTPUTS)

    summary = "find blocks or a network in a file of strings"
    model = add_command(commands, "model", "bism.cli.model:model", summary, "FILE ")
    model.add_argument("file", metavar="FILE", help="CSV, lines such as 010110, or .npy")
    add(model, "model", MODEL)
    add(model, "output", MODEL_OUTPUTS)

    options.add_bisect(commands, PACKAGE)

    summary = "measure the seconds and bytes of building each model"
    profile = add_command(commands, "profile", "bism.cli.profile:profile", summary, "[FILE] ")
    source = "your own strings (default: three strings of aligned chunks for each bit)"
    profile.add_argument("file", metavar="FILE", nargs="?", help=source)
    add(profile, "measurement", PROFILE)
    add(profile, "output", PROFILE_OUTPUTS)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    return run(make_parser(), argv)
