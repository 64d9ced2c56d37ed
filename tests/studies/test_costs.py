import gymnasium as gym
import pytest

from card_experiments.studies import costs


def test_both_starts_are_timed_in_processes_that_play_a_game():
    seconds = costs.starts("CardEnvs/Lottery-v0")
    assert seconds.keys() == {"first_seconds", "warm_seconds"} and min(seconds.values()) > 0


@pytest.mark.parametrize("env_id", ["CardEnvs/Lottery-v0", "CardEnvs/CardLottery-v0"])
def test_a_tables_bytes_are_those_of_its_snapshot(env_id):
    env = gym.make(env_id).unwrapped
    env.reset(seed=0)
    assert costs.table_bytes(env_id) == sum(map(len, env.get_state().arrays))


def test_every_trainer_is_set_against_recurrent_ppo():
    names = list(costs.training_rates(1))
    results = {
        "memory": costs.memory_growth(20_000),
        "games": {"Lottery": {"first_seconds": 6.04, "warm_seconds": 0.9, "table_bytes": 1200}},
        "stepping_share": costs.stepping_share(1),
        "training_rates": dict(zip(names, (9000, 6000, 3000, 1500), strict=True)),
    }
    assert (
        0 < results["stepping_share"] < 1
        and 10 < results["memory"]["early_mb"] <= results["memory"]["late_mb"]
    )
    games, trainers, _ = costs.tables(results)
    assert games[1] == ["Lottery", "6.0", "0.90", "1,200"]
    assert [(line[0], line[2]) for line in trainers[1:]] == [
        ("our PPO, gru", "3.0"),
        ("our PPO, lstm", "2.0"),
        ("RecurrentPPO", "1.0"),
        ("RecurrentPPO, one shared LSTM", "0.5"),
    ]
