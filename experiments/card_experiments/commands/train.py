"""Train an agent, then evaluate it beside random and expert play."""

import argparse
import json
from pathlib import Path

from card_agents.cores import CORES
from card_agents.runs.catalogue import AGENTS
from card_agents.runs.settings import MEANINGS
from card_experiments.commands.shared.arguments import (
    add_device_argument,
    add_env_arguments,
    add_json_argument,
    env_of,
    print_json,
    tell,
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_env_arguments(parser)
    parser.add_argument("--agent", help=f"one of {', '.join(AGENTS)} (default: the best for ENV)")
    parser.add_argument("--core", help=f"train a memory core: module:Class, or one of {', '.join(CORES)}")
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
        "--imitate", metavar="expert", help="learn the expert's best actions, not from rewards"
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
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    parser.epilog = "settings, for a --config file:\n" + "\n".join(
        f"  {name:<24}{doc}".replace("%", "%%") for name, doc in MEANINGS.items()
    )


def run(args: argparse.Namespace) -> None:
    from card_agents import load
    from card_agents.runs.folder import CHECKPOINT, EVALUATION
    from card_agents.system.files import write_atomically
    from card_agents.user_input.values import converted
    from card_experiments.configs.explaining import as_toml, explained
    from card_experiments.evaluation.report import print_evaluation
    from card_experiments.evaluation.scoring import compare
    from card_experiments.training.run import carry_out, plan

    env_id, options = env_of(args)
    episodes = None if args.episodes is None else converted("episodes", args.episodes, 0)
    words = {
        name: getattr(args, name)
        for name in ("agent", "network", "core", "device", "steps", "seed", "self_play", "imitate", "init")
    }
    config, folder, sources = plan(env_id, words | {"options": options}, args.config, args.out, args.resume)
    if args.print_config:
        entries = explained(config, sources)
        print_json(entries) if args.json else print(as_toml(entries))
        return
    try:
        carry_out(config, folder, args.resume, args.overwrite, progress=True)
    except (KeyboardInterrupt, OSError):
        if Path(folder, CHECKPOINT).is_file():
            tell(f"The last checkpoint is safe in {folder}; --resume goes on from there.")
        raise
    tell(f"The trained agent is in {folder}")

    results = []
    if episodes != 0:
        policies = {config.label: load(folder, env_id, device=config.device, **config.options)}
        comparison = compare(policies, env_id, episodes, 0, False, config.options)
        results = comparison.results
        if not args.json:
            print_evaluation(comparison)
        write_atomically(folder / EVALUATION, json.dumps(results, indent=2) + "\n")
    if args.json:
        print_json({"folder": str(folder), "evaluation": results})
