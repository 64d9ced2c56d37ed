"""Fits a drift-diffusion model to an agent's races, with PyDDM.

    pip install . pandas pyddm
    python examples/fit_pyddm.py --agent runs/race

Races that the rival ended have no answer and are left out, so the slowest answers are too few.
"""

import argparse

import pandas as pd
import pyddm

from card_experiments import analyse


def fitted(agent, episodes=400):
    """The drift and the bound, in units of the noise of one second."""
    # The same columns are in the decisions.csv of `card-envs analyse`.
    trials = pd.DataFrame(analyse(agent, "MenagerieRace", episodes).decisions).dropna(subset="reaction_ms")
    trials["seconds"] = (trials["reaction_ms"] + 10) / 1000  # The first glimpse takes a tick too.
    columns = trials[["seconds", "correct"]].astype({"correct": int})
    sample = pyddm.Sample.from_pandas_dataframe(
        columns, rt_column_name="seconds", choice_column_name="correct"
    )

    ranges = {"drift": (0, 10), "bound": (0.05, 1.5)}
    model = pyddm.gddm(drift="drift", bound="bound", parameters=ranges, T_dur=1.01, dt=0.005)
    model.fit(sample, verbose=False)
    return dict(zip(ranges, map(float, model.get_model_parameters()), strict=True))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--agent", default="expert", help="anything that card-envs analyse takes")
    pyddm.set_log_level("ERROR")
    print(fitted(parser.parse_args().agent))
