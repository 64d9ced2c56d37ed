"""Proximal policy optimisation (Schulman et al., 2017) with recurrent state and action masks."""

from collections.abc import Iterator, Mapping
from itertools import chain
from typing import Any, Self

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3.common.buffers import RolloutBuffer
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.on_policy_algorithm import OnPolicyAlgorithm
from stable_baselines3.common.type_aliases import GymEnv, Schedule
from stable_baselines3.common.utils import explained_variance
from stable_baselines3.common.vec_env import VecEnv
from torch import Tensor, nn

from card_agents.cores.state import State
from card_agents.learners.base import NetworkLearner, learn_as_it_plays
from card_agents.learners.sequence_buffer import SequenceBuffer
from card_agents.policies.network_policy import NetworkPolicy, checked_masks
from card_agents.policies.sb3_zips import saved_objects
from card_agents.runs.catalogue import NETWORKS
from card_agents.runs.models import NetworkModel
from card_agents.runs.settings import OurPPOSettings
from card_agents.user_input.trust import trusting
from card_agents.user_input.values import refuse_unknown
from card_envs.engine.definition.fields import Fields
from card_envs.errors import InputError

# As in Stable-Baselines3, an update ends when the divergence passes `target_kl` by this factor.
_KL_SLACK = 1.5
_DEFAULT = OurPPOSettings()
_STOCK_NAMES = {"MlpPolicy": "mlp", "MlpLstmPolicy": "lstm"}


def _policy_arguments(
    policy: Any, policy_kwargs: Mapping[str, Any], network_settings: Mapping[str, Any]
) -> dict[str, Any]:
    """`policy_kwargs` holds the optimizer's class and keywords, and settings of the network."""
    network, settings = _STOCK_NAMES.get(policy, policy), {**policy_kwargs, **network_settings}
    arguments = {
        name: settings.pop(name) for name in ("optimizer_class", "optimizer_kwargs") if name in settings
    }
    if network in ("mlp", "gru", "lstm") and "net_arch" in settings:
        layers = settings.pop("net_arch")
        if not isinstance(layers, list | tuple) or len(set(layers)) != 1:
            raise InputError(f"net_arch got {layers!r}; it takes layers of one width, such as [64, 64]")
        settings |= {"width": layers[0], "depth": len(layers)}
    if isinstance(network, str) and network in NETWORKS:
        known = NetworkModel(agent=network, network=network).defaults()
        refuse_unknown(settings, known, f"the settings of network {network}")
    return arguments | {"network": network, "network_settings": settings}


class RecurrentMaskablePPO(NetworkLearner, OnPolicyAlgorithm):
    """PPO for any environment with `Discrete` actions. It uses `action_masks()` if the environment has it.

    `policy` is a network's name, "module:Class" or a class. A minibatch is whole sequences of `n_steps`,
    about `batch_size` steps in all. State is carried from one rollout to the next, so an episode may be of
    any length; gradients reach back to the start of the rollout. Rewards are multiplied by `reward_scale`.
    With `by_trial`, `gamma` discounts only between the trials of a game that has them.
    The other arguments are those of Stable-Baselines3's PPO. `policy_kwargs` takes `optimizer_class`,
    `optimizer_kwargs`, a `net_arch` of one width, and the network's own settings.
    """

    policy: NetworkPolicy  # type: ignore[assignment]
    rollout_buffer: SequenceBuffer

    def __init__(
        self,
        policy: str | type[nn.Module],
        env: GymEnv | str | None,
        learning_rate: float | Schedule = _DEFAULT.learning_rate,
        n_steps: int = _DEFAULT.n_steps,
        batch_size: int = _DEFAULT.batch_size,
        n_epochs: int = _DEFAULT.n_epochs,
        gamma: float = _DEFAULT.gamma,
        gae_lambda: float = _DEFAULT.gae_lambda,
        clip_range: float | Schedule = _DEFAULT.clip_range,
        ent_coef: float = _DEFAULT.ent_coef,
        vf_coef: float = _DEFAULT.vf_coef,
        max_grad_norm: float = _DEFAULT.max_grad_norm,
        reward_scale: float = _DEFAULT.reward_scale,
        network_settings: Mapping[str, Any] | None = None,
        stats_window_size: int = 100,
        tensorboard_log: str | None = None,
        verbose: int = 0,
        seed: int | None = None,
        device: torch.device | str = "cpu",
        _init_setup_model: bool = True,
        *,
        by_trial: bool = True,
        clip_range_vf: float | Schedule | None = None,
        normalize_advantage: bool = True,
        target_kl: float | None = None,
        policy_kwargs: Mapping[str, Any] | None = None,
        use_sde: bool = False,
        sde_sample_freq: int = -1,
        rollout_buffer_class: type[SequenceBuffer] | None = None,
        rollout_buffer_kwargs: dict[str, Any] | None = None,
    ) -> None:
        if use_sde:
            raise InputError("use_sde is for continuous actions, and this learner's are discrete")
        super().__init__(
            NetworkPolicy,  # type: ignore[arg-type]
            env,  # type: ignore[arg-type]
            learning_rate=learning_rate,
            n_steps=n_steps,
            gamma=gamma,
            gae_lambda=gae_lambda,
            ent_coef=ent_coef,
            vf_coef=vf_coef,
            max_grad_norm=max_grad_norm,
            use_sde=False,
            sde_sample_freq=sde_sample_freq,
            rollout_buffer_class=rollout_buffer_class or SequenceBuffer,
            rollout_buffer_kwargs=rollout_buffer_kwargs,
            stats_window_size=stats_window_size,
            tensorboard_log=tensorboard_log,
            verbose=verbose,
            seed=seed,
            device=device,
            _init_setup_model=False,
            supported_action_spaces=(spaces.Discrete,),
        )
        self.batch_size = batch_size
        self.n_epochs = n_epochs
        self.clip_range = clip_range
        self.reward_scale, self.by_trial = reward_scale, by_trial
        self.clip_range_vf, self.normalize_advantage, self.target_kl = (
            clip_range_vf,
            normalize_advantage,
            target_kl,
        )
        self.policy_kwargs = {
            **_policy_arguments(policy, policy_kwargs or {}, network_settings or {}),
            "fields": self._fields(),
            "expects_masks": self._needs_masks(),
        }
        if _init_setup_model:
            self._setup_model()

    def _needs_masks(self) -> bool:
        if self.env is None or not self.env.has_attr("action_masks"):
            return False
        return not self.env.has_attr("variant") or self.env.get_attr("variant", 0)[0].options.needs_masks

    def _fields(self) -> Fields | None:
        if (
            self.env is None
            or not self.env.has_attr("fields")
            or getattr(self._vec_normalize_env, "norm_obs", False)
        ):
            return None
        fields = self.env.get_attr("fields", 0)[0]
        # A wrapper that changed the observations has made the fields untrue.
        return fields if isinstance(fields, Fields) and fields.space() == self.observation_space else None

    def _setup_model(self) -> None:
        if self.observation_space.shape is None:
            raise InputError(f"cannot train on {self.observation_space}; wrap it in FlattenObservation")
        super()._setup_model()
        buffer_class = self.rollout_buffer_class or SequenceBuffer
        if not issubclass(buffer_class, SequenceBuffer):
            raise InputError("rollout_buffer_class must keep sequences: derive it from SequenceBuffer")
        self.rollout_buffer = buffer_class(
            self.n_steps,
            self.observation_space,
            self.action_space,
            self.device,
            self.gae_lambda,
            self.gamma,
            self.n_envs,
            **self.rollout_buffer_kwargs,
        )
        self._state: State | None = None

    @classmethod
    def load(
        cls,
        path: Any,
        env: GymEnv | None = None,
        device: torch.device | str = "auto",
        custom_objects: dict[str, Any] | None = None,
        *arguments: Any,
        trust: bool = False,
        **keywords: Any,
    ) -> Self:
        """As in Stable-Baselines3, but the file runs no code of its own unless `trust` is True."""
        with trusting(trust):
            objects = saved_objects(path, custom_objects or {})
        return super().load(path, env, device, objects, *arguments, **keywords)

    def _excluded_save_params(self) -> list[str]:
        return [*super()._excluded_save_params(), "_state"]

    def collect_rollouts(
        self, env: VecEnv, callback: BaseCallback, rollout_buffer: RolloutBuffer, n_rollout_steps: int
    ) -> bool:
        assert isinstance(self._last_obs, np.ndarray) and self._last_episode_starts is not None
        if not np.can_cast(self._last_obs.dtype, np.dtype(self.observation_space.dtype), "same_kind"):
            raise InputError(
                f"the observations are {self._last_obs.dtype}, but their space says "
                f"{self.observation_space.dtype}: tokens cannot be normalised, so use norm_obs=False"
            )
        buffer, has_masks = self.rollout_buffer, env.has_attr("action_masks")
        self.policy.set_training_mode(False)
        if self._state is None or self._last_episode_starts.all():
            self._state = self.policy.initial_state(env.num_envs)
        buffer.reset()
        buffer.first_state = self._state
        callback.on_rollout_start()

        for step in range(n_rollout_steps):
            obs, starts, masks = self._last_obs, self._last_episode_starts, None
            if has_masks:
                masks = buffer.masks[step] = checked_masks(env.env_method("action_masks"), env.num_envs)
            log_probs, values, self._state = self.policy.step(obs, self._state, starts, masks)
            chosen = self.policy.choose(log_probs).unsqueeze(1)
            actions = chosen.cpu().numpy()[:, 0]
            new_obs, rewards, dones, infos = env.step(actions + self.action_space.start)
            assert isinstance(new_obs, np.ndarray)
            self.num_timesteps += env.num_envs
            self._last_obs, self._last_episode_starts = new_obs, dones

            callback.update_locals(locals())
            if not callback.on_step():
                return False
            ended = np.flatnonzero(dones)
            self._update_info_buffer([infos[table] for table in ended], dones[ended])
            earned, discounts = rewards * self.reward_scale, buffer.discounts[step]
            discounts[self._same_trial(new_obs)] = 1
            if cut := [table for table in ended if infos[table].get("TimeLimit.truncated")]:
                last = np.stack([infos[table]["terminal_observation"] for table in cut])
                discounts[cut] = np.where(self._same_trial(last), 1, self.gamma)
                earned[cut] += discounts[cut].astype(np.float32) * self._final_values(self._state, cut, last)
            buffer.add(obs, actions, earned, starts, values, log_probs.gather(1, chosen)[:, 0])

        _, values, _ = self.policy.step(self._last_obs, self._state, self._last_episode_starts)
        buffer.compute_returns_and_advantage(values, self._last_episode_starts)
        callback.update_locals(locals())
        callback.on_rollout_end()
        return True

    def _same_trial(self, obs: np.ndarray) -> np.ndarray:
        fields = self.policy.fields
        return fields.same_trial(obs) if self.by_trial and fields else np.zeros(len(obs), bool)

    def _final_values(self, state: State, tables: list[Any], obs: np.ndarray) -> np.ndarray:
        """What episodes that a time limit cut short were still worth."""
        state = tuple(part[:, torch.tensor(tables)] for part in state)
        return self.policy.step(obs, state, np.zeros(len(tables), bool))[1].cpu().numpy()

    def train(self) -> None:
        learn_as_it_plays(self.policy)
        self._update_learning_rate(self.policy.optimizer)
        parameters, reports = list(self.policy.parameters()), []
        for loss, report in chain.from_iterable(self._epochs()):
            reports.append(report)
            if self.target_kl is not None and report["approx_kl"] > _KL_SLACK * self.target_kl:
                break
            self.policy.optimizer.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(parameters, self.max_grad_norm, foreach=True)
            self.policy.optimizer.step()
        if reports:
            means = torch.stack([torch.stack(list(report.values())) for report in reports]).mean(0)
            for name, mean in zip(reports[0], means.tolist(), strict=True):
                self.logger.record(f"train/{name}", mean)
            self.logger.record("train/explained_variance", explained_variance(*self._predictions()))

    def _epochs(self) -> Iterator[Iterator[tuple[Tensor, dict[str, Tensor]]]]:
        for _ in range(self.n_epochs):
            self._n_updates += 1
            yield self._losses()

    def _now(self, setting: float | Schedule) -> float:
        return setting(self._current_progress_remaining) if callable(setting) else setting

    def _predictions(self) -> tuple[np.ndarray, np.ndarray]:
        """The critic's values in the last rollout, and their targets."""
        return self.rollout_buffer.values.ravel(), self.rollout_buffer.returns.ravel()

    def _losses(self) -> Iterator[tuple[Tensor, dict[str, Tensor]]]:
        """One epoch's minibatches: each one's loss, and figures to log."""
        for batch in self.rollout_buffer.sequences(self.batch_size):
            log_probs, values, _ = self.policy(
                batch.observations, batch.state, batch.episode_starts, batch.masks
            )
            yield self._objective(
                log_probs,
                values,
                batch.masks,
                batch.actions,
                batch.log_probs,
                batch.advantages,
                batch.returns,
            )

    def _objective(
        self,
        log_probs: Tensor,
        values: Tensor,
        masks: Tensor,
        actions: Tensor,
        old_log_probs: Tensor,
        advantages: Tensor,
        returns: Tensor,
    ) -> tuple[Tensor, dict[str, Tensor]]:
        # A step with one legal action says nothing about the policy, and must not dilute those that do.
        is_choice = masks.sum(-1) > 1
        weight = is_choice / is_choice.sum().clamp(min=1)

        def mean(per_step: Tensor) -> Tensor:
            return (weight * per_step).sum()

        if self.clip_range_vf is not None:
            old_values, reach = returns - advantages, self._now(self.clip_range_vf)
            values = old_values + (values - old_values).clamp(-reach, reach)
        if self.normalize_advantage:
            advantages = advantages - mean(advantages)
            advantages = advantages / (mean(advantages.square()).sqrt() + 1e-8)
        log_ratio = log_probs.gather(-1, actions).squeeze(-1) - old_log_probs
        ratio = log_ratio.exp()
        clipped = ratio.clamp(1 - self._now(self.clip_range), 1 + self._now(self.clip_range))
        policy_loss = -mean(torch.minimum(advantages * ratio, advantages * clipped))
        # `exp` is many times slower where it underflows, as it does for every illegal action.
        entropy_loss = mean((log_probs.softmax(-1) * log_probs).sum(-1))
        value_loss = nn.functional.mse_loss(values, returns)
        with torch.no_grad():
            report = {
                "policy_gradient_loss": policy_loss.detach(),
                "entropy_loss": entropy_loss.detach(),
                "value_loss": value_loss.detach(),
                "approx_kl": mean(ratio - 1 - log_ratio),
                "clip_fraction": mean(ratio != clipped),
            }
        return policy_loss + self.ent_coef * entropy_loss + self.vf_coef * value_loss, report
