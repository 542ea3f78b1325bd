"""The one model behind both fits: a softmax over each question's options, with bounded and penalised weights.

Logistic regression is the case of two options, of which one has no signals.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from scipy.optimize import minimize

FOLDS = 10
Vector: TypeAlias = np.ndarray
Signals = dict[str, float]


@dataclass(frozen=True)
class Choice:
    set_name: str
    number: int
    options: list[Signals]
    right: list[bool]


@dataclass(frozen=True)
class Model:
    """The penalty is `(w - prior) @ penalty @ (w - prior) / 2`. A sign of 1 or -1 binds a weight to that side of 0."""

    names: list[str]
    prior: list[float]
    signs: list[int]
    penalty: Vector


class Problem:
    """Choices as arrays, for fitting again and again to parts of them."""

    def __init__(self, model: Model, choices: Sequence[Choice]) -> None:
        self.model, self.choices = model, choices
        options = [option for choice in choices for option in choice.options]
        self.values = np.array([[option.get(name, 0.0) for name in model.names] for option in options])
        self.right = np.array([right for choice in choices for right in choice.right])
        self.sizes = np.array([len(choice.options) for choice in choices])
        self.starts = np.cumsum(self.sizes) - self.sizes
        # A small set counts for more than its size, but not for as much as a large one.
        sets = [choice.set_name for choice in choices]
        shares = np.array([sets.count(name) ** -0.5 for name in sets])
        self.shares = shares / shares.mean() * (np.add.reduceat(self.right, self.starts) > 0)

    def chances(self, weights: Vector) -> Vector:
        scores = self.values @ weights
        odds = np.exp(scores - np.repeat(np.maximum.reduceat(scores, self.starts), self.sizes))
        return odds / np.repeat(np.add.reduceat(odds, self.starts), self.sizes)

    def fit(self, used: Vector | float = 1.0) -> Vector:
        """The weights under which the right options of the used choices are likeliest."""
        shares, prior = self.shares * used, np.array(self.model.prior)
        # The search is much quicker with every weight on one scale.
        scale = (np.diag(self.model.penalty) + self.values.var(axis=0) * len(self.choices) / 10) ** -0.5

        def loss(scaled: Vector) -> tuple[float, Vector]:
            weights = scaled * scale
            chances = self.chances(weights)
            held = np.add.reduceat(chances * self.right, self.starts) + 1e-12
            errors = (chances - chances * self.right / np.repeat(held, self.sizes)) * np.repeat(shares, self.sizes)
            pull = self.model.penalty @ (weights - prior)
            return float(pull @ (weights - prior) / 2 - shares @ np.log(held)), (errors @ self.values + pull) * scale

        bounds = [(0 if sign > 0 else None, 0 if sign < 0 else None) for sign in self.model.signs]
        return minimize(loss, prior / scale, jac=True, bounds=bounds, method="L-BFGS-B", tol=1e-7).x * scale

    def by_choice(self, weights: Vector) -> list[Vector]:
        return list(np.split(self.chances(weights), self.starts[1:]))

    def held_out(self, group: Callable[[Choice], object]) -> list[Vector]:
        """Each choice's chances under weights that were fitted without its group."""
        groups = [group(choice) for choice in self.choices]
        fits = {key: self.by_choice(self.fit(np.array([own != key for own in groups]))) for key in set(groups)}
        return [fits[key][index] for index, key in enumerate(groups)]

    def checks(self, weights: Vector) -> dict[str, list[Vector]]:
        return {
            "fitted": self.by_choice(weights),
            f"{FOLDS}-fold": self.held_out(lambda choice: choice.number % FOLDS),
            "set left out": self.held_out(lambda choice: choice.set_name),
        }


def as_table(title: str, weights: Signals) -> str:
    lines = [f"{name} = {weight:.3f}\n" for name, weight in weights.items() if abs(weight) >= 0.0005]
    return f"\n[{title}]\n" + "".join(lines)
