"""First paper, Figure 6: time and bytes of one model build. pyAgrum stands in for WinMine."""

from statistics import fmean
from tempfile import TemporaryDirectory

import memray

from bench.network import greedy_parents
from bench.papers.study import SEED, exponent, log_plot, panels
from bism.profiling import aligned_chunks, profile_models

MODELS = ("SMC + PAR", "network", "pyAgrum")


def peer_bytes(strings):
    """All that pyAgrum allocates while it reads the table and learns, freed or not."""
    with TemporaryDirectory() as folder:
        with memray.Tracker(f"{folder}/capture"):
            greedy_parents(strings)
        with memray.FileReader(f"{folder}/capture") as capture:
            return sum(record.size for record in capture.get_allocation_records())


def costs(n_bits):
    """Seconds and bytes allocated, for each of `MODELS`."""
    strings = aligned_chunks(n_bits, 3 * n_bits, seed=SEED)
    ours = [(cost.seconds, cost.bytes_allocated) for cost in profile_models(strings, n_threads=1)]
    seconds = fmean(greedy_parents(strings)[1] for _ in range(10 if n_bits <= 125 else 1))
    return [*ours, (seconds, peer_bytes(strings))]


def run(study):
    sizes = study.sizes([30, 60, 125], [250, 500])
    measured = {n_bits: study.remember(f"model cost {n_bits}", costs, n_bits) for n_bits in sizes}
    figure, axes = panels(2)
    quantities = [("time", "milliseconds", 1e3), ("bytes", "kilobytes allocated", 1e-3)]
    for column, (name, unit, factor) in enumerate(quantities):
        curves = {
            model: {n_bits: factor * measured[n_bits][index][column] for n_bits in sizes}
            for index, model in enumerate(MODELS)
        }
        rows = []
        for n_bits in sizes:
            matrix, *others = values = [curve[n_bits] for curve in curves.values()]
            cells = [f"{value:,.3f}" if value < 10 else f"{value:,.0f}" for value in values]
            rows.append([n_bits, *cells, *(f"{other / matrix:,.1f}" for other in others)])
        rows.append(["exponent", *map(exponent, curves.values()), "", ""])
        header = ["Bits", *MODELS, *(f"{model} / SMC + PAR" for model in MODELS[1:])]
        study.table(f"model-{name}", f"One build from 3 l strings: {unit}", header, rows)
        log_plot(axes[column], curves, "one build from 3 l strings", unit)
    study.plot("model-cost", figure)
