import email.policy

import pytest
from aiosmtpd.controller import Controller

from postureops.operations.notifications import tell_engineers
from sites import find_port


@pytest.fixture
def site(make_site):
    return make_site()


class Mailbox(list):
    async def handle_DATA(self, server, session, envelope):  # noqa: N802
        self.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return "250 OK"


def test_instructors_with_work_get_counts_and_a_link_once_a_day(site, hook):
    port = find_port()
    site.space.save_setting("messages", "smtp", f"smtp://127.0.0.1:{port}")
    site.space.save_setting("messages", "sender", "posture@school.example")
    site.space.save_setting("review", "daily_items", 2)
    site.ingest(
        "new.csv", "person,date,group,sae\n" + "".join(f"Ana,2026-03-0{d},Red,5\n" for d in "123")
    )
    site.run("score")
    url = f"http://127.0.0.1:{hook.server_port}/secret"
    site.run(
        "users", "add", "Ines", "--group", "Red", "--email", "i@school.example", "--webhook", url
    )
    site.run("users", "add", "Idle", "--group", "Blue", "--email", "idle@school.example")
    assert "1 message sent, but Ines's email failed" in site.fail("notify", status=1)

    smtp = Controller(mailbox := Mailbox(), "127.0.0.1", port, server_hostname="localhost")
    smtp.start()
    try:
        assert [site.run("notify")["sent"] for _ in range(2)] == [1, 0]
    finally:
        smtp.stop()
    (message,), (body,) = mailbox, hook.bodies
    assert (message["To"], message["Subject"]) == (
        "i@school.example",
        "postureops: 2 items wait for your review",
    )
    assert "1 more can wait" in message.get_content()
    assert body["link"] == "http://127.0.0.1:8000/queue" in message.get_content()
    assert (body["today"], body["later"]) == (2, 1)
    assert not any(word in f"{message}{body}" for word in ("Ana", "Red", "2026-03"))


def test_a_message_to_engineers_that_failed_goes_with_the_next_daily_run(site):
    port = find_port()
    site.space.save_setting("messages", "smtp", f"smtp://127.0.0.1:{port}")
    site.space.save_setting("messages", "sender", "posture@school.example")
    site.run("users", "add", "Eng", "--role", "engineer", "--email", "eng@school.example")
    assert "email failed" in tell_engineers(site.space, "drift", "The model has drifted.")[0]

    smtp = Controller(mailbox := Mailbox(), "127.0.0.1", port, server_hostname="localhost")
    smtp.start()
    try:
        site.run("daily")
    finally:
        smtp.stop()
    assert [mail.get_content().splitlines()[0] for mail in mailbox] == ["The model has drifted."]
    assert site.space.ledger.latest("message", "unsent") == []
