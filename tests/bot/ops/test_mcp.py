"""`lore mcp`, with the SDK's own client."""

import os

from mcp import Client, StdioServerParameters

from bot.ops.mcp_server import READ_PASSAGES, server_for
from memory.api import Memory
from memory.records import Mark
from tests.support.channels import SampleChannel
from tests.support.cli import LORE, ROOT
from tests.support.storage import mark


async def called(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    return result.content[0].text if result.is_error else result.structured_content


async def test_the_command_serves_only_its_channels_and_sees_erasures_at_once(room, open_app):
    told = room.say("Mei", "The boiler code is kiwi42", url="https://chat.example/1")
    SampleChannel(room.workspace, "hr").say("Ola", "The boiler budget is plum77")
    env = os.environ | {"PYTHONPATH": str(ROOT)}
    command = StdioServerParameters(command=LORE[0], args=[*LORE[1:], "mcp", "--channel", "general"], env=env)
    with open_app().exclusive():  # as a running Lore does
        async with Client(command) as client:
            tools = (await client.list_tools()).tools
            assert {tool.name for tool in tools} == {"search", "read", "facts", "channels"}
            assert all(tool.annotations.read_only_hint for tool in tools)
            assert await called(client, "channels") == {
                "channels": [{"id": "local:general", "name": "general"}]
            }
            [hit] = (await called(client, "search", query="boiler"))["hits"]
            assert (hit["id"], hit["channel"], hit["url"]) == (told.id, "general", told.url)
            for name in ("hr", "nowhere"):
                assert "no such channel" in await called(client, "search", query="boiler", channel=name)
            mark(room, Mark.MESSAGE, told.id)
            assert await called(client, "search", query="boiler") == {"hits": [], "pins": []}
            assert "no such message" in await called(client, "read", id=told.id)


async def test_results_are_narrowed_bounded_and_can_be_continued(room):
    said = [room.say("Mei" if step % 2 else "Tom", f"boiler step {step}") for step in range(80)]
    for number in range(60):
        room.pin(f"locker {number} = free")
    async with Client(server_for(Memory(room.workspace), lambda: [room.record])) as client:
        hits = (await called(client, "search", query="boiler", person="Mei", when="2026-03"))["hits"]
        assert (len(hits), {hit["author"] for hit in hits}) == (10, {"Mei"})
        assert "Give the time like" in await called(client, "search", query="boiler", when="whenever")
        assert "less than or equal" in await called(client, "search", query="boiler", limit=5000)
        later = (await called(client, "read", id=said[5].id, direction="later"))["messages"]
        assert [one["id"] for one in later] == [one.id for one in said[5 : 6 + READ_PASSAGES]]
        first, second = [await called(client, "facts", page=page) for page in (1, 2)]
        assert [(len(page["facts"]), page["more"]) for page in (first, second)] == [(50, True), (10, False)]
        assert (await called(client, "search", query="locker 17"))["pins"][0]["text"] == "locker 17 = free"


async def test_read_takes_a_hits_url(room):
    room.say("Ada", "The boiler quote is 5511 euros", url="https://chat.example/1")
    room.say("Tom", "Too dear")
    async with Client(server_for(Memory(room.workspace), lambda: [room.record])) as client:
        hit = (await called(client, "search", query="boiler", person=None))["hits"][0]
        read = await called(client, "read", id=hit["url"])
        assert [line["author"] for line in read["messages"]] == ["Ada", "Tom"]
        assert "no such message" in await called(client, "read", id="https://chat.example/2")


async def test_every_tool_has_a_title_and_flat_schemas(room):
    async with Client(server_for(Memory(room.workspace), lambda: [room.record])) as client:
        for tool in (await client.list_tools()).tools:
            schemas = str([tool.input_schema, tool.output_schema])
            assert (bool(tool.title), "anyOf" in schemas, "$" in schemas) == (True, False, False)
