"""Telling staff that something waits for them. A message holds counts and a link, and no names."""

import os
import smtplib
import ssl
from email.message import EmailMessage
from email.utils import formatdate, make_msgid
from typing import Any
from urllib.parse import unquote, urlsplit

import httpx

from postureops.errors import InputError
from postureops.identity.accounts import Account, list_accounts
from postureops.identity.actors import ENGINEER, INSTRUCTOR
from postureops.instructor.queue.workload import get_workload
from postureops.ledger.store import Entry
from postureops.workspace.folder import Workspace
from postureops.workspace.settings import Messages

_SECONDS = 20
_LOOPBACK = ("127.0.0.1", "localhost", "::1")


def tell_instructors(space: Workspace) -> dict[str, Any]:
    """Each instructor with work today, once a day. One that fails is tried again next time."""
    sent, failed = 0, list[str]()
    for account in _list_addressees(space, INSTRUCTOR):
        if count := (work := get_workload(space, account)).today:
            subject = f"{count:,} {'item waits' if count == 1 else 'items wait'} for your review"
            text = f"{subject} today." + f" {work.later:,} more can wait." * bool(work.later)
            facts = {"today": count, "later": work.later}
            outcomes = _send(space, account, "queue", subject, text, "/queue", facts)
            sent, failed = sent + outcomes.count(""), failed + list(filter(None, outcomes))
    return {"sent": sent, "failed": failed}


def tell_engineers(space: Workspace, topic: str, text: str) -> list[str]:
    """Send a message at most once a day for each topic, and return why it failed for anybody.

    One that failed is kept for `resend_to_engineers`.
    """
    failures = [
        failure
        for account in _list_addressees(space, ENGINEER)
        for failure in _send(space, account, topic, topic, text, "/system", {})
        if failure
    ]
    if failures or space.ledger.latest("message", "unsent", keys=[topic]):
        state = "unsent" if failures else "sent"
        space.ledger.append(Entry("message", topic, state, {"text": text}))
    return failures


def resend_to_engineers(space: Workspace) -> list[str]:
    """Try again the messages that failed, and return why any still do."""
    failures = []
    for message in space.ledger.latest("message", "unsent"):
        failures += tell_engineers(space, message.key, message["text"])
    return failures


def _list_addressees(space: Workspace, role: str) -> list[Account]:
    return [a for a in list_accounts(space) if role in a.roles and (a.email or a.webhook)]


def _send(
    space: Workspace, account: Account, topic: str, subject: str, text: str, page: str, facts: Any
) -> list[str]:
    """For each address that has not had it today: nothing if it went, or else the cause."""
    link, today, outcomes = space.settings.web.address + page, space.now.date().isoformat(), []
    addresses = {
        "email": space.settings.messages.smtp and account.email,
        "webhook": account.webhook,
    }
    for channel in filter(addresses.get, addresses):
        key = f"{account.key}/{channel}/{topic}"
        if space.ledger.latest("message", keys=[key], days=(today, today)):
            continue
        try:
            if channel == "email":
                _mail(space.settings.messages, account.email, subject, f"{text}\n\n{link}\n")
            else:
                body = {"text": f"postureops: {text} {link}", "link": link, **facts}
                httpx.post(account.webhook, json=body, timeout=_SECONDS).raise_for_status()
        except (httpx.HTTPError, httpx.InvalidURL) as error:  # its message holds the secret address
            outcomes.append(f"{account.name}'s webhook failed ({type(error).__name__})")
        except (OSError, ValueError) as error:
            outcomes.append(f"{account.name}'s email failed: {error}")
        else:
            space.ledger.append(Entry("message", key, "sent", facts, day=today))
            outcomes.append("")
    return outcomes


def _mail(settings: Messages, to: str, subject: str, text: str) -> None:
    """Beyond this machine, the connection must be encrypted."""
    url, context = urlsplit(settings.smtp), ssl.create_default_context()
    if url.scheme not in ("smtp", "smtps") or not url.hostname or not settings.sender:
        raise InputError("set messages.smtp, such as smtp://user@host:587, and messages.sender")
    message = EmailMessage()
    message["From"] = settings.sender
    message["To"] = to
    message["Subject"] = f"postureops: {subject}"
    message["Date"], message["Message-ID"] = formatdate(), make_msgid(domain="postureops")
    message.set_content(text)
    with (
        smtplib.SMTP_SSL(
            url.hostname, url.port or 465, "localhost", timeout=_SECONDS, context=context
        )
        if url.scheme == "smtps"
        else smtplib.SMTP(url.hostname, url.port or 587, "localhost", _SECONDS)
    ) as server:
        if url.scheme == "smtp" and url.hostname not in _LOOPBACK:
            server.starttls(context=context)
        if url.username:
            server.login(unquote(url.username), os.environ.get("POSTUREOPS_SMTP_PASSWORD", ""))
        server.send_message(message)
