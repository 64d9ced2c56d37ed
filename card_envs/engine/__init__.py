"""What is the same for every game. A game imports `card_envs.authoring`, never this."""
