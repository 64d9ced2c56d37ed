import gymnasium as gym
import numpy as np
import pytest

from card_agents import load
from card_agents.pretrained import pretrained_folder
from card_agents.runs.folder import read_run
from card_envs import InputError
from card_experiments.studies.card_lottery.__main__ import drill_run
from card_experiments.studies.card_lottery.drill import ENV_ID, RETURNS, Drill, log_chances_of, sample
from card_experiments.studies.card_lottery.positions import reached, varied
from card_experiments.studies.card_lottery.solver import DRAWN, Positions, solve

TINY = Drill(rounds=1, games=32, batches=2, decisive=16, ordinary=8)


def position_of(env):
    state = env.true_state()
    return Positions(*(np.array([state[name]], np.int8) for name in Positions._fields))


def brute_force(env, action, choices_left):
    """The best return after `action`, found by playing the environment itself, which is then put back."""
    before = env.get_state()
    _, best, ended, _, info = env.step(action)
    while not ended and info["action_mask"].sum() == 1:
        _, best, ended, _, info = env.step(info["action_mask"].argmax())
    if not ended:
        best = -1.0
        for card in np.flatnonzero(info["action_mask"]) if choices_left else ():
            if (best := max(best, brute_force(env, card, choices_left - 1))) > 0:
                break
    env.set_state(before)
    return best


def test_the_solver_agrees_with_brute_force():
    env, random, results_seen, decisive = gym.make(ENV_ID).unwrapped, np.random.default_rng(0), set(), 0
    for seed in range(60):
        info, ended = env.reset(seed=seed)[1], False
        while not ended:
            cards = np.flatnonzero(info["action_mask"])
            if len(cards) > 1 and (position_of(env).holder > 0).sum() <= 8:
                (legal,), (results,) = solve(position_of(env), 4, np.array([10**6]))
                assert np.flatnonzero(legal).tolist() == cards.tolist()
                assert RETURNS[results[cards] + 1] == pytest.approx([brute_force(env, c, 6) for c in cards])
                results_seen |= set(results[cards])
                decisive += len(set(results[cards])) > 1
            _, _, ended, _, info = env.step(random.choice(cards))
    assert results_seen == {-1, 0, 1} and decisive >= 10


@pytest.fixture(scope="module")
def pool():
    return reached(load("pretrained", ENV_ID), ENV_ID, 64, 0)


def test_a_position_beyond_the_budget_prefers_no_card(pool):
    legal, results = solve(pool, 4, np.zeros(len(pool.led), int))
    assert (legal.sum(1) > 1).all() and (results == DRAWN).all()


def test_varied_positions_differ_but_keep_the_hands_sizes_and_the_led_card_out_of_them(pool):
    one = pool.take(np.flatnonzero(pool.led)[:1])
    others = varied(one, 200, np.random.default_rng(0))
    assert len(np.unique(others.holder, axis=0)) > 150
    assert (np.sort(others.holder) == np.sort(one.holder)).all()
    assert not others.holder[:, one.led[0] - 1].any()


def test_a_drill_lowers_the_regret_of_a_network_that_has_much_to_learn(tmp_path, cli, pool):
    cli.json(f"train CardLottery --agent hands --steps 1 --episodes 2 --out {tmp_path / 'raw'}")
    drill_run(
        tmp_path / "raw",
        tmp_path / "drilled",
        Drill(rounds=1, games=64, batches=150, decisive=64, ordinary=8),
    )
    unseen = sample(pool, 2000, True, TINY, np.random.default_rng(1))

    def regret(name):
        log_chances, _ = log_chances_of(load(str(tmp_path / name), ENV_ID).network, unseen)
        return (log_chances.exp() * unseen.regrets).sum(1).mean()

    assert regret("drilled") < 0.9 * regret("raw")
    assert [read_run(tmp_path / name).had_labels for name in ("raw", "drilled")] == [False, True]


def test_it_refuses_another_agent_and_a_used_folder(tmp_path):
    with pytest.raises(InputError, match="takes a run of `hands`"):
        drill_run(pretrained_folder("Lottery", {}), tmp_path, TINY)
    (tmp_path / "config.json").write_text("mine")
    with pytest.raises(InputError, match=r"already has config\.json"):
        drill_run(pretrained_folder(ENV_ID, {}), tmp_path, TINY)
    assert (tmp_path / "config.json").read_text() == "mine"
