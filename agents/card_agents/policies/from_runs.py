"""The policy that a run's folder holds."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from card_agents.contract.probes import check_probe, probe
from card_agents.learners.building import untrained_policy
from card_agents.policies.padding import PaddedPolicy
from card_agents.runs.folder import CHECKPOINT, CONFIG, WEIGHTS, read_run
from card_agents.runs.models import CoreModel, StockModel, config_keys
from card_agents.runs.run import StoredRun
from card_agents.runs.spaces import spaces_of
from card_agents.runs.tensors import read_tensors, shapes
from card_agents.system.generators import own_generators
from card_agents.user_input.references import allow_imports
from card_agents.user_input.values import set_flags
from card_envs.errors import InputError
from card_envs.registry import card_ids, describe, has_batch, options_to_match


def load_run(folder: Path, env_id: str, options: Mapping[str, Any], device: Any) -> Any:
    """Its agent, to play `env_id` with `options`. Refuses weights that do not fit, and names any damage."""
    variant, run = describe(env_id, **options), read_run(folder)
    if not (folder / WEIGHTS).is_file():
        if (folder / CHECKPOINT).is_file():
            raise InputError(f"the run in {folder} is not finished: go on with card-envs train --resume")
        raise InputError(f"{folder} is damaged: it has no {WEIGHTS}")

    def misfit(detail: str = "") -> InputError:
        return InputError(
            f"the agent in {folder} does not fit {_named(env_id, options)}: it was trained on "
            f"{_named(run.env, run.options)}{detail}{_advice(run, env_id)}"
        )

    if run.game != variant.game.name:
        raise misfit()
    allow_imports(config_keys(run.model), folder / CONFIG)
    model = run.model.with_settings(run.model.settings, f"network_settings of {folder / CONFIG}")
    weights, notes = read_tensors(folder / WEIGHTS)

    reads_both = isinstance(model, CoreModel) or (model.is_ours and not isinstance(model, StockModel))
    encoding = options.get("encoding", run.settings.encoding) if reads_both else run.settings.encoding
    try:
        policy = untrained_policy(model, *spaces_of(env_id, encoding, options), device)
    except InputError as error:
        raise misfit(f" ({error})") from None
    # An agent that climbed a ladder plays a smaller board as it did in training: as a corner of its own.
    if is_padded := bool(run.ladder) and shapes(weights) != shapes(policy.state_dict()):
        seats = variant.options.seat_options()
        boards = [{key: board[key] for key in board.keys() - seats} for board in (run.options, *run.ladder)]
        allow_imports({"env": run.env, "options": boards}, folder / CONFIG)
        policy = untrained_policy(model, *run.spaces(), device)
    if shapes(weights) != shapes(policy.state_dict()):
        if (run.observation_size, run.actions) != (*policy.observation_space.shape, policy.action_space.n):
            raise misfit()
        raise InputError(f"{folder} is damaged: {WEIGHTS} does not fit the network that {CONFIG} describes")
    policy.load_state_dict(weights)
    policy.set_training_mode(False)
    if not model.is_ours:
        with own_generators(1, []):  # Where no outputs are stored, two loads must at least agree.
            again = untrained_policy(model, policy.fields, policy.action_space, device)
        again.load_state_dict(weights)
        check_probe(policy, probe(again) | notes.get("probe", {}), folder / WEIGHTS)
    policy.expects_masks, policy.had_labels = True, run.had_labels
    try:
        return PaddedPolicy(policy, variant) if is_padded else policy
    except InputError:
        raise misfit() from None


def _advice(run: StoredRun, env_id: str) -> str:
    """Only the wall clock lacks an id for each variant. Nothing that the run names is imported."""
    if has_batch(env_id) or run.game != describe(env_id).game.name or run.env not in card_ids():
        return ""
    own = {name: value for name, value in run.options.items() if name != "game"}
    return f". To play that on the wall clock, give {set_flags(options_to_match(env_id, run.env, own))}"


def _named(env_id: str, options: Mapping[str, Any]) -> str:
    listed = ", ".join(f"{name}={value}" for name, value in options.items())
    return f"{env_id} with {listed}" if listed else env_id
