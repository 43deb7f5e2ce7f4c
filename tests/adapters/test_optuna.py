import copy
import math
import pickle

import numpy as np
import pytest
from runs import trap, trap_and_inverse

pytest.importorskip("optuna")

import optuna
from optuna.distributions import FloatDistribution, IntDistribution
from optuna.samplers import PartialFixedSampler, RandomSampler
from optuna.testing import pytest_samplers as suite

from bism.adapters.optuna import Sampler
from bism.adapters.optuna.scales import Scale
from bism.adapters.optuna.search import Search
from mohboa.adapters.optuna import Sampler as MultiSampler

optuna.logging.set_verbosity(optuna.logging.ERROR)
pytestmark = pytest.mark.filterwarnings("ignore::optuna.exceptions.ExperimentalWarning")


def bits(trial, n_bits=15):
    return np.array([trial.suggest_categorical(f"x{i}", [False, True]) for i in range(n_bits)])


def objective(trial):
    return float(trap(bits(trial)))


def new_study(**keywords):
    return optuna.create_study(**{"direction": "maximize", "sampler": Sampler(seed=1)} | keywords)


def optimizer_of(study):
    return study.sampler._searches[frozenset()].optimizer


def ones(trial):
    return int(bits(trial, 20).sum())


def strings_of(study):
    return [tuple(trial.params.values()) for trial in study.trials]


def test_a_trap_is_solved_without_repeats_and_the_seed_fixes_the_trials():
    study, twin = (new_study(sampler=Sampler(seed=1, costly=False)) for _ in range(2))
    study.optimize(objective, n_trials=700)
    twin.optimize(objective, n_trials=50)
    twin = pickle.loads(pickle.dumps(twin))
    twin.optimize(objective, n_trials=50)
    assert (study.best_value, len(set(strings_of(study)))) == (15, 700)
    assert strings_of(twin) == strings_of(study)[:100]


@pytest.mark.parametrize("method", ["hybrid", "mohboa"])
def test_several_objectives_and_trials_past_the_last_new_string(method):
    study = optuna.create_study(
        directions=["maximize", "minimize"], sampler=MultiSampler(method, seed=1)
    )
    study.optimize(lambda trial: (trap_and_inverse(bits(trial, 5)) * [1, -1]).tolist(), 40)
    assert {tuple(trial.values) for trial in study.best_trials} == {(5, -4), (4, -5)}
    assert len(set(strings_of(study)[:32])) == 32


def test_failed_and_pruned_trials_on_threads_never_mislead_it():
    def flaky(trial):
        x = bits(trial)
        if x[0] and not x[1] and x[7]:
            raise ValueError
        if x[2] and not x[3] and x[12]:
            trial.report(1000, step=0)
            raise optuna.TrialPruned
        return float(x.sum())

    study = new_study(pruner=optuna.pruners.HyperbandPruner(max_resource=9))
    study.optimize(flaky, n_trials=400, n_jobs=4, catch=ValueError)
    assert study.best_value == 15
    assert len({trial.state for trial in study.trials}) == 3
    assert optimizer_of(study).result.fitness == -15


def test_enqueued_added_and_unanswered_trials():
    study = new_study(sampler=Sampler(seed=1, costly=False))
    study.optimize(objective, n_trials=3)
    waiting = [study.ask() for _ in range(30)]
    assert len({tuple(bits(trial)) for trial in waiting}) == 30
    for _ in range(20):
        study.enqueue_trial({"x0": True, "x1": False})
    best = study.trials[0]
    params = dict.fromkeys(best.params, True)
    study.add_trial(optuna.create_trial(params=params, distributions=best.distributions, value=15))
    study.optimize(objective, n_trials=900)
    result = optimizer_of(study).result
    assert result.fitness == -15
    assert result.model_builds or result.terms  # the search went on past the unanswered trials


def test_a_stored_study_is_taken_up_by_a_new_sampler():
    storage = optuna.storages.InMemoryStorage()
    new_study(storage=storage, study_name="kept").optimize(objective, n_trials=60)
    study = optuna.load_study(study_name="kept", storage=storage, sampler=Sampler(seed=1))
    study.optimize(objective, n_trials=60)
    assert len(set(strings_of(study))) == 120


def test_every_kind_of_parameter_conditions_and_constraints():
    def mixed(trial):
        trial.suggest_float("ignored", 0, 1)
        total = sum(trial.suggest_int(f"int{i}", 2, 5, step=3) == 5 for i in range(10))
        trial.set_constraint("few", total - 4)
        total += trial.suggest_float("float", 0.1, 0.3, step=0.2) > 0.2
        if trial.suggest_categorical("kind", [None, "deep"]):
            total += sum(trial.suggest_int(f"deep{i}", 0, 1) for i in range(10))
        return total

    study = new_study()
    study.optimize(mixed, n_trials=200)
    assert study.best_value == 15


def test_one_sampler_serves_studies_in_turn():
    sampler = Sampler(seed=1)
    for direction, best in [("maximize", 8), ("minimize", 0)]:
        study = new_study(sampler=sampler, direction=direction, study_name="same")
        study.optimize(lambda trial: bits(trial, 8).sum(), n_trials=60)
        assert study.best_value == best


def test_mistakes_are_named():
    with pytest.raises(ValueError, match=r"mohboa\.adapters"):
        optuna.create_study(directions=["maximize"] * 2, sampler=Sampler()).ask()
    with pytest.raises(TypeError, match="checkpoint"):
        Sampler(checkpoint="run.db")


class TestOptunasOwnSuite(
    suite.BasicSamplerTestCase, suite.RelativeSamplerTestCase, suite.MultiObjectiveSamplerTestCase
):
    @pytest.fixture
    def sampler(self):
        return MultiSampler


@pytest.mark.parametrize(
    "distribution",
    [
        IntDistribution(-7, 20, step=3),
        IntDistribution(1, 300, log=True),
        FloatDistribution(-0.3, 0.9, step=0.1),
        FloatDistribution(1e-300, 1e300, log=True),
        FloatDistribution(-1.5e308, 1.5e308),
    ],
)
def test_a_scale_holds_each_allowed_value_in_order(distribution):
    scale = Scale.of(distribution)
    values = [scale.value_at(index) for index in range(scale.steps + 1)]
    assert all(distribution._contains(value) for value in values)
    assert values == sorted(values) == [scale.value_at(scale.index_of(each)) for each in values]
    if distribution.step:
        count = round((distribution.high - distribution.low) / distribution.step) + 1
        assert len(set(values)) == count


def test_numbers_and_choices_are_searched_in_their_own_scales():
    def mixed(trial):
        return (
            abs(math.log10(trial.suggest_float("rate", 1e-9, 1, log=True)) + 7)
            + abs(math.log10(trial.suggest_int("size", 1, 10**9, log=True)) - 2)
            + abs(trial.suggest_int("far", -(10**12), 10**12) / 10**12 - 0.5)
            + trial.suggest_float("single", 0, 0)
            + (trial.suggest_categorical("kind", ["a", None, 3, math.nan, 2.5]) != 3)
        )

    study = new_study(direction="minimize")
    study.optimize(mixed, n_trials=150)
    assert study.best_value < 0.1


def test_unused_parameters_cause_no_repeats_and_few_rebuilds(monkeypatch):
    def branching(trial):
        branch = trial.suggest_int("branch", 0, 99)
        return trial.suggest_int(f"leaf{branch}", 0, 3) - abs(branch - 60)

    built, build = [], Search.__init__
    monkeypatch.setattr(Search, "__init__", lambda *given: built.append(build(*given)))
    study = new_study()
    study.optimize(branching, n_trials=150)
    assert study.best_value == 3
    assert len(built) <= 20 < len({trial.params["branch"] for trial in study.trials})
    assert len(set(strings_of(study))) >= 135


def test_each_choice_of_a_switch_is_tuned_and_the_best_gets_most_trials():
    def models(trial):
        model = trial.suggest_categorical("model", ["plain", "easy", "broken", "fussy"])
        if model == "broken":
            raise ValueError
        if model == "fussy":
            return sum(30 * (trial.suggest_float(name, 0, 1) - 0.8) ** 2 for name in "abc")
        return 0.6 if model == "plain" else 0.3 + trial.suggest_float("x", 0, 0.1)

    study = new_study(direction="minimize")
    study.optimize(models, n_trials=100, catch=ValueError)
    chosen = [trial.params["model"] for trial in study.trials]
    assert study.best_value < 0.1
    assert chosen.count("fussy") > 50 > 5 * chosen.count("broken")


def test_ranges_that_move_or_depend_on_each_other_are_followed():
    study = new_study()
    for low, high, peak in [(0, 10, 9), (0, 5, 2), (100, 200, 170)]:
        bounds = low, high
        study.optimize(lambda t, b=bounds, p=peak: -abs(t.suggest_float("x", *b) - p), 60)
        values = [trial.params["x"] for trial in study.trials[-60:]]
        assert low <= min(values) <= max(values) <= high
        assert peak == 2 or min(abs(value - peak) for value in values) < (high - low) / 100

    def nested(trial):
        top = trial.suggest_int("top", 1, 100)
        return -abs(top - 70) - abs(trial.suggest_int("below", 0, top) - 50)

    study = new_study()
    study.optimize(nested, n_trials=150)
    assert study.best_value >= -1


@pytest.mark.parametrize("enqueued", [False, True])
def test_the_rest_is_searched_around_fixed_values(enqueued):
    def agreeing(trial):
        x = bits(trial, 12)
        return int((x == x[0]).sum() + 20 * x[0])

    study = new_study()
    study.optimize(agreeing, n_trials=30)
    if enqueued:
        for _ in range(50):
            study.enqueue_trial({"x0": False})
    else:
        study.sampler = PartialFixedSampler({"x0": False}, study.sampler)
    study.optimize(agreeing, n_trials=50)
    assert max(trial.value for trial in study.trials if not trial.params["x0"]) == 12
    assert len(set(strings_of(study))) == 80


def test_the_rest_is_searched_while_an_enqueued_value_keeps_changing():
    study = new_study()
    for number in range(60):
        study.enqueue_trial({"": number / 100})
    study.optimize(lambda trial: bits(trial, 12).sum() + trial.suggest_float("", 0, 1), 60)
    assert study.best_value > 12


@pytest.mark.parametrize("head_start", [0, 10])
def test_copies_on_one_storage_share_the_work(head_start):
    study = new_study()
    study.optimize(ones, n_trials=head_start)
    copies = [copy.copy(study) for _ in range(4)]
    for each in copies:
        each.sampler = pickle.loads(pickle.dumps(study.sampler))
    for _ in range(25):
        trials = [each.ask() for each in copies]
        for each, trial, value in zip(copies, trials, list(map(ones, trials)), strict=True):
            each.tell(trial, value)
    assert (study.best_value, len(set(strings_of(study)))) == (20, 100 + head_start)


def test_reseeding_parts_two_equal_studies():
    studies = [new_study(), new_study()]
    for study in studies:
        study.optimize(objective, n_trials=3)
        study.sampler.reseed_rng()
        study.optimize(objective, n_trials=20)
    first, second = map(strings_of, studies)
    assert (first[:3] == second[:3], first == second) == (True, False)


def test_a_sampler_swapped_in_mid_trial():
    ours = Sampler(seed=1)

    def swapping(trial):
        order = [RandomSampler(trial.number), ours][:: 1 if trial.number % 2 else -1]
        for sampler, n_bits in zip(order, (10, 20), strict=True):
            trial.study.sampler = sampler if trial.number < 20 else ours
            bits(trial, n_bits)
        return ones(trial)

    study = new_study(sampler=RandomSampler(0))
    study.optimize(swapping, n_trials=120)
    assert study.best_value == 20


def test_pruned_trials_point_the_way():
    def training(trial):
        final = sum((trial.suggest_float(f"x{i}", 0, 1) - 0.3) ** 2 for i in range(3))
        trial.report(final + 5, step=0)
        if trial.should_prune():
            raise optuna.TrialPruned
        return final

    study = new_study(direction="minimize")
    study.optimize(training, n_trials=100)
    assert study.best_value < 0.01
    assert any(trial.state.name == "PRUNED" for trial in study.trials)
    assert all(outcome.losses for outcome in study.sampler._history.outcomes)
