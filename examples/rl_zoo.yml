# Two recipes for RL Zoo. The second is that of docs/stable-baselines3.md.
#
#   python -m rl_zoo3.train --algo ppo --env CardEnvs/MenagerieReflex-v0 --gym-packages card_envs \
#       --conf-file examples/rl_zoo.yml --eval-freq -1
#
# The Zoo does not list MaskablePPO. Add it, and pass the same flags with --algo ppo_mask:
#
#   python -c "import rl_zoo3, sb3_contrib; rl_zoo3.ALGOS['ppo_mask'] = sb3_contrib.MaskablePPO; \
#       from rl_zoo3.train import train; train()" --algo ppo_mask --env CardEnvs/ConcentrationEventsRecall-v0 ...
#
# The Zoo's own evaluation drops masks, so turn it off, and give the .zip to `card-envs evaluate`.

CardEnvs/MenagerieReflex-v0:
  policy: MlpPolicy
  n_timesteps: !!float 1.95e6
  n_envs: 256
  normalize: { norm_obs: false, norm_reward: true }
  n_steps: 32
  batch_size: 1024
  n_epochs: 2
  learning_rate: lin_2e-3
  gamma: 0.95
  gae_lambda: 0.8
  ent_coef: 0.025  # Most random calls are punished, and this keeps a beginner calling.

CardEnvs/ConcentrationEventsRecall-v0:
  policy: MlpPolicy
  n_timesteps: !!float 4e5
  n_envs: 256
  env_kwargs: { ranks: 4 }
  n_steps: 32
  batch_size: 1024
  n_epochs: 2
  learning_rate: !!float 3e-3
  gamma: 0.5
