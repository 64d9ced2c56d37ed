from card_envs.authoring import CARDS, Record, compiled, shuffle


@compiled
def redeal(state: Record, options: Record) -> None:
    """The learner, in seat 0, has seen only its own card."""
    shuffle(state.streams, CARDS, state.deck[1:])
