"""A Stable-Baselines3 .zip, opened so that it runs no code unless the user trusts it."""

import base64
import io
import json
import zipfile
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import torch
from gymnasium.spaces import Discrete
from sb3_contrib.ars.policies import ARSPolicy
from sb3_contrib.qrdqn.policies import QRDQNPolicy
from stable_baselines3 import DQN
from stable_baselines3.common.policies import BasePolicy
from stable_baselines3.common.save_util import open_path
from stable_baselines3.dqn.policies import DQNPolicy

from card_agents.policies import pickles
from card_agents.policies.sb3_models import SB3Policy
from card_agents.policies.sb3_statistics import statistics_of
from card_agents.system.devices import usable_device
from card_agents.system.generators import own_generators
from card_agents.user_input.trust import current_trust, is_own_code, require_trust
from card_envs.engine.definition.fields import Fields
from card_envs.engine.definition.variant import Variant
from card_envs.errors import InputError

_CLASSES_BY_MODULE = {
    "stable_baselines3.common.policies": "ActorCriticPolicy MultiInputActorCriticPolicy",
    "stable_baselines3.common.torch_layers": "FlattenExtractor CombinedExtractor",
    "stable_baselines3.dqn.policies": "DQNPolicy MultiInputPolicy",
    "sb3_contrib.ars.policies": "ARSPolicy ARSLinearPolicy",
    "sb3_contrib.common.maskable.policies": "MaskableActorCriticPolicy MaskableMultiInputActorCriticPolicy",
    "sb3_contrib.common.recurrent.policies": (
        "RecurrentActorCriticPolicy RecurrentMultiInputActorCriticPolicy"
    ),
    "sb3_contrib.qrdqn.policies": "QRDQNPolicy MultiInputPolicy",
    "card_agents.learners.sequence_buffer": "SequenceBuffer",
    "card_agents.policies.network_policy": "NetworkPolicy",
    "torch.nn.modules.activation": " ".join(torch.nn.modules.activation.__all__),
    "torch.nn.modules.linear": "Identity",
    **{f"torch.optim.{name.lower()}": name for name in ("Adam", "AdamW", "RAdam", "RMSprop", "SGD")},
}
_ALLOWED_CLASSES = {
    f"{module}:{name}" for module, names in _CLASSES_BY_MODULE.items() for name in names.split()
}
_NOT_FOR_PLAY = ("optimizer_class", "optimizer_kwargs", "device")
_FOR_STATISTICS = (
    "observation_space",
    "_last_obs",
    "_last_original_obs",
    "num_timesteps",
    "n_envs",
    "start_time",
)
_SCHEDULES = ("learning_rate", "clip_range", "clip_range_vf")


class _SavedModel:
    """The attributes in a .zip. Each is read only if it is asked for."""

    def __init__(self, file: Any) -> None:
        self._name = getattr(file, "name", "this file") if isinstance(file, io.IOBase) else file
        try:
            with zipfile.ZipFile(file) as archive:
                self.entries, self.weights = json.loads(archive.read("data")), archive.read("policy.pth")
            self.entries["policy_class"]
        except (zipfile.BadZipFile, KeyError, ValueError, TypeError):
            raise InputError(
                f"{self._name} is damaged, or is not what a Stable-Baselines3 model's save writes"
            ) from None

    def value(self, key: str, without: Collection[str] = ()) -> Any:
        """An attribute, less the keys in `without`. One that needs code needs trust."""

        def trimmed(whole: Any) -> Any:
            is_dict = isinstance(whole, dict)
            return {name: each for name, each in whole.items() if name not in without} if is_dict else whole

        entry = self.entries.get(key)
        is_pickled = isinstance(entry, dict) and ":serialized:" in entry
        content = base64.b64decode(entry[":serialized:"]) if is_pickled else b""
        try:
            value = trimmed(pickles.read(content) if is_pickled else entry)
            for reference in _references(value if key == "policy_kwargs" else None):
                if not is_own_code(reference):
                    require_trust(f"{self._name} would run {reference!r}, for its {key}")
                    current_trust().admit(reference.partition(":")[0])
            return trimmed(pickles.rebuilt(value, _allowed_class))
        except pickles.NeedsCodeError as error:
            what = "code of its own" if str(error).startswith("cloudpickle.") else repr(str(error))
            require_trust(f"{self._name} would run {what}, for its {key}")
        return trimmed(pickles.run(content))


def _allowed_class(reference: str) -> type:
    if reference not in _ALLOWED_CLASSES and not is_own_code(reference):
        raise pickles.NeedsCodeError(reference)
    return resolve_name(reference)


def _references(value: Any) -> Iterator[str]:
    """Text that a network may take for "module:name", and import."""
    if isinstance(value, str) and ":" in value:
        yield value
    elif isinstance(value, pickles.Request) and value.reference != f"{Fields.__module__}:Fields":
        yield from _references([value.arguments, value.items, value.state])
    elif isinstance(value, dict | list | tuple | set | frozenset):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _references(each)


def load_zip(path: Path, variant: Variant, device: Any = "cpu") -> SB3Policy:
    """Its policy, to play `variant`. What only training needs, such as a schedule, is never read."""
    saved = _SavedModel(path)
    try:
        with own_generators(0, []):  # Building a network draws its first weights.
            player = _player(saved, path, usable_device(device))
        fields = variant.fields(variant.encoding_for(player))
        return SB3Policy(
            player, statistics_of(path, {key: saved.value(key) for key in _FOR_STATISTICS}, fields)
        )
    except InputError:
        raise
    except Exception as error:
        cause = " ".join(str(error).split())
        raise InputError(f"{path} cannot be loaded: {type(error).__name__}: {cause}") from error


def _player(saved: _SavedModel, path: Path, device: Any) -> Any:
    spaces = saved.value("observation_space"), saved.value("action_space")
    if not isinstance(spaces[1], Discrete):
        raise InputError(f"{path} holds a model that has no discrete actions")
    kind = saved.value("policy_class")
    if not issubclass(kind, BasePolicy):
        raise InputError(f"{path} is damaged: {kind.__name__} is not a policy")
    schedule = () if issubclass(kind, ARSPolicy) else (lambda progress_remaining: 0.0,)
    policy = kind(*spaces, *schedule, **saved.value("policy_kwargs", without=_NOT_FOR_PLAY))
    policy.load_state_dict(torch.load(io.BytesIO(saved.weights), "cpu", weights_only=True))
    policy.to(device)
    if not isinstance(policy, DQNPolicy | QRDQNPolicy):
        return policy
    # It is the algorithm that explores, and QR-DQN does so as DQN does.
    model: Any = DQN(kind, None, device=device, _init_setup_model=False)  # type: ignore[arg-type]
    model.policy, model.exploration_rate = policy, saved.value("exploration_rate")
    model.observation_space, model.action_space = spaces
    return model


def steps_trained(path: Path) -> int:
    """The `num_timesteps` of a saved model."""
    return _SavedModel(path).value("num_timesteps")


def saved_objects(path: Any, given: Mapping[str, Any]) -> dict[str, Any]:
    """`custom_objects` with which Stable-Baselines3's `load` unpickles nothing itself. Those `given` win."""
    file = open_path(path, "r", suffix="zip")
    try:
        saved = _SavedModel(file)
    finally:
        if file is not path:
            file.close()
    objects = {"env": None, "lr_schedule": None, **given}  # `load` makes both again.
    for key in saved.entries.keys() - objects.keys():
        try:
            objects[key] = saved.value(key)
        except InputError as refusal:
            if key not in _SCHEDULES:
                raise
            objects[key] = _UnreadSchedule(str(refusal))
    return objects


class _UnreadSchedule:
    """In place of a schedule that is code. The model plays, and is refused only if it goes on to learn."""

    def __init__(self, refusal: str) -> None:
        self._refusal = refusal

    def __call__(self, progress_remaining: float) -> float:
        if progress_remaining < 1:
            raise InputError(self._refusal)
        return 0.0
