"""The official clients send a key, and see only what its groups may read."""

import asyncio
import os

import httpx2
import openai
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

GROUPS = pytest.mark.parametrize(("group", "may_read"), [("hr", True), ("sales", False)])


def complete(server, key):
    client = openai.OpenAI(base_url=f"{server.url}/v1", api_key=key, max_retries=0)
    messages = [{"role": "user", "content": "How many days of annual leave do I get?"}]
    return client.chat.completions.create(model="ibid", messages=messages).choices[0].message.content


@GROUPS
def test_a_completion_draws_on_the_keys_documents(guarded, group, may_read):
    server, keys = guarded
    assert ("25 days" in complete(server, keys[group])) == may_read


def test_a_folder_is_a_model_only_for_its_readers(guarded):
    server, keys = guarded
    hr, sales = (openai.OpenAI(base_url=f"{server.url}/v1", api_key=keys[group]).models for group in ("hr", "sales"))
    assert (hr.retrieve("ibid/people").id, sales.retrieve("ibid").id) == ("ibid/people", "ibid")
    with pytest.raises(openai.NotFoundError):
        sales.retrieve("ibid/people")


def test_a_wrong_key_is_an_authentication_error(guarded):
    with pytest.raises(openai.AuthenticationError, match="ibid keys add"):
        complete(guarded[0], "unused")


@GROUPS
@pytest.mark.parametrize("transport", ["http", "stdio"])
def test_the_tools_have_the_keys_documents(guarded, transport, group, may_read):
    server, keys = guarded
    arguments, environment = ["mcp", "--data-dir", server.data], os.environ | {"IBID_KEY": keys[group]}
    stdio = StdioServerParameters(command=server.program, args=arguments, env=environment)

    async def total():
        async with httpx2.AsyncClient(headers={"Authorization": f"Bearer {keys[group]}"}, timeout=100) as http:
            way = stdio if transport == "stdio" else streamable_http_client(f"{server.url}/mcp", http_client=http)
            async with Client(way) as client:
                return (await client.call_tool("list", {})).structured_content["total"]

    assert asyncio.run(asyncio.wait_for(total(), 120)) == int(may_read)
