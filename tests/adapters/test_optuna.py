import pickle

import numpy as np
import pytest
from runs import trap, trap_and_inverse

pytest.importorskip("optuna")

import optuna

from bism.adapters.optuna import Sampler
from mohboa.adapters.optuna import Sampler as MultiSampler

optuna.logging.set_verbosity(optuna.logging.ERROR)


def bits(trial, n_bits=15):
    return np.array([trial.suggest_categorical(f"x{i}", [False, True]) for i in range(n_bits)])


def objective(trial):
    return float(trap(bits(trial)))


def new_study(**keywords):
    return optuna.create_study(**{"direction": "maximize", "sampler": Sampler(seed=1)} | keywords)


def strings_of(study):
    return [tuple(trial.params.values()) for trial in study.trials]


def test_a_trap_is_solved_without_repeats_and_the_seed_fixes_the_trials():
    study, twin = new_study(), new_study()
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
    assert study.sampler._follower._optimizer.result.fitness == 15


def test_enqueued_added_and_unanswered_trials():
    study = new_study()
    study.optimize(objective, n_trials=3)
    waiting = [study.ask() for _ in range(30)]
    assert len({tuple(bits(trial)) for trial in waiting}) == 30
    for _ in range(20):
        study.enqueue_trial({"x0": True, "x1": False})
    best = study.trials[0]
    params = dict.fromkeys(best.params, True)
    study.add_trial(optuna.create_trial(params=params, distributions=best.distributions, value=15))
    study.optimize(objective, n_trials=900)
    result = study.sampler._follower._optimizer.result
    assert result.fitness == 15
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
    study.optimize(mixed, n_trials=400)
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
