"""/lore auto: whether Lore answers in this channel without a mention."""

from asyncio import to_thread

from bot.call import CommandCall, CommandRefused, CommandResult


async def auto(call: CommandCall) -> CommandResult:
    word = call.words.text.casefold()
    if word not in ("", "on", "off") or call.channel.kind == "dm":
        raise CommandRefused("auto.usage")
    if word:
        await call.require_admin()
    channel = await call.here(listening=word != "off")
    if word:
        await to_thread(channel.auto.set_switch, channel.clock(), on=word == "on")
    if not await to_thread(channel.auto.is_on):
        return CommandResult(call.say("auto.off"))
    keyless = [] if call.services.note_taker.has_key else [call.say("auto.no_key")]
    return CommandResult(" ".join([call.say("auto.on"), *keyless]))
