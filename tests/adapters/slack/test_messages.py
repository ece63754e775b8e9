from datetime import UTC, datetime

import pytest

from adapters.slack.messages import Installation, read_channel, read_message, read_user
from memory.records import Author, ChannelInfo, File, Role

WORKSPACE = Installation(
    "https://acme.slack.com/",
    people={"U1": Author("slack:U1", "Mei"), "U2": Author("slack:U2", "张伟")},
    channels={"C1": ChannelInfo("slack:C1", "general"), "C2": ChannelInfo("slack:C2", "hr", "private")},
    team="T1",
    enterprise="E1",
    lore_user="U9",
    lore_bot="B9",
)


def read(**fields):
    return read_message({"ts": "1773446400.000200", "user": "U1"} | fields, "C1", WORKSPACE)


def plain(text):
    return {"type": "plain_text", "text": text}


@pytest.mark.parametrize(
    ("mrkdwn", "text"),
    [
        ("<@U2> and <@U9>, not <@U7>", "@张伟 and @Lore, not @U7"),
        ("<#C1> <#C2|hr> <#C3|secret>", "#general #private-channel #private-channel"),
        ("<!here> <!subteam^S1|@ops> <!date^1^{date} at {time}|1 Jan>", "@here @ops 1 Jan"),
        ("<https://a.example/?x=1&amp;y=2|the plan>", "the plan (https://a.example/?x=1&y=2)"),
        ("<http://a.example|a.example> <mailto:m@a.example|m@a.example>", "a.example m@a.example"),
        ("&lt;@U1&gt; &amp;lt; a &amp;&amp; b", "<@U1> &lt; a && b"),
    ],
)
def test_markup_becomes_readable(mrkdwn, text):
    assert read(text=mrkdwn).text == text


def test_a_reply_has_its_exact_time_its_thread_and_a_permalink():
    message = read(text="ok", thread_ts="1773446300.000100")
    assert message.time == datetime(2026, 3, 14, 0, 0, 0, 200, UTC)
    assert message.thread == "1773446300.000100"
    assert message.url == (
        "https://acme.slack.com/archives/C1/p1773446400000200?thread_ts=1773446300.000100&cid=C1"
    )


def test_a_root_is_in_no_thread():
    assert read(text="root", thread_ts="1773446400.000200").thread is None


def test_an_edit_within_the_second_is_still_the_newer_version():
    message = read(text="fixed", edited={"ts": "1773446400.000000"})
    assert message.version > message.time


@pytest.mark.parametrize("subtype", ["channel_join", "channel_topic", "tombstone", "message_changed"])
def test_notices_are_not_messages(subtype):
    assert read(text="something", subtype=subtype) is None


@pytest.mark.parametrize(
    ("fields", "author"),
    [
        (
            {"user": None, "bot_id": "B1", "username": "CI", "bot_profile": {"name": "ci"}},
            Author("slack:B1", "ci", Role.BOT),
        ),
        (
            {"user": None, "bot_id": "B1", "username": "Ada"},
            Author("slack:B1", "IRC", Role.BOT).speaking_as("Ada"),
        ),
        ({"user": "USLACK"}, Author("slack:USLACK", "USLACK", Role.BOT)),
        ({"user": "U5", "bot_id": "B1", "bot_profile": {"name": "CI"}}, Author("slack:U5", "CI", Role.BOT)),
        ({"bot_id": "B1", "bot_profile": {"name": "CI"}}, Author("slack:U1", "Mei")),
        ({"user": None, "bot_id": "B9"}, Author("slack:U9", "Lore", Role.LORE)),
        ({"user": "U5", "user_profile": {"real_name": "Ana"}}, Author("slack:U5", "Ana")),
        ({"user": "U5", "user_team": "T2"}, Author("slack:U5", "U5", Role.OUTSIDER)),
    ],
)
def test_authors_get_their_role(fields, author):
    assert read(text="hi", **fields).author == author


def test_a_colleague_in_a_sister_workspace_is_no_outsider():
    user = {"id": "U5", "team_id": "T2", "enterprise_user": {"enterprise_id": "E1"}}
    assert read_user(user, WORKSPACE).role is Role.MEMBER


def test_privacy_and_sharing_come_from_the_flags_that_do_not_mislead():
    assert read_channel({"id": "G1", "name": "a", "is_private": False, "is_shared": True}) == ChannelInfo(
        "slack:G1", "a", "public", shared=False
    )
    assert read_channel({"id": "C1", "name": "a", "is_ext_shared": True}) == ChannelInfo(
        "slack:C1", "a", "private", shared=True
    )


def test_an_alert_with_empty_text_is_read_from_its_blocks_and_attachments():
    blocks = [
        {"type": "header", "text": plain("Disk > 90%")},
        {"type": "section", "fields": [{"type": "mrkdwn", "text": "Owner: <@U1>"}]},
        {"type": "actions", "elements": [{"type": "button", "text": plain("Mute")}]},
    ]
    attachments = [
        {"title": "db-1", "title_link": "https://a.example/1", "fields": [{"title": "Free", "value": 0}]},
        {"fallback": "paged twice"},
    ]
    assert read(text="", bot_id="B1", blocks=blocks, attachments=attachments).text == (
        "Disk > 90%\nOwner: @Mei\ndb-1 (https://a.example/1)\nFree: 0\npaged twice"
    )


def test_typed_text_is_not_repeated_from_its_blocks_and_a_table_is_kept():
    run = {"type": "rich_text_section", "elements": [{"type": "text", "text": "owners"}]}
    mention = {"type": "rich_text_section", "elements": [{"type": "user", "user_id": "U1"}]}
    table = {"type": "table", "rows": [[{"type": "raw_text", "text": "db"}, {"elements": [mention]}]]}
    message = read(
        text="*owners*", blocks=[{"type": "rich_text", "elements": [run]}], attachments=[{"blocks": [table]}]
    )
    assert message.text == "*owners*\ndb | @Mei"


def test_a_cell_with_no_number_is_empty():
    row = [{"type": "raw_number", "value": None}, {"type": "raw_number", "value": 4.5}]
    assert read(blocks=[{"type": "table", "rows": [row]}]).text == " | 4.5"


def test_a_forward_is_attributed():
    share = {
        "is_share": True,
        "is_msg_unfurl": True,
        "author_id": "U2",
        "text": "周五部署",
        "channel_name": "hr",
    }
    message = read(text="", attachments=[share])
    assert (message.text, message.forwards) == ("[Forwarded from 张伟] 周五部署", ("slack:U2",))


@pytest.mark.parametrize(
    "chat",
    [
        {"is_msg_unfurl": True},
        {"is_reply_unfurl": True},
        {"from_url": "https://acme.slack.com/archives/C2/p12"},
        {"original_url": "https://discord.com/channels/1/2/3"},
    ],
)
def test_a_web_page_is_previewed_and_a_chat_message_is_not(chat):
    page = {"from_url": "https://a.example", "title": "Tea &amp; cake", "text": "A menu"}
    message = read(text="see this", attachments=[chat | {"author_id": "U2", "text": "kiwi42"}, page])
    assert (message.text, message.preview, message.forwards) == ("see this", "Tea & cake\nA menu", ())


def rich(*runs):
    elements = [{"type": "text", "text": run} for run in runs]
    return {"type": "rich_text", "elements": [{"type": "rich_text_section", "elements": elements}]}


@pytest.mark.parametrize(
    ("text", "block", "expected"),
    [
        ("New ticket", rich("The printer ", "is on fire"), "New ticket\nThe printer is on fire"),
        ("周五*部署*", rich("周五", "部署"), "周五*部署*"),
        (
            "",
            {
                "type": "data_table",
                "caption": "Errors",
                "rows": [[rich("a\nb"), None, {"type": "raw_number", "value": 0}]],
            },
            "Errors\na b |  | 0",
        ),
        (
            "",
            {
                "type": "novelty",
                "block_id": "b1",
                "title": "Plan <1>",
                "tasks": [{"status": "done", "output": rich("Shipped")}],
                "actions": [{"type": "button", "text": plain("Mute")}],
            },
            "Plan <1>\nShipped",
        ),
    ],
)
def test_an_apps_blocks_give_up_their_words_once(text, block, expected):
    assert read(text=text, bot_id="B1", blocks=[block]).text == expected


def test_a_forward_is_read_from_its_blocks_where_its_text_is_a_headline():
    share = {"is_share": True, "author_name": "CI", "text": "Build"}
    share["message_blocks"] = [{"message": {"blocks": [rich("Step 3 failed")]}}]
    assert read(text="", attachments=[share]).text == "[Forwarded from CI] Build\nStep 3 failed"


def test_a_deleted_file_is_left_out():
    files = [{"id": "F1", "name": "plan.pdf"}, {"id": "F2", "mode": "tombstone"}]
    assert read(subtype="file_share", files=files).files == (File("F1", "plan.pdf"),)
