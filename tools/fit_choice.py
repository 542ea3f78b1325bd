#!/usr/bin/env python3
"""Fits the weights by which the generator chooses a sentence or row, and checks them by cross-validation.

It needs a debug build, which writes down each question's candidates. `promise` ranks all of them by their words;
`score` ranks the few that the models saw.
"""

import statistics

import numpy as np
from ask_sets import ROOT, Json, from_command_line, holds, is_right
from regression import Choice, Model, Problem, as_table

WEIGHTS = ROOT / "services/generator/data/choice.toml"
# Each signal's weight before any case is seen, whose sign it must keep, and how far the cases may be expected to move
# it. A signal that few cases have therefore stays near its first guess.
WORDS = {
    "passage_relevance": (0.4, 0.3),
    "passage_similarity": (1.0, 2.0),
    "passage_keywords": (0.5, 1.0),
    "passage_rank": (-0.3, 0.5),
    "outside": (-0.8, 0.5),
    "foreign": (0.0, 2.0),
    "quoted": (1.0, 1.0),
    "covered": (2.0, 1.0),
    "nearby": (3.0, 1.0),
    "beyond_setting": (1.0, 1.0),
    "before": (1.0, 1.0),
    "together": (0.5, 1.0),
    "focus": (0.5, 0.5),
    "phrasing": (0.5, 0.7),
    "echo": (0.5, 1.0),
    "run": (0.5, 1.0),
    "frame": (0.5, 1.0),
    "frame_chinese": (0.5, 1.0),
    "met": (3.0, 0.7),
    "counted": (0.8, 0.5),
    "hint": (0.4, 0.3),
    "defines": (1.0, 0.5),
    "swapped": (-1.0, 0.3),
    "opposed": (-0.7, 0.4),
    "lacks_code": (-4.0, 0.5),
    "lacks_number": (-1.0, 0.5),
    "empty": (-2.0, 0.5),
    "opens": (0.7, 0.4),
    "leads_on": (0.7, 0.5),
    "code": (-1.0, 0.5),
    "entry": (0.5, 0.5),
    "extra_words": (-0.8, 0.4),
    "length": (0.0, 0.4),
}
MODELS = {
    "relevance": (0.5, 0.3),
    "relevance_foreign": (0.0, 0.2),
    "similarity": (5.0, 2.0),
    "read": (0.0, 0.7),
    "margin": (0.1, 0.1),
    "margin_above": (0.1, 0.1),
    "margin_brief": (0.1, 0.1),
    "span_repeats": (-0.7, 0.7),
    "span_unfit": (-0.7, 0.7),
}


def answers(case: Json, candidate: Json) -> bool:
    return is_right(case, candidate | {"status": "answered"})


def choice_of(set_name: str, number: int, case: Json, with_models: bool) -> Choice:
    candidates = [one for one in case["choices"][0]["candidates"] if one["models"] or not with_models]
    right = [answers(case, one) for one in candidates]
    # A neighbour's excerpt may take in the sentence that answers, but it is that sentence which should be chosen.
    itself = [
        is_right and any(holds(one["piece"], answer) for answer in case["answers"])
        for one, is_right in zip(candidates, right, strict=True)
    ]
    options = [one["words"] | (one["models"] if with_models else {}) for one in candidates]
    return Choice(set_name, number, options, itself if any(itself) else right)


def fit(title: str, guesses: dict[str, tuple[float, float]], choices: list[Choice]) -> str:
    prior = [guess for guess, _ in guesses.values()]
    penalty = np.diag([spread**-2 for _, spread in guesses.values()])
    problem = Problem(Model(list(guesses), prior, [int(np.sign(guess)) for guess in prior], penalty), choices)
    weights = problem.fit()
    checks = problem.checks(weights)
    print(f"\n{title}: the right piece is first, in per cent")
    print(" " * 16, *(f"{heading:>14}" for heading in [*checks, "among them"]))
    for name in sorted({choice.set_name for choice in choices}):
        own = [(index, choice) for index, choice in enumerate(choices) if choice.set_name == name]
        firsts = [[choice.right[chances[index].argmax()] for index, choice in own] for chances in checks.values()]
        columns = [*firsts, [any(choice.right) for _, choice in own]]
        print(f"{name:16}", *(f"{100 * statistics.fmean(column):14.1f}" for column in columns))
    return as_table(title, dict(zip(guesses, weights, strict=True)))


def main() -> None:
    sets, write = from_command_line(__doc__, 0.0)
    cases = [
        (name, number, case)
        for name, own in sets.items()
        for number, case in enumerate(own)
        if case["documents"] and case["choices"] and case["choices"][0]["candidates"]
    ]
    if not cases:
        raise SystemExit("no candidates were written down; give --ibid a debug build")
    text = "# What each signal adds to a piece's log-odds of being the answer. Written by tools/fit_choice.py.\n"
    text += fit("promise", WORDS, [choice_of(*case, with_models=False) for case in cases])
    text += fit("score", WORDS | MODELS, [choice_of(*case, with_models=True) for case in cases])
    if write:
        WEIGHTS.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
