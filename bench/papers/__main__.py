"""Reproduces both papers, and writes a table and a plot for each figure.

Each finished measurement is kept in the output folder, so the same command resumes a stopped run.
"""

import argparse
from importlib import import_module
from pathlib import Path

from bench.papers.study import Study

GROUPS = {
    "counts": ["matrix", "simple_ga", "scaling", "intervals", "clusters"],
    "times": ["model_cost", "speedup"],  # these need a quiet machine
}
FIGURES = [*GROUPS["counts"], *GROUPS["times"]]


def main():
    parser = argparse.ArgumentParser("python -m bench.papers", description=__doc__)
    parser.add_argument("--full", action="store_true", help="at the papers' sizes")
    parser.add_argument("--out", type=Path, default=Path("results"))
    parser.add_argument("--only", nargs="+", choices=[*GROUPS, *FIGURES], default=FIGURES)
    arguments = parser.parse_args()
    study = Study(arguments.out, arguments.full)
    for choice in arguments.only:
        for figure in GROUPS.get(choice, [choice]):
            import_module(f"bench.papers.{figure}").run(study)


if __name__ == "__main__":
    main()
