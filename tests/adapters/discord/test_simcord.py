"""The Discord adapter against simcord, a simulator written by others."""

from contextlib import asynccontextmanager
from datetime import UTC, datetime
from types import SimpleNamespace

import discord
import pytest
import simcord

from adapters.platform import (
    Access,
    Button,
    Card,
    Command,
    Deleted,
    Picked,
    Posted,
    Pressed,
    Rights,
    Unreadable,
)
from memory.records import Source
from tests.wire.discord_recorder import Recorder, platform_for

GUILD = 900_000_000_000_000_001
SOURCE = Source("Mei", datetime(2026, 3, 14, tzinfo=UTC), "5", "https://discord.com/channels/1/2/5")
CONFIRM = Card("Erase https://a.example?", buttons=(Button("Confirm", "t-1", danger=True),), private=True)


class Responder(Recorder):
    """Simcord expects a response to be made within the event that calls for it."""

    async def handle(self, event):
        await super().handle(event)
        match event:
            case Command():
                await event.respond(CONFIRM)
            case Pressed():
                await event.respond(Card("Erased."))
            case Posted(mention=mention) if mention and mention.words.text.startswith("/"):
                await mention.respond(CONFIRM)
            case Posted(mention=mention) if mention:
                reply = await mention.reply()
                await reply.write("@everyone, it is on Friday [1]. " * 100)
                await reply.finish([SOURCE])


@asynccontextmanager
async def simulation():
    """Not a fixture, because simcord must start and stop in one task."""
    platform = platform_for(guilds=[GUILD, GUILD + 1], dms=True)
    recorder = Responder(platform)
    # Simcord stands in for the connection, so it takes the client in place of `run`.
    platform.client.handle = recorder.handle
    async with simcord.run(platform.client) as env:
        guild = env.create_guild(id=GUILD)
        managers = guild.create_role("managers", permissions=discord.Permissions(manage_guild=True))
        general = guild.create_text_channel("general")
        mei = guild.add_member(env.create_user("mei"), nick="Mei")
        root = guild.add_member(env.create_user("root"), roles=[managers])
        await env.settle()
        yield SimpleNamespace(
            env=env, guild=guild, general=general, mei=mei, root=root, recorder=recorder, platform=platform
        )


def lore_id(thing):
    return f"discord:{thing.id}"


async def test_message_is_heard_edited_and_deleted():
    async with simulation() as sim:
        said = await sim.mei.send(sim.general, f"hi {sim.root.mention}", attachments=[("plan.txt", b"steps")])
        await sim.mei.edit(said, "bye")
        first, second = sim.recorder.all(Posted)
        assert (first.message.author.name, first.message.text, second.message.text) == (
            "Mei",
            "hi @root",
            "bye",
        )
        assert await first.uploads[0].fetch() == b"steps"
        await sim.mei.delete(said)
        assert sim.recorder.all(Deleted) == [Deleted(lore_id(sim.general), (str(said.id),))]


async def test_long_answer_is_split_cited_and_quiet():
    async with simulation() as sim:
        asked = await sim.mei.send(sim.general, f"{sim.guild.me.mention} when?")
        _, first, *_, last = sim.general.history()
        assert first.reference.message_id == asked.id
        assert last.content.endswith(f"(Mei, [2026-03-14]({SOURCE.url})).")
        assert all(piece.flags.suppress_embeds and not piece.mention_everyone for piece in (first, last))


async def test_reply_to_lore_and_a_dm_are_mentions():
    async with simulation() as sim:
        await sim.platform.announce(lore_id(sim.general), Card("I remember this channel."))
        await sim.mei.send(sim.general, "why?", reply_to=sim.general.last_message)
        await sim.mei.send_dm("hello")
        addressed = [
            (post.mention.words.text, post.channel.kind) for post in sim.recorder.all(Posted) if post.mention
        ]
        assert addressed == [("why?", "public"), ("hello", "dm")]


async def test_slash_command_is_deferred_private_and_confirmed():
    async with simulation() as sim:
        result = await sim.mei.slash(sim.general, "lore catchup", text="Monday")
        assert sim.recorder.all(Command)[0].words.text == "catchup Monday"
        assert result.response.ephemeral and result.response.flags.suppress_embeds
        await sim.mei.click(result.response, label="Confirm")
        assert (result.response.content, result.response.components) == ("Erased.", [])


async def test_private_card_is_confirmed_by_dm():
    async with simulation() as sim:
        await sim.root.send(sim.general, f"{sim.guild.me.mention} /forget all")
        dm = sim.root.user.dm_channel
        await sim.root.user.click(dm.last_message, label="Confirm")
        assert dm.last_message.content == "Erased."


async def test_rights_follow_manage_server():
    async with simulation() as sim:
        rights = [
            await sim.platform.rights(lore_id(sim.general), lore_id(person)) for person in (sim.root, sim.mei)
        ]
        assert rights == [Rights.ADMIN, Rights.MEMBER]


async def test_history_has_threads_and_forwards():
    async with simulation() as sim:
        root = await sim.mei.send(sim.general, "plan")
        await root.create_thread(name="details")
        reply = await sim.root.send(sim.general.threads[0], "agreed")
        await sim.root.forward(root, sim.general)
        page = await sim.platform.history(lore_id(sim.general), None)
        assert [post.message.text for post in page.posts] == ["Forwarded from Mei:\n> plan", "plan"]
        posts = await sim.platform.thread(lore_id(sim.general), page.threads[0].id)
        assert [post.message.id for post in posts] == [str(root.id), str(reply.id)]


async def test_forum_takes_a_notice():
    async with simulation() as sim:
        forum = sim.guild.create_forum_channel("help")
        await sim.env.settle()
        await sim.platform.announce(lore_id(forum), Card("I remember this forum."))
        assert forum.threads[0].last_message.content == "I remember this forum."


async def test_forbidden_history_is_unreadable():
    async with simulation() as sim:
        closed = {sim.guild.default_role: discord.PermissionOverwrite(read_message_history=False)}
        vault = sim.guild.create_text_channel("vault", overwrites=closed)
        await sim.mei.send(vault, "kiwi42")
        with pytest.raises(Unreadable):
            await sim.platform.history(lore_id(vault), None)


async def test_access_is_judged_in_each_server_by_itself():
    async with simulation() as sim:
        other = sim.env.create_guild(id=GUILD + 1)
        lobby = other.create_text_channel("lobby")
        closed = {other.default_role: discord.PermissionOverwrite(read_message_history=False)}
        vault = other.create_text_channel("vault", overwrites=closed)
        other.add_member(sim.mei.user)
        await sim.env.settle()
        here, there, _ = asked = [lore_id(channel) for channel in (sim.general, lobby, vault)]
        assert await sim.platform.access(lore_id(sim.mei), asked) == {
            here: Access.JOINED,
            there: Access.JOINED,
        }
        assert await sim.platform.access(lore_id(sim.root), asked) == {here: Access.JOINED}


async def test_menu_action_is_registered_and_brings_its_message():
    async with simulation() as sim:
        said = await sim.mei.send(sim.general, "The wifi is kiwi42")
        await sim.root.context_menu(sim.general, "Remember this", said)
        [picked] = sim.recorder.all(Picked)
        assert (picked.name, picked.post.message.text) == ("remember", "The wifi is kiwi42")
