"""The search for a power sum's exponents."""

from .problem import Problem, Steps


def search_power_sum(problem: Problem) -> Steps:
    raise NotImplementedError
