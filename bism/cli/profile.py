"""The `profile` command."""

from argparse import Namespace
from collections.abc import Iterator

from bism._ext.population import Population
from bism.checks import check_int
from bism.cli import options
from bism.cli.inputs import refuse
from bism.cli.outputs import check_outputs, columns, save_picture, show
from bism.extras import needs_extra
from bism.problems import read_table
from bism.profiling import MODELS, ModelCost, aligned_chunks, profile_models

DEFAULT_BITS = (250, 500, 1000)
MAX_CHUNKED_BITS = 25_000


def _populations(args: Namespace) -> Iterator[Population]:
    if args.file is None:
        shape = options.given(args, {"chunk": {}, "flip": {}})
        for size in [check_int("bits", n, 1, MAX_CHUNKED_BITS) for n in args.bits or DEFAULT_BITS]:
            yield Population(aligned_chunks(size, 3 * size, seed=args.seed, **shape))
    else:
        refuse(args, "a file of strings", "chunk", "flip")
        strings = read_table(args.file).strings
        width = strings.shape[1]
        for size in [check_int("bits", n, 1, width) for n in args.bits or [width]]:
            yield Population(strings[:, :size])


def profile(args: Namespace) -> None:
    check_outputs(args, "plot", "memray")
    if args.memray:
        with needs_extra("memray"):
            import memray
    costs: list[ModelCost] = []
    captured = []
    try:
        for population in _populations(args):
            costs += profile_models(
                population, repeats=args.repeats, seed=args.seed, n_threads=args.n_threads
            )
            captured += [population] if args.memray else []
    finally:
        if costs:
            _report(args, costs)
    if args.memray:  # apart from the timed builds, which tracking would slow
        destination = memray.FileDestination(args.memray, overwrite=True)
        with memray.Tracker(destination=destination):
            for population in captured:
                for build in MODELS.values():
                    build(population, seed=args.seed, n_threads=args.n_threads)


def _report(args: Namespace, costs: list[ModelCost]) -> None:
    rows = [["model", "bits", "strings", "seconds", "bytes allocated", "peak bytes"]]
    for model, n_bits, n_strings, seconds, allocated, peak in costs:
        rows.append(
            [
                model,
                f"{n_bits:,}",
                f"{n_strings:,}",
                f"{seconds:.6f}",
                f"{allocated:,}",
                f"{peak:,}",
            ]
        )
    fields = {"repeats": args.repeats, "costs": [cost._asdict() for cost in costs]}
    show(args, fields, columns(rows))
    if args.plot:
        from bism import plots

        save_picture(plots.profile(costs), args.plot)
