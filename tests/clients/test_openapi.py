"""The OpenAPI document is valid, and real replies fit it."""

import json
from urllib.request import Request, urlopen

import jsonschema
from openapi_spec_validator import validate

DOCUMENT = "/v1/documents/{name}"


def test_each_json_reply_fits_the_published_schema(ibid):
    def call(method, path, body=None):
        data = json.dumps(body).encode() if isinstance(body, dict) else body
        with urlopen(Request(ibid.url + path, data, method=method)) as response:
            return str(response.status), json.loads(response.read() or "null")

    _, api = call("GET", "/openapi.json")
    validate(api)

    def fits(value, described):
        jsonschema.validate(
            value, described["content"]["application/json"]["schema"] | {"components": api["components"]}
        )

    question = "How many spaces does the garage have?"
    for method, route, query, body in (
        ("PUT", DOCUMENT, "?wait=ready", b"The kettle is on the third floor."),
        ("GET", DOCUMENT, "", None),
        ("GET", DOCUMENT, "?view=text", None),
        ("GET", DOCUMENT, "?view=versions", None),
        ("POST", "/v1/readers", "", {"name": "kettle.md", "readers": ["kitchen"]}),
        ("GET", "/v1/me", "", None),
        ("GET", "/v1/audit", "", None),
        ("GET", "/auth", "", None),
        ("GET", "/v1/documents", "?limit=2", None),
        ("GET", "/v1/models", "", None),
        ("POST", "/v1/ask", "", {"text": question, "conversation": "garage"}),
        ("GET", "/v1/conversations", "", None),
        ("GET", "/v1/conversations/{id}", "", None),
        ("POST", "/v1/ask", "", {"text": "hello"}),
        ("POST", "/v1/search", "", {"query": "garage"}),
        ("POST", "/v1/review", "", {"answer": "It has 4 floors.", "passages": ["It has 3 floors."]}),
        ("POST", "/v1/chat/completions", "", {"messages": [{"role": "user", "content": question}]}),
    ):
        operation = api["paths"][route][method.lower()]
        status, reply = call(method, route.format(name="kettle.md", id="garage") + query, body)
        fits(reply, operation["responses"][status])
        if isinstance(body, dict):
            fits(body, operation["requestBody"])
    assert call("DELETE", "/v1/documents/kettle.md")[0] in api["paths"][DOCUMENT]["delete"]["responses"]
    assert api["components"]["schemas"]["Reply"]["properties"]["intent"]["enum"] == ["kb_query", "doc_mgmt", "chat"]
