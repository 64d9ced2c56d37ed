from card_envs.authoring import Options, View


def describe(options: Options, view: View, seat: int) -> str:
    moves = [("pass", "bet")[move - 1] for move in view["moves"] if move]
    return f"you hold {'JQK'[view['card']]}; moves so far: {', '.join(moves) or 'none'}"
