"""/remember"""

import uuid
from asyncio import to_thread
from datetime import timedelta

from bot.commands.call import Call, Response
from bot.notices import Notices, excerpt
from memory import facts, gate
from memory.channel import Channel
from memory.records import Author, Mark, Pin
from memory.workspace import Workspace

# A fact is never cut, so it has to fit in a layer of the prompt.
MAX_PIN_CHARS = 1500


async def remember(workspace: Workspace, say: Notices, call: Call) -> Response:
    await call.require_admin()
    if not fits(call.words.text):
        return Response(say("remember.usage", limit=MAX_PIN_CHARS))
    channel = await to_thread(lambda: workspace.channel(workspace.register(call.channel)))
    return Response(await to_thread(pin, channel, call.caller, call.words.text, say))


def fits(text: str) -> bool:
    return 0 < len(text.strip()) <= MAX_PIN_CHARS


def pin(channel: Channel, author: Author, text: str, say: Notices) -> str:
    """Pin a fact, and say what came of it."""
    # An erasure of everything may bear this very time, or have been imported from a faster clock.
    time = max(channel.clock(), channel.marks.time(Mark.ALL) + timedelta(milliseconds=1))
    new = Pin(uuid.uuid4().hex, author, time, text.strip())
    with channel.db.lock:
        gate.admit(channel, [new])
        fact = facts.pinned(channel.db, new.id)
        old = fact and fact.replaces and facts.get(channel.db, fact.replaces)
    told = [(key, one) for key, one in (("pinned", fact), ("replaces", old)) if one]
    return "\n".join(
        say(f"remember.{key}", number=one.number, text=excerpt(one.statement)) for key, one in told
    )
