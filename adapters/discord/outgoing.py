"""Text on its way to Discord: within the limits, and with no preview.

Pings are switched off once, on the client.
"""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import discord

from adapters.citations import with_citations
from adapters.discord.errors import trying
from adapters.markup import split
from adapters.platform import Button, Card
from memory.records import Source

MESSAGE_LIMIT = 2000
LABEL_LIMIT = 80
THUMBS = {True: "👍", False: "👎"}
BLANK = "…"
# Begins the id of a button whose message must outlast a press. Only the id survives a restart.
KEEP = "keep|"


def pieces(text: str, sources: Sequence[Source] = ()) -> list[str]:
    """The text as messages. There is always one, and never an empty one, which Discord refuses."""
    return split(with_citations(text, sources), MESSAGE_LIMIT) or [BLANK]


def button_rows(buttons: Sequence[Button], *, keep: bool = False) -> discord.ui.View:
    view = discord.ui.View(timeout=None)
    for button in buttons:
        view.add_item(_button(button, keep=keep))
    # The library keeps no stopped view. Presses are read off the gateway, so they outlast a restart.
    view.stop()
    return view


def _button(button: Button, *, keep: bool) -> discord.ui.Button[Any]:
    """Pressing a rating never replaces its message, even a private card."""
    thumb = None if button.rating is None else THUMBS[button.rating]
    return discord.ui.Button(
        label=None if button.label == thumb else button.label[:LABEL_LIMIT],
        emoji=thumb,
        custom_id=KEEP + button.token if keep or thumb else button.token,
        style=discord.ButtonStyle.danger if button.danger else discord.ButtonStyle.secondary,
    )


def laid_out(card: Card) -> list[tuple[str, discord.ui.View]]:
    """A card's messages, with the buttons under the last."""
    *earlier, last = pieces(card.text, card.sources)
    return [*((piece, button_rows(())) for piece in earlier), (last, button_rows(card.buttons))]


async def send(target: discord.abc.Messageable, piece: str, **extras: Any) -> discord.Message:
    return await target.send(piece, suppress_embeds=True, **extras)


def address_of(message: discord.Message) -> str:
    return f"{message.channel.id}/{message.id}"


def message_at(client: discord.Client, address: str) -> discord.PartialMessage:
    channel, message = map(int, address.split("/"))
    return client.get_partial_messageable(channel).get_partial_message(message)


async def edit(message: discord.Message, piece: str, **extras: Any) -> discord.Message:
    """Left to itself, an edit switches previews back on."""
    return await message.edit(content=piece, suppress=True, **extras)


async def post(
    target: discord.abc.Messageable,
    card: Card,
    reference: discord.MessageReference | None = None,
    replacing: discord.Message | None = None,
) -> discord.Message:
    """Returns the card's last message."""
    (first, view), *rest = laid_out(card)
    with trying("post a message"):
        sent = None
        if replacing:
            with suppress(discord.NotFound):  # somebody deleted it
                sent = await edit(replacing, first, view=view)
        sent = sent or await send(target, first, view=view, reference=reference)
        for piece, view in rest:
            sent = await send(target, piece, view=view, reference=reference)
    return sent


async def post_in_forum(forum: discord.ForumChannel, card: Card) -> None:
    """A forum holds only threads, so a notice is a post of its own under Lore's name."""
    (first, view), *rest = laid_out(card)
    open_tags = [tag for tag in forum.available_tags if not tag.moderated]
    with trying("post in a forum"):
        thread, _ = await forum.create_thread(
            name=forum.guild.me.display_name,
            content=first,
            view=view,
            applied_tags=open_tags[:1] if forum.flags.require_tag else [],
            suppress_embeds=True,
        )
        for piece, view in rest:
            await send(thread, piece, view=view)
