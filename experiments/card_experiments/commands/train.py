"""Train an agent, then evaluate it beside random and expert play."""

import argparse
import json
from pathlib import Path

from card_agents.cores import MODELS
from card_agents.runs.catalogue import AGENTS
from card_agents.user_input.values import converted
from card_envs.errors import require
from card_experiments.commands.shared.arguments import (
    add_device_argument,
    add_env_arguments,
    add_json_argument,
    print_json,
    tell,
    typed_options,
)

_WORDS = ("agent", "network", "core", "device", "steps", "seed", "self_play", "imitate", "init")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_env_arguments(parser)
    parser.add_argument("--agent", help=f"one of {', '.join(AGENTS)} (default: the best for ENV)")
    parser.add_argument(
        "--core", help=f"a core or a plain module: module:name, or one of {', '.join(MODELS)}"
    )
    parser.add_argument("--network", metavar="MODULE:CLASS", help="train your own network with our PPO")
    parser.add_argument("--steps", metavar="N", help="environment steps, curriculum included, such as 1e6")
    parser.add_argument("--seed", metavar="S", help="the same seed gives the same weights (default: 0)")
    add_device_argument(parser)
    parser.add_argument("--out", metavar="DIR", help="the run's folder (default: runs/ENV-AGENT-seedS)")
    parser.add_argument("--config", metavar="FILE", help="a TOML file of settings, or a run's config.json")
    parser.add_argument(
        "--self-play",
        action="store_const",
        const=True,
        help="play against a pool of the agent's earlier selves",
    )
    parser.add_argument(
        "--imitate", metavar="HOW", help="learn from labels, not rewards: expert, or expert_games"
    )
    parser.add_argument(
        "--init", metavar="RUN", help="start from a finished run's weights, or from pretrained"
    )
    parser.add_argument("--episodes", metavar="N", help="deals in the closing evaluation; 0 skips it")
    parser.add_argument(
        "--print-config",
        action="store_true",
        help="only print what the run would use, and where each value came from",
    )
    again = parser.add_mutually_exclusive_group()
    again.add_argument("--resume", action="store_true", help="go on from the folder's last checkpoint")
    again.add_argument("--overwrite", action="store_true", help="replace the run that the folder holds")
    add_json_argument(parser)
    parser.epilog = "--print-config shows every setting that a --config file can change."


def run(args: argparse.Namespace) -> None:
    require("train", "training")
    from card_agents.policies.by_name import find_policy
    from card_agents.runs.folder import CHECKPOINT, EVALUATION
    from card_agents.system.files import write_atomically
    from card_experiments.configs.explaining import as_toml, explained
    from card_experiments.evaluation.report import print_evaluation
    from card_experiments.evaluation.scoring import compare
    from card_experiments.training.loop import carry_out
    from card_experiments.training.plan import plan
    from card_experiments.training.rehearsal import check_model, rereading_cost
    from card_experiments.training.stages import learner_summary

    episodes = None if args.episodes is None else converted("episodes", args.episodes, int, (0, 10**6))
    words = {name: getattr(args, name) for name in _WORDS} | {"options": typed_options(args)}
    planned = plan(args.env, words, args.config, args.out, args.resume)
    run, folder = planned.run, planned.folder
    if args.print_config:
        entries = explained(run, planned.sources, learner_summary(run))
        print_json(entries) if args.json else print(as_toml(entries))
        return
    if failure := planned.known_failure():
        tell(f"Note that {failure}.")
    check_model(run)
    if cost := rereading_cost(run):
        tell(cost)
    try:
        carry_out(run, folder, args.resume, args.overwrite, progress=True)
    except (KeyboardInterrupt, OSError):
        if Path(folder, CHECKPOINT).is_file():
            tell(f"The last checkpoint is safe in {folder}; --resume goes on from there.")
        raise
    tell(f"The trained agent is in {folder}")

    results = []
    if episodes != 0:
        policies = {run.model.label: find_policy(folder, run.env, run.options, device=run.device)}
        comparison = compare(policies, run.env, episodes, 0, False, run.options)
        results = comparison.results
        if not args.json:
            print_evaluation(comparison)
        write_atomically(folder / EVALUATION, json.dumps(results, indent=2) + "\n")
    if args.json:
        print_json({"folder": str(folder), "evaluation": results})
