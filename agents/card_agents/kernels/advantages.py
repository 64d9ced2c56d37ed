"""Generalised advantage estimation (Schulman et al., 2016), from each of a table's choices to its next."""

from card_agents.kernels.vectors import kernel
from card_envs.engine.definition.records import Array


@kernel
def estimate_advantages(
    rewards: Array,
    values: Array,
    is_choice: Array,
    final_values: Array,
    discounts: Array,
    gae_lambda: float,
    advantages: Array,
) -> None:
    """`final_values` is `[tables]`, and the other arrays are `[decisions, tables]`.

    A choice's discount is on its value, as seen from the choice before. A last row is for the final values.
    """
    for table in range(len(final_values)):
        next_value, next_advantage, earned = final_values[table], 0.0, 0.0
        gamma = discounts[-1, table]
        for row in range(len(rewards) - 1, -1, -1):
            earned += rewards[row, table]
            ahead = gamma * (next_value + gae_lambda * next_advantage)
            advantages[row, table] = earned + ahead - values[row, table]
            if is_choice[row, table]:
                next_value, next_advantage, earned = values[row, table], advantages[row, table], 0.0
                gamma = discounts[row, table]
