"""Drill a finished `hands` run of CardLottery on solved endgames, and write the result as a new run."""

from dataclasses import asdict
from pathlib import Path

from card_agents import load
from card_agents.runs.folder import WEIGHTS, read_run
from card_agents.runs.tensors import read_tensors, write_tensors
from card_agents.system.files import check_writable
from card_envs.errors import InputError
from card_experiments.commands.shared.arguments import tell
from card_experiments.configs.origins import origin_of
from card_experiments.studies.card_lottery.drill import ENV_ID, Drill, practise
from card_experiments.studies.command_line import study_parser
from card_experiments.training.folder import FILES, RunFolder


def drill_run(run: Path, out: Path, drill: Drill) -> None:
    stored = read_run(run)
    if (stored.env, stored.options, stored.model.name) != (ENV_ID, {}, "hands"):
        raise InputError(f"the drill takes a run of `hands` on {ENV_ID} with no options, which {run} is not")
    if taken := [name for name in FILES if (out / name).exists()]:
        raise InputError(f"{out} already has {', '.join(taken)}: choose another folder")
    if drill.rounds < 1:
        raise InputError(f"--rounds got {drill.rounds}; it takes 1 or more")
    check_writable(out / WEIGHTS)
    origin, _ = origin_of(str(run), ENV_ID, {})
    assert origin is not None
    policy = load(str(run), ENV_ID)
    for done, loss in enumerate(practise(policy, drill, stored.seed), 1):
        tell(f"round {done} of {drill.rounds}: loss {loss:.3f}")
    model = stored.model.but(settings=stored.model.settings | {"depth": len(policy.network.blocks)})
    RunFolder(out).write_config(stored.but(model=model, init=origin.but(labels=True)), drill=asdict(drill))
    write_tensors(out / WEIGHTS, policy.state_dict(), read_tensors(run / WEIGHTS)[1])


if __name__ == "__main__":
    with study_parser("card_lottery", __doc__) as parser:
        parser.add_argument("run", type=Path, help="the folder of a finished run")
        parser.add_argument("--rounds", type=int, default=Drill.rounds, help="each takes about half a minute")
        args = parser.parse_args()
        drill_run(args.run, args.out / "runs" / "drilled", Drill(args.rounds))
