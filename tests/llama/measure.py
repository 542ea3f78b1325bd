"""Counts the wrong drafts of a weak model, and those of them that reach the user.

SET holds documents.jsonl (name, text) and cases.jsonl (question, and answers, which is empty if there is none).
Results are kept in FOLDER, and a run that is stopped goes on from there.
"""

import argparse
import dataclasses
import json
import re
from collections import Counter
from pathlib import Path

from stack import Exchange, Json, ibid, is_written, llama


def lines(path: Path) -> list[Json]:
    return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


def holds(text: str, answers: list[str]) -> bool:
    """One of the answers or, for a long one, three quarters of its words."""
    said = re.findall(r"\w+", re.sub(r"\[\d+\]", " ", text).casefold())
    for wanted in (re.findall(r"\w+", answer.casefold()) for answer in answers):
        is_mostly_said = len(set(wanted)) >= 6 and len(set(wanted) & set(said)) >= 0.75 * len(set(wanted))
        if is_mostly_said or f" {' '.join(wanted)} " in f" {' '.join(said)} ":
            return True
    return False


def count(rows: list[Json]) -> Counter[str]:
    counts = Counter(questions=len(rows))
    for row in rows:
        reply, answers, exchanges = row["reply"], row["answers"], [Exchange(**one) for one in row["exchanges"]]
        drafts = [one for one in exchanges if one.is_draft]
        whole = [draft.text for draft in drafts if not draft.is_cut_off and "NO_ANSWER" not in draft.text]
        counts["drafts"] += len(drafts)
        counts["drafts cut off"] += sum(draft.is_cut_off for draft in drafts)
        counts["drafts that answer"] += len(whole)
        counts["drafts that answer wrongly"] += sum(not holds(draft, answers) for draft in whole)
        if reply["status"] != "answered":
            counts["declined, needlessly" if answers else "declined, rightly"] += 1
            continue
        kind = "written" if is_written(reply, exchanges) else "quoted"
        counts[f"{kind}, {'right' if holds(reply['text'], answers) else 'wrong'}"] += 1
        counts["wrong drafts shown, in whole or part"] += kind == "written" and not holds(drafts[-1].text, answers)
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ibid")
    parser.add_argument("set", type=Path, metavar="SET")
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("--skip", type=int, default=0, help="cases to pass over")
    parser.add_argument("--limit", type=int, default=100, help="cases to ask")
    parser.add_argument("--judge", action="store_true", help="let the same model judge")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    results = options.folder / "results.jsonl"
    cases = lines(options.set / "cases.jsonl")[options.skip :][: options.limit]
    if not cases:
        parser.error(f"{options.set} has no cases.jsonl")
    if cases := cases[len(lines(results)) :]:
        settings = {"judge": str(options.judge).lower(), "context": "768", "max_tokens": "128"}
        # Only the drafts are measured, and this model's search queries are slow noise.
        settings["retriever_enabled"] = "false"
        with llama() as model, ibid(options.ibid, model, str(options.folder / "data"), **settings) as server:
            for document in lines(options.set / "documents.jsonl"):
                server.put(document["name"], document["text"])
            for case in cases:
                reply, exchanges = server.ask(case["question"])
                row = case | {"reply": reply, "exchanges": [dataclasses.asdict(one) for one in exchanges]}
                with results.open("a") as file:
                    print(json.dumps(row), file=file)
    for name, number in sorted(count(lines(results)[: options.limit]).items()):
        print(f"{number:5} {name}")


if __name__ == "__main__":
    main()
