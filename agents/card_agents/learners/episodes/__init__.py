"""Our PPO on whole episodes, so that a gradient can join a card to its use however far apart they lie."""
