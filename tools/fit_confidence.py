#!/usr/bin/env python3
"""Fits the weights of the reviewer's confidence, and checks them by cross-validation.

Every question of every `ask-*` set in the given folders is asked at strictness 0, so that each draft is shown with
its signals. A logistic regression then predicts from the signals whether the draft is right.
"""

import statistics
from dataclasses import dataclass

import numpy as np
from ask_sets import ROOT, Json, from_command_line, is_right
from regression import FOLDS, Choice, Model, Problem, Signals, as_table

WEIGHTS = ROOT / "services/reviewer/data/confidence.toml"
# Each route with its family. Routes of one family are expected to have more alike weights.
ROUTES = {
    "paragraph": "long",
    "chinese_paragraph": "long",
    "note": "short",
    "chinese_note": "short",
    "table": "short",
    "english": "unread",
    "cross": "translated",
}
# The size that each signal's weight may be expected to have. The weight must keep its sign: more evidence for an
# answer never lowers the confidence, whatever a set happens to show.
SIGNALS = {
    "relevance": 0.1,
    "relevance_high": 0.2,
    "own_terms": 1.0,
    "terms": 0.3,
    "shortlisted": -0.1,
    "statements": -0.3,
    "passage_relevance": 0.1,
    "passage_keywords": 0.35,
    "similarity": 2.0,
    "reader_margin": 0.1,
    "span_repeats": -0.5,
    "span_unfit": -0.5,
    "lead": 0.07,
    "own_lead": 0.07,
    "stands_out": 0.5,
    "covered": 0.75,
    "covered_nearby": 0.75,
    "beyond_setting": 0.5,
    "answering": 0.75,
    "headed": 0.35,
    "faq": 0.75,
    "faq_differs": -0.5,
    "adds_nothing": -0.5,
    "names_cell": 0.35,
    "names_column": 0.35,
    "empty": -0.5,
    "focus": 0.25,
    "echo": 0.5,
    "run": 0.5,
    "frame": 0.5,
    "absent": -0.15,
    "elsewhere": -0.15,
    "lacks_name": -0.35,
    "lacks_number": -0.5,
    "lacks_qualifier": -0.35,
    "lacks_negation": -0.5,
    "lacks_amount": -0.75,
    "hint": 0.15,
    "contrasted": -0.5,
    "swapped": -0.35,
    "swapped_absent": -0.35,
    "swapped_title": -0.5,
    "titled_elsewhere": -0.75,
    "opposed": -0.5,
    "open_question": 0.35,
    "yes_or_no": 0.25,
    "topic": 0.35,
}
# How far a family's weight may stray from the common one, and a route's from its family's,
# as a share of that size. A route with few cases borrows.
STRAY = 1.0
# The share of that size at which a weight stays if the cases say nothing about it.
LEANING = 0.7
STRICTNESS = 0.5


@dataclass(frozen=True)
class Draft:
    set_name: str
    number: int
    answerable: bool
    answered: bool
    right: bool
    # Empty if the outcome is the same at any strictness, as for a summary or a question that found nothing.
    signals: Signals


def draft_of(set_name: str, number: int, case: Json) -> Draft:
    reply = case["reply"]
    answered = reply["status"] == "answered"
    measured = reply["review"]["signals"] | {"bias": 1.0} if answered else {}
    routes = [route for route in ROUTES if f"route_{route}" in measured]
    signals = {f"{route}.{name}": value for route in routes for name, value in measured.items()}
    return Draft(set_name, number, bool(case["documents"]), answered, is_right(case, reply), signals)


def model() -> Model:
    sizes = SIGNALS | {"bias": 5.0}
    related = np.array([[one == other for other in ROUTES.values()] for one in ROUTES.values()])
    pooled = np.linalg.inv(1 + STRAY**2 * (related + np.eye(len(ROUTES))))
    names = [f"{route}.{name}" for name in sizes for route in ROUTES]
    signs = [0 if name == "bias" else int(np.sign(size)) for name, size in sizes.items() for _ in ROUTES]
    prior = [0.0 if name == "bias" else LEANING * size for name, size in sizes.items() for _ in ROUTES]
    return Model(names, prior, signs, np.kron(np.diag([size**-2 for size in sizes.values()]), pooled))


def figures(rated: list[tuple[Draft, float]], strictness: float) -> str:
    """Score, found and precision, in per cent."""
    given = [draft for draft, chance in rated if chance >= strictness]
    right = sum(draft.right for draft in given)
    declined = sum(not draft.answerable for draft, chance in rated if chance < strictness)
    score = (right + declined - (len(given) - right)) / len(rated)
    found = right / max(1, sum(draft.answerable for draft, _ in rated))
    return f"{100 * score:5.1f} {100 * found:5.1f} {100 * right / max(1, len(given)):5.1f}"


def report(columns: dict[str, list[tuple[Draft, float]]]) -> None:
    folded = columns[f"{FOLDS}-fold"]
    print(f"Score, found and precision at strictness {STRICTNESS}")
    print(" " * 16, *(f"{title:>20}" for title in columns))
    for name in sorted({draft.set_name for draft, _ in folded}):
        own = ([pair for pair in rated if pair[0].set_name == name] for rated in columns.values())
        print(f"{name:16}", *(f"{figures(rated, STRICTNESS):>20}" for rated in own))
    print(f"\nAll cases, {FOLDS}-fold, by strictness")
    for strictness in (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9):
        print(f"{strictness:<16}", f"{figures(folded, strictness):>20}")
    print(f"\nCalibration, {FOLDS}-fold: drafts, mean confidence, share that is right")
    for fifth in range(5):
        band = [(draft, chance) for draft, chance in folded if draft.signals and min(int(chance * 5), 4) == fifth]
        if band:
            means = statistics.fmean(chance for _, chance in band), statistics.fmean(draft.right for draft, _ in band)
            print(f"{fifth / 5:.1f} to {(fifth + 1) / 5:.1f} {len(band):8} {means[0]:6.2f} {means[1]:6.2f}")


def as_toml(weights: Signals, drafts: list[Draft]) -> str:
    text = "# The weights of a logistic regression for each route. Written by tools/fit_confidence.py.\n"
    measured = {name for draft in drafts for name, value in draft.signals.items() if value}
    for route in ROUTES:
        names = [name for name in ("bias", *SIGNALS) if f"{route}.{name}" in measured]
        text += as_table(route, {name: weights[f"{route}.{name}"] for name in names})
    return text


def main() -> None:
    sets, write = from_command_line(__doc__, 0.0)
    drafts = [draft_of(name, number, case) for name, own in sets.items() for number, case in enumerate(own)]
    weighed = [draft for draft in drafts if draft.signals]
    settled = [(draft, float(draft.answered)) for draft in drafts if not draft.signals]
    choices = [Choice(one.set_name, one.number, [one.signals, {}], [one.right, not one.right]) for one in weighed]
    problem = Problem(model(), choices)
    weights = problem.fit()
    report(
        {
            title: [(draft, float(own[0])) for draft, own in zip(weighed, chances, strict=True)] + settled
            for title, chances in problem.checks(weights).items()
        }
    )
    if write:
        WEIGHTS.write_text(as_toml(dict(zip(problem.model.names, weights, strict=True)), drafts), encoding="utf-8")


if __name__ == "__main__":
    main()
