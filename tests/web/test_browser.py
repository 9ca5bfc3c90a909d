"""Chromium, against `postureops up`."""

import json
import signal
import subprocess
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from helpers import make_days, make_stills
from sites import COMMAND, find_port
from videos import scene, write_video
from visitors import PASSWORD

QUIET = ["--disable-quic", "--disable-background-networking", "--disable-component-update"]
LONG = {"timeout": 180_000}


@pytest.fixture(scope="module")
def browser(need):
    chromium = need("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@contextmanager
def signed_in(browser, site):
    """A page that may log no error but a refused file, and ask nothing of another host."""
    site.space.save_setting("web", "port", find_port())
    link, problems = site.run("users", "add", "Ines", "--all-groups")["link"], []
    words = [COMMAND, "-w", site.root, "up", "--only", "web", "--json"]
    with subprocess.Popen(words, stdout=subprocess.PIPE) as up, browser.new_page() as page:
        try:
            address = json.loads(up.stdout.readline())["web"]
            page.on("pageerror", lambda error: problems.append(error))
            page.on(
                "console",
                lambda note: (
                    note.type == "error"
                    and "status of 400" not in note.text
                    and problems.append(note.text)
                ),
            )
            page.on(
                "request", lambda r: r.url.startswith((address, "data:")) or problems.append(r.url)
            )
            page.goto(link)
            page.get_by_label("New password").fill(PASSWORD)
            press(page, "Enter")
            yield page
        finally:
            up.send_signal(signal.SIGTERM)
    assert (up.returncode, problems) == (0, [])


def press(page, key, typed=""):
    page.keyboard.type(typed)
    with page.expect_navigation():
        page.keyboard.press(key)


def test_ten_items_by_keyboard_alone(browser, site):
    stills = make_stills(1, 40).drop_duplicates("label")
    site.ingest("stills.csv", stills.assign(label=[*stills.label[:3], None]))
    site.run("score")
    total = len(site.run("review", "list"))
    with signed_in(browser, site) as page:
        expect(page.get_by_role("img", name="The skeleton")).to_be_visible()
        press(page, "Enter", "2")
        press(page, "s")
        press(page, "x")
        press(page, "Enter", "7")
        press(page, "u")
        press(page, "Enter", "77nsix < seven")
        for score in range(60, 67):
            press(page, "Enter", str(score))
        expect(page.get_by_role("status")).to_contain_text("The model said")
    ledger = site.space.ledger
    answers = [
        made.payload.get("label") or made["score"] for made in ledger.latest("decision", "made")
    ]
    assert answers == [stills.label.iloc[1], None, 77, *range(60, 67)]
    assert [note["text"] for note in ledger.latest("note")] == ["six < seven"]
    assert len(site.run("review", "list")) == total - 10


def test_recordings_are_uploaded_assigned_and_played(browser, make_site):
    site, files = make_site(), []
    for n in range(4):
        taken = {"creation_time": f"2026-03-04T12:0{n}:00Z"}
        pictures = [scene(100 * n + step) for step in range(6)]
        files.append(
            write_video(site.folder / f"IMG_{4824 - n}.MOV", pictures, "hevc", metadata=taken)
        )
    with signed_in(browser, site) as page:
        page.get_by_role("link", name="Upload recordings").click()
        page.get_by_label("choose them").set_input_files([*files, site.write("notes.docx", "x")])
        expect(page.get_by_text("notes.docx: it is not a video")).to_be_visible(**LONG)
        page.get_by_role("link", name="Go on without those").click()
        expect(page.get_by_label("Date").first).to_have_value("2026-03-04")
        for row, name in ((0, "Ana"), (2, "Ben")):
            page.get_by_label("Person").nth(row).fill(name)
        for row, view in enumerate(("front", "side")):
            page.get_by_label("Exercise").nth(row).fill("neutral")
            page.get_by_label("View").nth(row).select_option(view)
        page.get_by_role("button", name="Continue the pattern").click()
        page.get_by_role("button", name="Process").click()
        expect(page.get_by_text("Reading and validating")).to_be_visible(**LONG)
        expect(page.get_by_text("All done.")).to_be_visible(**LONG)
        page.get_by_role("link", name="Go to the queue").click()
        expect(page.locator("figcaption span")).to_contain_text(["neutral, front", "neutral, side"])
        page.keyboard.press("p")
        expect(page.locator("figcaption span").first).to_contain_text("0.5 s")
        assert page.locator("video").first.evaluate("video => video.videoWidth") == 800
    sources = {source["name"]: source["options"] for source in site.run("data", "sources")}
    assert sources["IMG_4821.MOV"] == {
        "person": "Ben",
        "date": "2026-03-04",
        "exercise": "neutral",
        "view": "side",
    }


def test_from_an_empty_workspace_through_labels_to_a_first_champion(browser, make_site):
    site, days = make_site(), make_days(25, 4)
    site.space.save_setting("quality", "schedule", {"min_steps": 150, "max_steps": 150})
    truth = days.set_index(["person", days.date.str[-1]]).score
    with signed_in(browser, site) as page:
        page.get_by_role("link", name="Upload recordings").click()
        page.get_by_label("choose them").set_input_files(
            site.write("days.csv", days.drop(columns="score"))
        )
        page.get_by_role("button", name="Process").click()
        page.get_by_role("link", name="Go to the queue").click(**LONG)
        expect(page.get_by_text("needs about 40 more labels")).to_be_visible()
        page.goto(f"{page.url}?extra=1")
        for _ in range(80):
            person, day = page.locator(".heading :is(h1, p)").all_inner_texts()
            press(page, "Enter", f"{truth[person, day[0]]:g}")
        page.get_by_role("button", name="Train the first model").click()
        expect(page.get_by_text("The quality model version 1 is promoted")).to_be_visible(**LONG)
    assert list(site.run("status")["champions"]) == ["quality"]
    assert len(site.queue("quality")) < 20 == (site.results("quality").status != "reviewed").sum()
