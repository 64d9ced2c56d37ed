"""Playing a replay through the rules, and saying where a damaged one goes wrong."""

import math
from dataclasses import replace
from pathlib import Path
from reprlib import repr as brief

from card_agents.user_input.text_files import read_text
from card_envs.errors import InputError
from card_envs.registry import describe, resolve_id
from card_experiments.recording.lineup import replay_options
from card_experiments.recording.recorded_game import RecordedGame, checksum
from card_experiments.recording.replays import MAX_BYTES, Replay, Seat, check_keys, parse_replay


def open_replay(path: Path) -> RecordedGame:
    text = read_text(path, MAX_BYTES)
    try:
        return play_back(parse_replay(text))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def play_back(replay: Replay) -> RecordedGame:
    recorded = _deal(replay)
    names = recorded.variant.options.seat_names()
    while not recorded.over:
        due = recorded.due()
        spent = [
            seat for seat in due if recorded.moves_made(seat) == len(replay.seats[names[seat]].actions or ())
        ]
        if spent and replay.result is None:
            break
        recorded.step({seat: _next_action(recorded, seat, replay.seats[names[seat]]) for seat in due})
    for seat, name in enumerate(names):
        if (left := len(replay.seats[name].actions or ()) - recorded.moves_made(seat)) > 0:
            why = "the game has ended" if recorded.over else "another seat's actions have run out"
            raise InputError(f"{why} after action {recorded.moves_made(seat)} of {name}, who has {left} more")
    if replay.result is not None:
        _check_result(replay.result, recorded.result())
    return recorded


def _deal(replay: Replay) -> RecordedGame:
    # A file must never choose code to run. Both `module:id` and the option `game` would import a module.
    if ":" in replay.env:
        raise InputError(
            f"env is {brief(replay.env)}; a replay cannot name a module, so give it with --import"
        )
    try:
        env_id = resolve_id(replay.env[:200])
    except InputError as error:
        raise InputError(f"{error} (for an id of your own, give its module with --import)") from None
    check_keys(replay.options, "options", (), replay_options(describe(env_id).options))
    options = describe(env_id, **replay.options).options
    check_keys(replay.seats, "seats", options.seat_names())
    learner = options.seat_names()[options.learner_seat]
    if replay.seats[learner].actions is None:
        raise InputError(f"seat {learner} has no actions, but it is the one that a replay follows")
    return RecordedGame(replace(replay, env=env_id))


def _next_action(recorded: RecordedGame, seat: int, stored: Seat) -> int:
    options, made, mask = recorded.variant.options, recorded.moves_made(seat), recorded.mask(seat)
    where = f"at step {len(recorded.steps)}, action {made + 1} of {options.seat_names()[seat]}"
    if stored.actions is None or made == len(stored.actions):
        raise InputError(f"{where} is missing: the actions end before the game does")
    action = stored.actions[made]
    if not 0 <= action < len(mask):
        raise InputError(f"{where} is {brief(action)}, outside the action space 0..{len(mask) - 1}")
    where += f" is {action} ({options.action_names(seat)[action]})"
    if not mask[action]:
        raise InputError(f"{where}, which is illegal; the legal actions are {mask.nonzero()[0].tolist()}")
    if stored.checks is not None and list(stored.checks[made : made + 1]) != [
        checksum(recorded.tokens(seat), action)
    ]:
        raise InputError(
            f"{where}, and fails its check: the action or the table differs from the recorded game"
        )
    return action


def _check_result(recorded: dict[str, float], played: dict[str, float]) -> None:
    check_keys(recorded, "result", ["return"], list(played)[1:])  # A game may have gained metrics since.
    for name, value in recorded.items():
        if not math.isclose(played[name], value, abs_tol=1e-6):
            raise InputError(f"its result has {name} {value:g}, but its actions give {played[name]:g}")
