"""A user's model trains rightly under both of our learners, or is refused before it starts."""

import pytest
import torch
from stable_baselines3.common.callbacks import ConvertCallback
from stable_baselines3.common.vec_env import VecNormalize

import card_envs
from card_agents import RecurrentMaskablePPO, load
from card_agents.learners.episodes.rollout import Tables
from card_agents.learners.episodes.runners import runner_for
from card_agents.runs.tensors import read_tensors, write_tensors
from card_envs import InputError
from card_experiments.jobs.training import read_metrics
from card_experiments.training import recorder, train
from support import cores

STUDY = "CardEnvs/ConcentrationStudy-v0"
LEARNERS = {"episodes": {}, "steps": {"whole_episodes": False, "n_steps": 16, "batch_size": 32}}
both_learners = pytest.mark.parametrize("learner", LEARNERS)


@pytest.fixture(autouse=True)
def no_pictures(saved_figures):
    pass


def trained(out, learner="episodes", options=None, callback=None, **config):
    config = {"num_envs": 4, "curriculum": [], "ladder": [], **LEARNERS[learner], **config}
    return train(STUDY, {"ranks": 2, **(options or {})}, 200, out=out, config=config, callback=callback)


@both_learners
@pytest.mark.parametrize("core", ["Scalar", "Complex", "Double", "BuildsOnFirstUse"])
def test_an_ordinary_core_learns_all_its_weights_and_loads_as_it_was(core, learner, tmp_path):
    seen = []

    def note(local, _):
        policy = local["self"].policy
        seen.append((policy, [each.clone() for each in policy.network.core.parameters()]))
        return True

    loaded = trained(tmp_path, learner, callback=ConvertCallback(note), core=f"support.cores:{core}")
    policy, first = seen[0]
    assert not any(map(torch.equal, first, loaded.network.core.parameters()))
    torch.testing.assert_close(loaded.state_dict(), policy.state_dict(), rtol=0, atol=0)


@both_learners
@pytest.mark.parametrize(
    "model", [{"core": "support.cores:WithDropout"}, {"network": "support.toy_envs:Dropping"}]
)
def test_dropout_does_not_move_the_ratio(model, learner, tmp_path):
    trained(tmp_path, learner, learning_rate=1e-12, **model)
    assert max(abs(float(row["train/approx_kl"])) for row in read_metrics(tmp_path)) < 1e-6


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        ({"core": "support.cores:Reservoir"}, {}, "saved and loaded"),
        ({"network": "support.toy_envs:Projects"}, {}, "saved and loaded"),
        ({"network": "support.toy_envs:NeverClears"}, {}, "does not clear the state"),
        ({"core": "support.cores:FewPositions"}, {"delay": 100}, "cannot take an episode of 117 steps"),
        ({"core": "support.cores:Overflows"}, {"delay": 1024}, "not finite within 1,041 steps"),
    ],
)
def test_a_model_that_cannot_work_is_refused_before_anything_is_written(model, options, message, tmp_path):
    with pytest.raises(InputError, match=message):
        trained(tmp_path / "run", options=options, **model)
    assert not (tmp_path / "run").exists()


def test_outputs_that_are_not_finite_stop_a_rollout(tmp_path):
    policy = trained(tmp_path, core="support.cores:Overflows")
    with pytest.raises(InputError, match="not finite"):
        Tables(STUDY, 2, {"ranks": 2, "delay": 1024}, policy).play(runner_for(policy), 0)


def test_weights_are_not_given_to_code_that_has_changed(cli, monkeypatch):
    monkeypatch.setattr(recorder, "CHECKPOINT_SECONDS", 0)
    trained("finished", core="support.cores:Leaky")
    stop = ConvertCallback(lambda local, _: local["self"].num_timesteps < 100)
    trained("stopped", core="support.cores:Leaky", callback=stop)
    monkeypatch.setattr(cores.Leaky, "finish", lambda self, y: y.tanh())
    for line in (
        f"evaluate {STUDY} finished",
        f"train {STUDY} --init finished --out next",
        f"train {STUDY} --resume --out stopped",
    ):
        assert "no longer give the model that was trained" in cli.refusal(f"{line} --set ranks=2")


def test_weights_from_a_release_that_kept_no_outputs_load_only_if_they_decide_the_model(
    tmp_path, monkeypatch
):
    trained(tmp_path, core="support.cores:Leaky")
    write_tensors(path := tmp_path / "weights.safetensors", read_tensors(path)[0], {"steps": 200})
    assert load(tmp_path, STUDY, ranks=2).network.core.keep == 0.8
    monkeypatch.setattr(
        cores.Leaky, "finish", lambda self, y: y @ vars(self).setdefault("m", torch.randn(64, 64))
    )
    with pytest.raises(InputError, match="outside its state_dict"):
        load(tmp_path, STUDY, ranks=2)


def test_normalised_tokens_are_refused_and_normalised_rewards_are_not():
    def learn(**what):
        envs = VecNormalize(card_envs.make_sb3(STUDY, 2, encoding="tokens"), **what)
        return RecurrentMaskablePPO("mlp", envs, n_steps=4).learn(8)

    assert learn(norm_obs=False).num_timesteps == 8
    with pytest.raises(InputError, match="cannot be normalised"):
        learn()
