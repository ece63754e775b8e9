"""`lore export`, then `lore import`."""

from pathlib import Path

import pytest

from adapters.exports.rows import Entry, Skipped
from bot.ops.import_export import BATCH, Importer, export
from memory.api import Memory
from memory.ingest import gate
from memory.records import Author, ChannelInfo, File, LedgerEntry, Mark, Role
from memory.store.derived import facts
from memory.store.talk import messages
from memory.store.workspace.registry import EnrolmentState
from tests.support.channels import SampleChannel, on_disk, workspace_of
from tests.support.echo_models import answer
from tests.support.storage import edit, exported, mark, texts

MEI = Author("slack:U1", "林美")
ODD_TEXT = ' 周五部署 "quoted"\n\ttabbed \u2028 \u202e 🥝 '


@pytest.fixture
def team(room):
    """Two channels with some of everything. Returns the messages that were erased."""
    root = room.say(MEI, ODD_TEXT, url="https://chat.example/1", files=(File("f", "plan.txt", "dig here"),))
    edit(room, room.say("Tom", "kiwi41", thread=root.id, reply_to=root.id), "reworded")
    room.say(Author("slack:B1", "Pager", Role.BOT), "a forward", forwards=(MEI.id,))
    answer(room, root, "Lore's own words")
    for text in ("door = green", "door = kiwi42", "door = blue"):
        room.pin(text)
    mark(room, Mark.PIN, facts.pins(room.db)[1].id)
    private = room.workspace.channels.register(ChannelInfo("slack:G1", "人事", "private", shared=True))
    gate.admit(room.workspace.channel(private), [room.message(MEI, "in private")])
    erased = [room.say("Tom", "kiwi43"), room.say("Ola", "kiwi44")]
    mark(room, Mark.MESSAGE, erased[0].id)
    mark(room, Mark.OPT_OUT, "local:ola", everywhere=True)
    return erased


@pytest.fixture
def carried(cli, configure, open_app):
    """A fresh workspace that has imported an export with these options."""

    def carried(*options):
        assert cli("export", "--output", "out.jsonl", *options).code == 0
        configure(LORE_DATA_DIR="fresh")
        ran = cli("import", "--include-private", "out.jsonl")
        assert ran.code == 0, ran.err
        return workspace_of(open_app())

    return carried


def held(workspace):
    dbs = {record.info: workspace.channel(record).db for record in workspace.channels.all()}
    return {info: [*messages.every(db), *facts.current(db, 9), *facts.pins(db)] for info, db in dbs.items()}


def take(workspace, rows):
    Importer(Memory(workspace), include_private=True).take(rows)


def test_everything_arrives_as_it_was_and_what_was_erased_stays_out(room, team, carried, cli):
    before = exported(cli)
    fresh = carried()
    assert held(fresh) == held(room.workspace)
    assert "0 added, 0 updated, 6 already known" in cli("import", "--include-private", "out.jsonl").out
    take(fresh, [Entry(room.record.info, message) for message in team])
    assert exported(cli) == before
    assert not on_disk("fresh", "kiwi4")
    assert "kiwi4" not in Path("out.jsonl").read_text()


def test_one_channel_travels_alone_with_the_opt_outs(room, team, carried):
    fresh = carried("--channel", "人事")
    assert [(info.name, [message.text for message in items]) for info, items in held(fresh).items()] == [
        ("人事", ["in private"])
    ]
    assert [entry.mark for entry in fresh.ledger.entries().values()] == [Mark.OPT_OUT]


def test_one_persons_words_travel_alone(room, team, carried):
    fresh = carried("--author", "林美")
    assert [item.text for items in held(fresh).values() for item in items] == [ODD_TEXT, "in private"]
    assert not fresh.ledger.entries()


def test_an_import_carries_out_the_erasures_that_it_brings(room, team, cli, configure, open_app):
    cli("export", "--output", "out.jsonl")
    configure(LORE_DATA_DIR="elsewhere")
    workspace = workspace_of(open_app())
    gate.admit(SampleChannel(workspace).channel, team)
    gate.admit(SampleChannel(workspace, "unmentioned").channel, team[1:])
    assert cli("import", "out.jsonl").code == 0
    assert not on_disk("elsewhere", "kiwi4")


def test_erasures_travel_from_a_channels_former_id_and_from_unknown_channels(room, carried, clock):
    message = room.say("Mei", "kiwi42")
    room.say("Mei", "kept")
    mark(room, Mark.MESSAGE, message.id)
    room.workspace.erase([LedgerEntry(Mark.MESSAGE, "local:unknown", message.id, clock())])
    room.workspace.move(room.record, "local:moved")
    fresh = carried()
    take(
        fresh,
        [Entry(ChannelInfo(f"local:{name}", name), message) for name in ("general", "moved", "unknown")],
    )
    assert not on_disk("fresh", "kiwi42")


def test_an_opt_out_is_not_carried_out_ahead_of_its_opt_in(room, clock):
    switches = [LedgerEntry(kind, None, "local:mei", clock()) for kind in (Mark.OPT_OUT, Mark.OPT_IN)]
    room.say("Mei", "after the opt-in")
    take(room.workspace, [*[Skipped("notices")] * (BATCH - 1), *switches])
    assert texts(room) == ["after the opt-in"]


def test_an_imported_stop_shows_in_a_channel_that_was_listening(room, clock):
    room.workspace.channels.update(room.record, enrolment=EnrolmentState.INVITED)
    take(room.workspace, [LedgerEntry(Mark.STOP, "local:general", "", clock())])
    assert room.workspace.channels.find("general").enrolment is EnrolmentState.STOPPED


def test_a_message_that_is_edited_during_an_export_comes_once(room):
    first = room.say("Mei", "first")
    room.chat(messages.PAGE)
    rows = export(Memory(room.workspace), [room.record], None)
    assert next(rows).item == first
    edit(room, first, "reworded")
    assert len(list(rows)) == messages.PAGE
