"""Embedding and reranking by real llama-servers, held to the same models in ibid's own engine:
`check_encoders.py IBID`."""

import contextlib
import json
import os
import subprocess
import sys
from collections.abc import Iterator

from processes import free_port, ibid, serving
from stack import HERE, Json, send

KEY = "a-key-for-the-test"
NAMES = {
    "IBID_MODELS_EMBEDDER": "ibm-granite/granite-embedding-107m-multilingual",
    "IBID_MODELS_RERANKER": "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1",
}
DOCUMENTS = {
    "leave.md": "# Leave\n\nEmployees get 25 days of annual leave each year.",
    "parking.md": "# Parking\n\nThe garage has 40 spaces for staff.",
    "shuttle.md": "# 班车\n\n班车每天早上七点从火车站出发。",
    # More tokens than the servers take.
    "archive.md": "# Archive\n\n" + " ".join(f"Shelf {n} holds the ledgers of {1900 + 3 * n}." for n in range(1, 25)),
}
QUERIES = {
    "How many days of annual leave do employees get?": "leave.md",
    "How much paid vacation do staff get in a year?": "leave.md",
    "How many cars fit in the garage?": "parking.md",
    "班车几点出发？": "shuttle.md",
    "Which shelf holds the ledgers of 1906?": "archive.md",
}
# In logits. One engine computes in bytes and the other in floats.
TOLERANCE = 1.0


@contextlib.contextmanager
def served(kind: str) -> Iterator[str]:
    port = free_port()
    flags = ["--threads", "1", "--batch-size", "96", "--ubatch-size", "96", "--api-key", KEY]
    with serving([str(HERE / "serve"), kind, str(port), *flags], f"http://127.0.0.1:{port}/health", {}):
        yield f"http://127.0.0.1:{port}"


def post(url: str, body: Json) -> Json:
    status, reply = send("POST", url, json.dumps(body).encode())
    assert status == 200, reply
    return dict(json.loads(reply))


def best_passages(binary: str, settings: dict[str, str]) -> list[Json]:
    with ibid(binary, [], settings | {"IBID_TIMEOUT": "10m"}) as url:
        for name, text in DOCUMENTS.items():
            status, body = send("PUT", f"{url}/v1/documents/{name}?wait=ready", text.encode(), "text/markdown")
            assert status == 201 and json.loads(body)["status"] == "ready", body
        reply = post(f"{url}/v1/ask", {"text": next(iter(QUERIES))})
        assert reply["status"] == "answered" and "25 days" in reply["text"], reply
        return [post(f"{url}/v1/search", {"query": query})["passages"][0] for query in QUERIES]


def doctor(binary: str, settings: dict[str, str]) -> Json:
    done = subprocess.run([binary, "doctor", "models", "--json"], env=os.environ | settings, stdout=subprocess.PIPE)
    return dict(json.loads(done.stdout)["checks"][0])


def main(binary: str) -> None:
    with served("embedder") as embedder, served("reranker") as reranker:
        remote = NAMES | {"IBID_MODELS_EMBEDDER_URL": f"{embedder}/v1", "IBID_MODELS_RERANKER_URL": reranker}
        remote |= {"IBID_MODELS_EMBEDDER_KEY": KEY, "IBID_MODELS_RERANKER_KEY": KEY, "IBID_MODELS_TIMEOUT": "5m"}
        for changed, status, detail in [
            ({}, "ok", embedder),
            ({"IBID_MODELS_EMBEDDER_KEY": "another"}, "failed", "models.embedder_key"),
            ({"IBID_MODELS_RERANKER_URL": embedder}, "failed", "--reranking"),
        ]:
            check = doctor(binary, remote | changed)
            print(check["detail"], flush=True)
            assert check["status"] == status and detail in check["detail"], check
        theirs = best_passages(binary, remote)
    local = NAMES | {"IBID_MODELS_ENGLISH_RERANKER": NAMES["IBID_MODELS_RERANKER"]}
    for (query, document), their, our in zip(QUERIES.items(), theirs, best_passages(binary, local), strict=True):
        print(f"{query} -> {their['document']}: {their['score']:.2f} remote, {our['score']:.2f} local", flush=True)
        assert their["document"] == our["document"] == document, (their, our)
        assert document == "archive.md" or abs(their["score"] - our["score"]) < TOLERANCE, (their, our)
    print("passed")


if __name__ == "__main__":
    main(sys.argv[1])
