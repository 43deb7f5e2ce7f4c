"""The `model` command."""

from argparse import Namespace
from typing import Any

from bism.cli import options
from bism.cli.inputs import refuse
from bism.cli.outputs import check_outputs, save_picture, show
from bism.files import replace_text
from bism.linkage import building_blocks
from bism.network import learn_network
from bism.problems import Table, read_table


def model(args: Namespace) -> None:
    check_outputs(args, "plot", "dot")
    if args.network:
        refuse(args, "a network", "alpha")
    else:
        refuse(args, "blocks; add --network", "dot", *options.LEARNER)
    table = read_table(args.file)
    n_strings, n_bits = table.strings.shape
    fields = {"n_strings": n_strings, "n_bits": n_bits, "names": table.names}
    keywords = options.given(args, {"alpha": {}, "seed": {}, "n_threads": {}}, options.LEARNER)
    (_network if args.network else _blocks)(args, table, fields, keywords)


def _named(table: Table, positions: Any) -> list[Any]:
    return [table.names[position] if table.names else position for position in positions]


def _quoted(name: str) -> str:
    """Quotes a name that would be misread in a list, or that would act on a terminal."""
    if not name.isprintable():
        return repr(name)
    return f'"{name}"' if "," in name else name


def _listed(names: list[Any]) -> str:
    return ", ".join(_quoted(str(name)) for name in names)


def _blocks(args: Namespace, table: Table, fields: dict[str, Any], keywords: Any) -> None:
    blocks = building_blocks(table.strings, **keywords)
    named = [_named(table, block) for block in blocks]
    show(args, fields | {"blocks": named}, map(_listed, named))
    if args.plot:
        from bism import plots

        save_picture(plots.matrix(table.strings, blocks, names=table.names), args.plot)


def _network(args: Namespace, table: Table, fields: dict[str, Any], keywords: Any) -> None:
    network = learn_network(table.strings, **keywords)
    parents = [_named(table, positions) for positions in network.parents]
    lines = (
        _listed(_named(table, [bit])) + (f" <- {_listed(own)}" if own else "")
        for bit, own in enumerate(parents)
    )
    show(args, fields | {"parents": parents}, lines)
    if args.dot:
        replace_text(args.dot, network.to_dot(names=table.names))
    if args.plot:
        from bism import plots

        save_picture(plots.network(network, names=table.names), args.plot)
