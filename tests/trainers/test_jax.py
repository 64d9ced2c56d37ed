from support.trainer_examples import assert_learns


def test_the_example_learns_to_remember():
    assert_learns("ppo_jax.py")
