"""The options that both commands share. Nothing here imports numpy, so that help comes at once."""

from argparse import Action, ArgumentParser, ArgumentTypeError, BooleanOptionalAction, Namespace
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

from bism.cli.program import Parser
from bism.engine.settings import KEYWORDS, Keyword

Options: TypeAlias = dict[str, dict[str, Any]]  # `add_argument`'s keywords, by a library keyword


class Package(NamedTuple):
    """What the shared commands need to know about `bism` or `mohboa`."""

    name: str
    methods: Sequence[str]  # the hybrid comes first
    problems: Sequence[str]
    formats: Sequence[str]
    settings: Options  # of its methods


def whole(text: str) -> int:
    """Also 1e6 and 1_000_000."""
    try:
        return int(text)
    except ValueError:
        if not number(text).is_integer():
            raise ArgumentTypeError(f"expected a whole number, not {text!r}") from None
        return int(number(text))


def number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise ArgumentTypeError(f"expected a number, not {text!r}") from None


def numbers(text: str) -> list[float]:
    return [number(part) for part in text.split(",")]


def window(text: str) -> str | int:
    return text if text.isalpha() else whole(text)


def count(help: str, **more: Any) -> dict[str, Any]:
    return {"type": whole, "metavar": "N", "help": help, **more}


def real(help: str, metavar: str = "X", **more: Any) -> dict[str, Any]:
    return {"type": number, "metavar": metavar, "help": help, **more}


def switch(help: str) -> dict[str, Any]:
    return {"action": BooleanOptionalAction, "help": help}


def flag(help: str) -> dict[str, Any]:
    return {"action": "store_true", "default": None, "help": help}


def text(metavar: str, help: str, **more: Any) -> dict[str, Any]:
    return {"metavar": metavar, "help": help, **more}


def choice(help: str, *choices: str, **more: Any) -> dict[str, Any]:
    return {"choices": choices, "help": help, **more}


def option_for(keyword: Keyword) -> dict[str, Any]:
    match keyword.form:
        case "flag":
            return flag(keyword.help)
        case "switch":
            return switch(keyword.help)
        case "N":
            return count(keyword.help)
        case "S" | "X":
            return real(keyword.help, keyword.form)
        case str():
            return text(keyword.form, keyword.help)
    return choice(keyword.help, *keyword.form)


def keywords_of(group: str) -> Options:
    return {name: option_for(each) for name, each in KEYWORDS.items() if each.group == group}


LIMITS, EVALUATION, ONE_RUN = map(keywords_of, ["limits", "evaluation", "one run"])
N_THREADS = EVALUATION["n_threads"]
JSON = flag("print one JSON object, and nothing else, on standard output")
TABLE = text("FILE", "write the evaluations as CSV, which --known reads")
BISECTION: Options = {
    "runs": count("how many runs must all succeed (default: 10)"),
    "start": count("the first population size to try (default: 64)"),
    "max_population": count("the size at which to give up (default: 100000)"),
    "workers": count("share the runs among this many processes"),
}

POPULATION_SIZE = count("a fixed size; by default the method sizes its own population")
NETWORK: Options = {
    "decision_graphs": switch("let the leaves of a bit's tree merge"),
    "max_parents": count("the most parents that a bit may have"),
}
LEARNER: Options = NETWORK | {"penalty": real("the cost of a leaf (default: log2(rows) / 2)")}
HBOA: Options = {
    "rebuild_every": count("generations between builds of a network's structure"),
    "window": text("W", "of restricted replacement: narrow, wide or a number", type=window),
    "clamp": switch("keep probabilities within [1/bits, 1 - 1/bits]"),
    "extra_penalty": real("added to the cost of each leaf of a network"),
    **NETWORK,
}


def add(parser: Parser, title: str, options: Options) -> None:
    group = parser.add_argument_group(title)
    for keyword, details in options.items():
        group.add_argument("--" + keyword.replace("_", "-"), **details)


def given(args: Namespace, *groups: Options) -> dict[str, Any]:
    """The keywords of these groups that the user set."""
    values = {keyword: getattr(args, keyword, None) for group in groups for keyword in group}
    return {keyword: value for keyword, value in values.items() if value is not None}


def without(options: Options, keyword: str) -> Options:
    return {name: details for name, details in options.items() if name != keyword}


def add_command(commands: Any, name: str, handler: str, summary: str, usage: str) -> Parser:
    parser: Parser = commands.add_parser(
        name, help=summary, description=summary, usage=f"%(prog)s {usage}[options]"
    )
    parser.set_defaults(handler=handler)
    return parser


def add_problem(parser: Parser, package: Package) -> None:
    parser.set_defaults(package=package)
    parser.add_argument(
        "problem",
        metavar="PROBLEM",
        nargs="?",
        help=f"one of {', '.join(package.problems)}; an instance file; or FILE.py:NAME, "
        "a function or a Problem",
    )
    options = {
        "bits": count("the size of a named problem or a function"),
        "space": text("FILE", "the variables of a function or a program: TOML, or FILE.py:NAME"),
        "format": choice("of an instance file", *package.formats),
        "scramble": count("a seed with which a named problem moves and flips its bits"),
        "instance": count("the seed of a random problem (default: 0)"),
        "maximize": flag("the direction of a function, a program or a QUBO"),
        "minimize": flag("the other direction"),
        **keywords_of("problem"),
    }
    if package.name == "mohboa":
        options["directions"] = text("max,min,...", "a direction for each objective")
        options["objectives"] = count("of the random knapsack (default: 2)")
        options["target"] = text("POINT", "points to reach, as 3,4 or a file of rows", nargs="+")
    options["traceback"] = flag("show an error's whole traceback")
    add(parser, "problem", options)


def add_method(parser: Parser, methods: Sequence[str], settings: Options) -> None:
    method = choice("(default: %(default)s)", *methods, default=methods[0])
    add(parser, "method", {"method": method, "paper": flag("the published variant"), **settings})


def add_solve(commands: Any, package: Package, handler: str, outputs: Options) -> None:
    parser = add_command(commands, "solve", handler, "optimize a problem", "PROBLEM ")
    parser.usage = (
        f"{parser.usage}\n       %(prog)s --space FILE [options] -- PROGRAM [ARGUMENT ...]"
    )
    parser.epilog = (
        "In a program's arguments, {name} stands for a variable and {scratch} for a fresh folder. "
        "The program prints its value on its last line."
    )
    add_problem(parser, package)
    add(parser, "limits", LIMITS)
    add(parser, "evaluation", EVALUATION | ONE_RUN)
    add_method(parser, package.methods, package.settings)
    add(parser, "output", {"json": JSON, "table": TABLE, **outputs})


def add_bisect(commands: Any, package: Package) -> None:
    summary = "find the least population with which every run succeeds"
    parser = add_command(commands, "bisect", "bism.cli.bisect:bisect", summary, "PROBLEM ")
    add_problem(parser, package)
    add(parser, "bisection", BISECTION)
    add(parser, "limits of each run", LIMITS)
    add(parser, "evaluation", EVALUATION)
    add_method(parser, package.methods[1:], without(package.settings, "population_size"))
    add(parser, "output", {"json": JSON})


def new_parser(name: str, description: str) -> tuple[Parser, Any]:
    """A program's parser, and what its commands are added to."""
    parser = Parser(
        prog=name, description=description, epilog=f"`{name} COMMAND --help` lists options."
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    return parser, parser.add_subparsers(title="commands", metavar="COMMAND", required=True)


class _Version(Action):
    def __call__(self, parser: ArgumentParser, *_: Any, **__: Any) -> None:
        from importlib.metadata import version  # slow to import

        print(parser.prog, version("bism-mohboa"))
        parser.exit()
