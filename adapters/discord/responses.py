"""Cards in response to a slash command, a menu action or a button. Only the caller sees them.

In a DM they are ordinary messages, since an ephemeral one is lost on a reload.
"""

from contextlib import suppress

import discord
from discord.http import Route

from adapters.discord.errors import trying
from adapters.discord.outgoing import laid_out, send
from adapters.platform import Card

ORIGINAL = "@original"  # a command's "thinking" placeholder, or the message whose button was pressed
EXPIRED = (10015, 50027)  # the codes with which Discord refuses an interaction's token


class InteractionResponse:
    def __init__(
        self,
        interaction: discord.Interaction,
        *,
        replacing: str | None = ORIGINAL,
        public_card: discord.Message | None = None,
    ) -> None:
        """`public_card` was pressed, and others see it, so no response may replace it."""
        self._interaction = interaction
        self._replacing = replacing
        self._public_card = public_card

    async def respond(self, card: Card) -> None:
        with trying("respond to a command"):
            for piece, view in laid_out(card):
                shown = await self._show(piece, view)
                self._replacing = shown if card.interim else None
        if card.settles and self._public_card:
            with suppress(discord.HTTPException):
                await self._public_card.edit(view=None, suppress=True)

    async def _show(self, piece: str, view: discord.ui.View) -> str | None:
        """Returns the message's id. A token lasts 15 minutes, so what takes longer comes by DM."""
        try:
            if self._replacing:
                await self._edit(self._replacing, piece, view)
                return self._replacing
            sent = await self._interaction.followup.send(
                piece, view=view, ephemeral=bool(self._interaction.guild_id), suppress_embeds=True, wait=True
            )
            return str(sent.id)
        except discord.HTTPException as error:
            if error.code not in EXPIRED:
                raise
        await send(self._interaction.user, piece, view=view)
        return None

    async def _edit(self, message: str, content: str, view: discord.ui.View) -> None:
        """The library's own edits of a response cannot switch previews off."""
        route = Route(
            "PATCH",
            "/webhooks/{webhook_id}/{webhook_token}/messages/" + message,
            webhook_id=self._interaction.application_id,
            webhook_token=self._interaction.token,
        )
        body = {
            "content": content,
            "components": view.to_components(),
            "flags": discord.MessageFlags(suppress_embeds=True).value,
            "allowed_mentions": discord.AllowedMentions.none().to_dict(),
        }
        await self._interaction.client.http.request(route, json=body)
