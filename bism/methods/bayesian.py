"""What hBOA and mohBOA share: their settings, and the steps around a network."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from bism._ext.core.arithmetic import log2
from bism._ext.core.random import Random
from bism._ext.genetic.selection import tournament
from bism._ext.population import Population
from bism._ext.workspace import Workspace
from bism.checks import check_choice, check_flag, check_int, check_real
from bism.engine.generational import Scored
from bism.methods.evolution import Evolution, check_population_size
from bism.network import (
    MAX_NETWORK_BITS,
    Network,
    chance_penalty,
    learn_network,
    refit_copy,
    sample_packed,
)
from bism.strings import Packed

Selection: TypeAlias = Literal["tournament", "truncation"]
Window: TypeAlias = int | Literal["narrow", "wide"]

USUAL_PENALTY_BITS = 256  # fewer than for a plain table, as selection repeats strings
# Past this, one selection among a self-sized population of random strings shows no linkage.
FIRST_STRUCTURE_BITS = 2048


@dataclass(frozen=True)
class Settings:
    population_size: int | None
    selection: Selection
    rebuild_every: int
    window: Window
    clamp: bool
    extra_penalty: float
    decision_graphs: bool
    max_parents: int | None


def checked_settings(
    n_bits: int,
    population_size: int | None,
    selection: Selection,
    rebuild_every: int,
    window: Window,
    clamp: bool,
    extra_penalty: float | None,
    decision_graphs: bool,
    max_parents: int | None,
) -> Settings:
    check_int("n_bits", n_bits, 1, MAX_NETWORK_BITS)
    if extra_penalty is None:
        extra_penalty = chance_penalty(n_bits, USUAL_PENALTY_BITS)
    return Settings(
        check_population_size(population_size, n_bits),
        check_choice("selection", selection, ("tournament", "truncation")),
        check_int("rebuild_every", rebuild_every, 1),
        check_choice("window", window, ("narrow", "wide"))
        if isinstance(window, str)
        else check_int("window", window, 1),
        check_flag("clamp", clamp),
        check_real("extra_penalty", extra_penalty, 0, 1e9),
        check_flag("decision_graphs", decision_graphs),
        None if max_parents is None else check_int("max_parents", max_parents, 0),
    )


class NetworkBreeder(Evolution):
    """Breeds by sampling networks of selected strings."""

    network: Network | None = None  # the one whose components are reported as `blocks`

    def __init__(
        self, settings: Settings, n_bits: int, random: Random, n_threads: int | None
    ) -> None:
        super().__init__(n_bits, settings.population_size, random, n_threads)
        self.settings, self.mutates = settings, settings.clamp

    @property
    def blocks(self) -> list[list[int]] | None:  # type: ignore[override]
        return None if self.network is None else self.network.blocks

    @property
    def rebuild_is_due(self) -> bool:
        return self.generation % self.settings.rebuild_every == 0

    @property
    def window(self) -> int:
        """How many members a child is compared with, in restricted tournament replacement."""
        window = self.settings.window
        if isinstance(window, str):
            window = (min if window == "narrow" else max)(self.n_bits, self.size // 20)
        return max(1, min(window, self.size))

    def selected(self, members: Scored) -> Scored:
        if self.settings.selection == "truncation":
            return self.best_of(members, (self.size + 1) // 2)
        standings = self.standings_of(members)
        with Workspace("selection") as workspace:
            return members.take(tournament(standings, self.random, workspace))

    def model_of(self, population: Population, structure: Network | None) -> Network:
        """A new network, whose structure is learned unless one is given."""
        if structure is not None:
            return refit_copy(structure, population, self.n_threads)
        in_vain = not (self.generation or self.fixed_size) and self.n_bits > FIRST_STRUCTURE_BITS
        return learn_network(
            population,
            decision_graphs=self.settings.decision_graphs,
            max_parents=0 if in_vain else self.settings.max_parents,
            penalty=log2(len(population)) / 2 + self.settings.extra_penalty,
            n_threads=self.n_threads,
        )

    def sample(self, networks: list[Network], counts: list[int]) -> Packed:
        return sample_packed(networks, counts, self.random, self.settings.clamp, self.n_threads)
