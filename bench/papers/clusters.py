"""Second paper, section 5: how success depends on the number of clusters."""

import mohboa
from bench.papers.study import panels
from mohboa.problems import dec3_invdec3, onemax_zeromax

CLUSTERS = (1, 2, 4, 8, 16, 32)


def successes(problem, size, n_clusters, runs):
    settings = {"direction": "maximize", "population_size": size, "n_clusters": n_clusters}
    return sum(
        mohboa.MOHBOA.paper(problem.n_bits, seed=seed, n_threads=1, **settings)
        .run(problem, target=problem.target)
        .stop_reason
        == "target"
        for seed in range(runs)
    )


def run(study):
    runs = 20 if study.full else 5
    figure, axes = panels(2)
    rows = []
    problems = onemax_zeromax(30, scramble=1), dec3_invdec3(30, scramble=1)
    for ax, problem in zip(axes, problems, strict=True):
        name = f"{problem.name} {problem.n_bits}"
        for size in 100, 200, 400:
            counts = [
                study.remember(
                    f"clusters {name} {size} {k} {runs}", successes, problem, size, k, runs
                )
                for k in CLUSTERS
            ]
            rows.append([name, size, *counts])
            ax.semilogx(CLUSTERS, counts, "o-", label=f"population {size}")
        ax.set(title=name, xlabel="clusters", ylabel=f"runs of {runs} that find the whole front")
        ax.set_xticks(CLUSTERS, map(str, CLUSTERS))
        ax.set_xticks([], minor=True)
        ax.set_yticks(range(0, runs + 1, runs // 5))
        ax.legend()
    title = f"Runs of {runs} that find the whole front, by the number of clusters"
    study.table("clusters", title, ["Problem", "Population", *CLUSTERS], rows)
    study.plot("clusters", figure)
