import base64
from email.message import EmailMessage

import pytest

from tests.adapters.files.reading import parts, reason, text, unread
from tests.support.sample_files import pdf


def mail(body="We ship on Friday", **options):
    message = EmailMessage()
    message["From"], message["Subject"], message["X-Spam"] = "梅 <mei@example.com>", "发布计划", "no"
    message.set_content(body, **options)
    return message


def test_a_web_page_gives_only_what_a_browser_shows():
    page = (
        "<!DOCTYPE html><title>FAQ</title><style>p {}</style><script>track()</script><!-- draft -->"
        "<p>周<b>五</b>部署 &amp; more</p><table><tr><td>Lamp<td>45<tr><td>Desk<td>120</table>"
    )
    assert text(page.encode()).split("\n") == ["FAQ", "", "周五部署 & more", "", "Lamp | 45", "Desk | 120"]


def test_a_table_with_column_names_keeps_them_as_its_header():
    table = "<table><caption>Prices</caption><tr><th>Item<th>Price<tr><td>Lamp<td><b>4</b>5</table>"
    assert [part[1:] for part in parts(f"<p>Before</p>{table}after".encode(), "a.html")] == [
        *(("", "Before"), ("", "Prices"), ("Item | Price", "Lamp | 45"), ("", "after"))
    ]


def test_the_name_settles_whether_a_fragment_is_html():
    assert (text(b"<p>hi</p>", "a.HTM"), text(b"<p>hi</p>", "a.md")) == ("hi", "<p>hi</p>")


def test_a_page_that_nests_too_deeply_is_refused_and_not_cut():
    assert text(b"<div>" * 200 + b"deep", "a.html") == "deep"
    assert reason(b"start" + b"<div>" * 5000 + b"deep", "a.html") == "too_large"


@pytest.mark.parametrize(
    "options", [{}, {"cte": "base64"}, {"charset": "gbk"}, {"subtype": "html", "cte": "quoted-printable"}]
)
def test_an_email_gives_its_headers_and_body(options):
    data = mail("周五部署", **options).as_bytes()
    assert text(data, "a.eml") == "From: 梅 <mei@example.com>\nSubject: 发布计划\n\n周五部署"


@pytest.mark.parametrize("label", [b"gb2312", b"x-unheard-of"])
def test_a_body_with_a_wrong_label_is_read(label):
    data = mail("周五部署到上海机房，请王喆确认", charset="gbk").as_bytes().replace(b"gbk", label)
    assert text(data, "a.eml").endswith("请王喆确认")


def test_a_body_in_two_forms_is_read_once():
    message = mail()
    message.add_alternative("<p>We ship on Friday</p>", subtype="html")
    assert text(message.as_bytes(), "a.eml").count("Friday") == 1


def test_attachments_are_read_or_named_with_the_cause():
    message = mail()
    message.add_attachment(pdf("Rent is 900"), "application", "pdf", filename="lease.pdf")
    message.add_attachment(b"PK\3\4cut", "application", "zip", filename="cut.docx")
    message.add_attachment(mail("An earlier word"))
    (_, _, cover), lease, earlier = parts(message.as_bytes(), "a.eml")
    assert "Attachment: lease.pdf\nAttachment: cut.docx (not read: damaged)" in cover
    assert lease == ("lease.pdf, page 1", "", "Rent is 900")
    assert earlier[2].endswith("An earlier word")


def test_emails_within_emails_are_read_down_to_a_limit():
    message = mail("innermost")
    for _ in range(5):
        message, inner = mail(), message
        message.add_attachment(inner)
    read = text(message.as_bytes(), "a.eml")
    assert (read.count("Friday"), "not read: too large" in read, "innermost" in read) == (4, True, False)


@pytest.mark.parametrize(
    "four",
    [
        "<s>4</s>",
        "<del><b>4</b></del>",
        '<span style="text-decoration: line-through">4</span>',
        '<i class="c1">4</i>',
    ],
)
def test_a_page_marks_what_is_struck_out(four):
    page = f"<style>p{{margin:0}}.c1{{text-decoration:line-through}}</style><p>{four}6 weeks</p>"
    assert text(page.encode(), "a.html") == "~~4~~6 weeks"


def test_a_page_counts_its_hidden_parts_and_pictures():
    page = (
        b"<style>@media print { p {} .wide { display: none } }</style><p class=wide>1<b hidden>9</b>00</p>"
        b'<div style="display: none">Floor</div><img src="door.png">'
    )
    assert (text(page, "a.html"), unread(page, "a.html")) == ("100", 3)


def test_a_page_keeps_its_list_numbers_and_merged_cells():
    table = "<table><tr><th>Site<th>Item<tr><td rowspan=2>Ely<td>Lamp<tr><td>Desk</table>"
    assert (
        text(f"<ol start=3><li>Rent<li>Notice</ol>{table}".encode(), "a.html")
        == "3. Rent\n4. Notice\nEly | Lamp\nEly | Desk"
    )


def test_a_body_goes_on_after_a_picture_and_what_is_not_read_is_counted():
    message = mail("Here is the door:")
    message.add_attachment(b"cut", "image", "png", disposition="inline", filename="door.bin")
    message.add_attachment("It costs 80 euros.", disposition="inline")
    message.add_attachment(b"PK\3\4cut", "application", "zip", filename="cut.zip")
    assert "Here is the door:\nIt costs 80 euros." in text(message.as_bytes(), "a.eml")
    assert unread(message.as_bytes(), "a.eml") == 1


def test_of_two_forms_the_one_that_shows_a_strike_is_read():
    message = mail("46 weeks")
    message.add_alternative("<s>4</s>6 weeks", subtype="html")
    assert text(message.as_bytes(), "a.eml").endswith("\n\n~~4~~6 weeks")


def test_a_subject_labelled_gb2312_may_hold_any_gbk_character():
    subject = base64.b64encode("喆园报价".encode("gbk"))
    assert text(b"Subject: =?GB2312?B?" + subject + b"?=\n\nhi", "a.eml") == "Subject: 喆园报价\n\nhi"
