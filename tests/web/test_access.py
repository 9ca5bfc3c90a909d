import re
import shutil
import sys
import time

import pytest

from postureops_flows.web import api
from postureops_flows.web.app import PAGES
from visitors import PASSWORD, Visitor, find_key, serve

EVERYBODY = {"instructor", "engineer", "auditor"}
STAFF, INSTRUCTORS, OVERSEERS = {"instructor", "engineer"}, {"instructor"}, {"engineer", "auditor"}
PUBLIC = {"/health", "/signin", "/welcome/{link}"}
# The first start of an address that fits gives its roles.
ROLES = {
    "/queue": INSTRUCTORS,
    "/items": INSTRUCTORS,
    "/clips": INSTRUCTORS,
    "/results": INSTRUCTORS,
    "/uploads": STAFF,
    "/training": STAFF,
    "/people/{key}/confirm": STAFF,
    "/system": {"engineer"},
    **dict.fromkeys(("/audit", "/trace", "/models"), OVERSEERS),
    "/people": EVERYBODY,
    "/groups": EVERYBODY,
    "/agreement": EVERYBODY,
    "/account": EVERYBODY,
    "/signout": EVERYBODY,
    "/api/v1/predictions": STAFF,
    "/api/v1": INSTRUCTORS,
}


def list_routes():
    routes = [route for router in (*PAGES, api.router) for route in router.routes]
    found = [(method, route.path) for route in routes for method in route.methods]
    return sorted(
        (r for r in found if r[1] not in PUBLIC), key=lambda route: route[1] == "/signout"
    )


@pytest.mark.parametrize("role", [None, *sorted(EVERYBODY)])
def test_each_role_on_each_route(site, role, monkeypatch):
    app = serve(site)
    visitor = Visitor(app, site, role, "--role", role, "--all-groups")
    program = visitor.use_token() if role else visitor
    headers = {"X-CSRF-Token": visitor.get_csrf()}
    monkeypatch.setattr(sys, "executable", shutil.which("true"))  # jobs that it starts end at once
    for method, path in list_routes():
        allowed = (
            EVERYBODY
            if path == "/"
            else next(r for start, r in ROLES.items() if path.startswith(start))
        )
        client = program if path.startswith("/api") else visitor
        url = re.sub(r"\{\w+\}", "0", path)
        status = client.request(method, url, headers=headers, follow_redirects=False).status_code
        if role in allowed:
            assert status not in (401, 403, 500), (method, path)
        else:
            assert status == (403 if role else 401), (method, path)


def test_pages_take_no_token_and_the_api_no_cookie(site):
    visitor = Visitor(serve(site), site, "Ines", "--all-groups")
    assert visitor.get("/api/v1/queue").status_code == 401
    assert visitor.use_token().get("/groups").url.path == "/signin"


def test_an_instructor_reaches_no_other_group_by_any_address(site):
    red = Visitor(serve(site), site, "Ines", "--group", "red")
    program, key = red.use_token(), find_key(site, "Pupil 015")
    item = next(item["id"] for item in site.queue("quality") if item["person"] >= "Pupil 010")
    result = (
        site.results("quality").query("person == 'Pupil 015' and status == 'accepted'").id.iloc[0]
    )
    head = site.space.ledger.get_head()
    for url in (
        *(
            f"/people/{key}{end}"
            for end in ("", "/report", "/scores.csv", "/sitting.csv", "/all.xlsx")
        ),
        *(f"/groups{end}?name=Blue" for end in ("", "/scores.csv", "/all.xlsx")),
        f"/items/{item}",
        f"/items/{item}/takes",
        f"/queue?after={item}",
        f"/results/{result}/override",
    ):
        assert "Pupil" not in red.read(url, 404)
    for url in (
        *(f"/items/{item}{end}" for end in ("", "/skip", "/undo")),
        f"/results/{result}/override",
        f"/people/{key}/confirm",
    ):
        red.submit(url, 404, score="50", reason="because")
    assert program.put(f"/api/v1/items/{item}/decision", json={"score": 50}).status_code == 404
    assert (
        program.post(
            f"/api/v1/results/{result}/override", json={"score": 5, "reason": "r"}
        ).status_code
        == 404
    )
    assert site.space.ledger.get_head() == head
    seen = [red.get(url).text for url in ("/groups", "/queue/list", "/groups/scores.csv?name=Red")]
    for text in (*seen, program.get("/api/v1/queue").text):
        assert "Pupil 00" in text
        assert not re.search("Pupil 01|Blue", text)


def test_a_link_works_once_and_a_password_is_kept_only_as_argon2(site):
    app, link = serve(site), site.run("users", "add", "Ines", "--all-groups")["link"]
    stranger = Visitor(app)
    stranger.submit("/signin", 400, name="Ines", password="")
    assert "12 to" in stranger.submit(link, 400, password="short").text
    assert stranger.submit(link, password=PASSWORD).url.path == "/queue"
    Visitor(app).submit(link, 404, password="another long password")
    again = Visitor(app).submit(
        "/signin", name=" INES", password=PASSWORD, next="//elsewhere.example"
    )
    assert again.url.path == "/queue"
    stored = (site.root / ".postureops/ledger.db").read_bytes()
    assert b"$argon2id$" in stored
    for secret in (PASSWORD, link.rpartition("/")[2], *stranger.cookies.values()):
        assert secret.encode() not in stored


def test_sign_in_is_throttled(site):
    app = serve(site)
    Visitor(app, site, "Ines", "--all-groups")
    guesser = Visitor(app)
    for _ in range(5):
        guesser.submit("/signin", 400, name="Ines", password="a wrong guess")
    guesser.submit("/signin", 429, name="ines", password=PASSWORD)


def test_a_session_ends_by_time_by_signing_out_and_by_removal(site):
    app = serve(site)
    leaver, removed = (Visitor(app, site, name, "--all-groups") for name in ("Ana", "Ben"))
    cookies, program = dict(leaver.cookies), removed.use_token()
    leaver.submit("/signout")
    leaver.cookies = cookies
    site.run("users", "remove", "Ben")
    site.run("users", "add", "Ben", "--all-groups")
    site.space.save_setting("web", "session_hours", 1 / 3600)
    late = Visitor(serve(site), site, "Cai", "--all-groups")
    late.cookies = dict(late.cookies)  # without the browser's own expiry
    time.sleep(1.1)
    assert {v.get("/groups").url.path for v in (leaver, removed, late)} == {"/signin"}
    assert program.get("/api/v1/queue").status_code == 401


def test_forged_and_oversized_requests_are_refused(site):
    visitor = Visitor(serve(site), site, "Ines", "--all-groups")
    url, form = f"/items/{visitor.take_item()}", {"csrf": visitor.get_csrf(), "score": "50"}
    head = site.space.ledger.get_head()
    assert (
        visitor.post(url, data=form | {"csrf": Visitor(visitor.app).get_csrf()}).status_code == 403
    )
    assert visitor.post(url, data={"score": "50"}).status_code == 403
    assert visitor.post(url, data=form, headers={"Origin": "http://127.0.0.1:9"}).status_code == 403
    assert visitor.post(url, data=form, headers={"Host": "rebound.example"}).status_code == 400
    assert visitor.post(url, data=form | {"note": "x" * 2**23}).status_code == 413
    assert site.space.ledger.get_head() == head
    assert "default-src 'self'" in visitor.get("/queue").headers["content-security-policy"]


def test_an_account_must_say_whose_people_it_sees(site):
    assert "--all-groups" in site.fail("users", "add", "Ines")
    assert "see every group" in site.fail(
        "users", "add", "Ines", "--role", "auditor", "--group", "Red"
    )
    visitor = Visitor(serve(site), site, "Ines", "--group", "Red")
    site.run(
        "users", "change", "ines", "--group", "Blue", "--webhook", "https://hooks.example/secret"
    )
    assert "Pupil 010" in visitor.read("/groups")
    assert site.run("users", "list") == [
        {"name": "Ines", "roles": ["instructor"], "groups": ["Blue"], "email": "", "webhook": True}
    ]
