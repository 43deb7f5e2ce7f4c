"""A search that has started, with its ledger and its checkpoint."""

from typing import TYPE_CHECKING

from bism._ext.core.random import Random
from bism._ext.engine.desk import Desk
from bism._ext.engine.ledger import Ledger
from bism._ext.engine.outputs import Outputs
from bism._ext.engine.points import Points
from bism._ext.engine.replay import Replay
from bism._ext.engine.screen import Screen
from bism._ext.engine.search import Search
from bism._ext.engine.sequence import Sequence
from bism.engine.settings import STEERING, Limits, Options
from bism.engine.workers.capacity import FEW_WORKERS, executor_capacity
from bism.seeds import resolve_seed
from bism.spaces import Space

if TYPE_CHECKING:
    from bism.engine.checkpoint import Checkpoint
    from bism.engine.verifying import Evaluate


class Run:
    """Its `settings` are the steering keywords as they were settled, and they never change."""

    def __init__(
        self,
        space: Space,
        signs: list[float],
        several: bool,
        search: Search,
        random: Random,
        cache_bytes: int,
        settings: Options,
    ) -> None:
        self.settings: Options = {name: settings.get(name) for name in STEERING}  # type: ignore[assignment]
        self.seed, self.costly = resolve_seed(settings["seed"]), bool(settings["costly"])
        outputs, noisy = Outputs(signs, several), settings["noisy"]
        sequence = Sequence(search, outputs, random, noisy, cache_bytes, settings["initial"])
        self.ledger = Ledger(sequence, Points(space, settings["dtype"]))
        self.desk = Desk(self.ledger, self.costly)
        self.checkpoint: Checkpoint | None = None
        self.begun = False  # by `ask` or `run`, rather than only looked at or told
        self._verifies = settings["verify_checkpoint"]
        self._set_constraints(settings)

    def gives_way(self, checkpoint: object) -> bool:
        """Whether a call of `run` should start afresh, which loses nothing that was told."""
        if not self.ledger.evaluations:
            return not self.begun or (checkpoint is not None and self.checkpoint is None)
        return not self.begun and self.checkpoint is not None

    def resume(self, checkpoint: "Checkpoint", evaluate: "Evaluate | None") -> None:
        """Replays the file, if there is one. With `evaluate`, it checks the function too."""
        checkpoint.compare(self.settings, self._verifies)
        self.desk.expect(checkpoint.replay(self.ledger))
        if evaluate is not None and self._verifies:
            checkpoint.verify(self.ledger, evaluate)
        checkpoint.begin()
        self.checkpoint = checkpoint

    def take_told_from(self, earlier: "Run") -> None:
        told = {(event.x, *event.answer) for event in self.ledger.told}
        replay = Replay(self.ledger, earlier.ledger.sequence.outputs.n_objectives, {})
        for event in earlier.ledger.told:
            if (event.x, *event.answer) not in told:
                replay.welcome(event)

    def carry_on(self, settings: Options, checkpoint: "Checkpoint | None") -> None:
        """For a later call, which may have another checkpoint or none."""
        if checkpoint is not None:
            checkpoint.rejoin(self.ledger)
            checkpoint.compare(self.settings, settings["verify_checkpoint"])
            checkpoint.begin()
        self.checkpoint = checkpoint
        self.desk.recover()
        self.ledger.points = Points(self.ledger.space, settings["dtype"])
        self._set_constraints(settings)

    def begin(self) -> None:
        """Before evaluations. A checkpoint that misses them can never catch up."""
        self.begun = True
        if self.checkpoint is None:
            self.ledger.unsaved = None

    def prepare(self, settings: Options, limits: Limits) -> None:
        """Applies what may differ from one call to the next."""
        self.ledger.limit(limits)
        if self.costly and self.settings["batch_size"] is None:
            workers = settings["workers"] or 1
            if settings["executor"] is not None:  # one that does not say its size has a few
                workers = executor_capacity(settings["executor"]) or FEW_WORKERS
            self.ledger.set_window(workers)
        if settings["known"] is not None:
            try:
                self.ledger.learn(*settings["known"])
            except (TypeError, ValueError) as error:
                error.add_note("while reading known")
                raise
        self.save()

    def save(self) -> None:
        if self.checkpoint is not None:
            self.checkpoint.save(self.ledger)

    def _set_constraints(self, settings: Options) -> None:
        if settings["constraints"] is not None:
            screen = Screen(settings["constraints"], settings["vectorized"], self.ledger.points)
            self.ledger.sequence.constrain(screen)
