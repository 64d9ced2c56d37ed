"""How fast the games step and the learner learns, beside peers in the same run."""
