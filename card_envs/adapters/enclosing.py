"""The wrappers around an environment. Gymnasium gives it no way to know of them, so we look at who calls."""

import inspect

import gymnasium as gym


def enclosing_wrappers(env: gym.Env) -> list[gym.Wrapper]:
    """Those through which the present call has reached `env`, from the inside out."""
    found: list[gym.Wrapper] = []
    frame = inspect.currentframe()
    frame = frame and frame.f_back
    while frame is not None:
        if "self" in frame.f_code.co_varnames[:1]:
            caller = frame.f_locals.get("self")
            if isinstance(caller, gym.Wrapper) and caller.unwrapped is env and caller not in found:
                found.append(caller)
        frame = frame.f_back
    return found
