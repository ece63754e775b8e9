"""Tokens per question as a conversation grows, against sending all of it."""

from contextlib import closing
from pathlib import Path

from benchmarks import recall
from benchmarks.sets import question_files, rows, settings_for
from bot.context import AppContext
from bot.ops.import_export import embed_all
from memory.language.tokens import raw_count
from memory.records import Author, ChannelInfo, Message
from memory.search.question import Question

LENGTHS = (10, 30, 100, 300, 1000, 3000)


def curves(folder: Path, data: Path) -> dict[str, dict[int, float]]:
    talk, question = rows(folder / "messages.jsonl"), next(iter(question_files(folder).values()))[0].question
    whole, composed = {}, {}
    with closing(AppContext.of(settings_for(data))) as app:
        channel = app.memory.channel(app.memory.channels.register(ChannelInfo("local:growth", "growth")))
        budget = recall.budget_of(app.settings.lore_budget)
        for length in (length for length in LENGTHS if length <= len(talk)):
            said = [(row["author"], row["text"]) for row in talk[:length]]
            messages = [
                Message(str(n), Author(f"local:{who}", who), app.clock(), text)
                for n, (who, text) in enumerate(said)
            ]
            channel.admit(messages)
            embed_all([channel], lambda _: None)
            whole[length] = float(raw_count("\n".join(f"{who}: {text}" for who, text in said)))
            composed[length] = float(channel.prompt(Question(question, recall.ASKER), budget).prompt.tokens)
    return {"the whole history": whole, "Lore": composed}
