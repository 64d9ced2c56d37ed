"""Time `make_jax` beside `make_vec`, as `card-envs speed --parts jax` does, on the ids that you choose."""

from card_envs.errors import require
from card_envs.registry import resolve_id
from card_experiments.commands.shared.arguments import tell
from card_experiments.studies.command_line import print_tables, study_parser

if __name__ == "__main__":
    with study_parser("jax_speed", __doc__, writes=False) as parser:
        parser.add_argument("envs", nargs="*", metavar="ENV", help="default: every id on the simulated clock")
        parser.add_argument("--via-host", action="store_true", help="call through Python, as from a GPU")
        args = parser.parse_args()
        require("jax", "this study")
        from card_experiments.speed.parts.jax import measure, tables

        print_tables(tables(measure(tell, ids=list(map(resolve_id, args.envs)), via_host=args.via_host)))
