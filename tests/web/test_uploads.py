import os
import re

import pytest

from postureops.ingestion.video_cache import sweep_footage
from postureops.instructor.uploads.store import sweep_uploads
from postureops_flows.web.background_jobs import Errand
from sites import wait_for
from videos import scene, write_video
from visitors import Visitor, find_key, serve


@pytest.fixture
def site(make_site):
    return make_site()


def test_names_sizes_and_owners_are_checked(site):
    site.space.save_setting("web", "upload_gigabytes", 100 / 2**30)
    app = serve(site)
    ines, rui = (Visitor(app, site, name, "--all-groups") for name in ("Ines", "Rui"))
    url, headers = ines.upload(), {"X-CSRF-Token": ines.get_csrf()}

    def send(name, size=10):
        return ines.put(f"{url}/files", params={"name": name}, content=b"x" * size, headers=headers)

    for name in ("../x.csv", "/x.csv", "a\\..\\..\\x.csv", ".x.csv", "x\0.csv", "x" * 300 + ".csv"):
        assert "its name cannot be used" in send(name).json()["error"]
    assert send("x.exe").json()["error"].startswith("x.exe: it is not a video")
    assert "it is empty" in send("x.csv", 0).json()["error"]
    assert [send("a/x.csv", 40).status_code for _ in range(3)] == [200, 200, 400]
    assert len(list(site.folder.rglob("x.csv"))) == 2
    rui.read(url, 404)


def test_a_day_of_clips_is_assigned_corrected_and_kept_from_other_groups(site):
    site.space.save_setting("review", "second_opinions", 0)
    (site.root / "postureops.toml").write_text('timezone = "Pacific/Auckland"\n')
    site.ingest("blue.csv", "person,date,group,sae,score\nBea,2026-03-01,Blue,50,50\n")
    taken = {"creation_time": "2026-03-04T20:00:00Z"}
    files = [
        write_video(site.folder / "IMG_1.MOV", [scene(200 + n) for n in range(6)], metadata=taken),
        write_video(site.folder / "IMG_2.MOV", [scene()] * 6, metadata=taken),
        write_video(site.folder / "room.mp4", [scene(20, 500)] * 6, metadata=taken),
        site.write("class.csv", "Name;Consent\nAna;yes\nAnna;yes\nCai;yes\nDee;yes\n"),
        site.write("hers.csv", "person,date,sae,score\nBea,2026-03-02,50,1\n"),
        site.write("dates.csv", "person,date,sae,score\nAna,01/02/2026,50,50\n"),
    ]
    app = serve(site)
    red, blue = (Visitor(app, site, name, "--group", name) for name in ("Red", "Blue"))
    url = red.upload(*files)
    assert red.get(url).text.count('value="2026-03-05"') == 3
    assert red.get(url).text.count('value="roster" selected') == 1
    clip = {
        "kind": "video",
        "date": "2026-03-05",
        "person": "Anna",
        "exercise": "squat",
        "view": "front",
    }
    rows = dict.fromkeys(("IMG_1.MOV", "IMG_2.MOV", "room.mp4"), clip) | {
        "class.csv": {"kind": "roster"}
    }
    page = red.process(url, rows, group="Red")
    assert re.search(r"IMG_1.MOV \d s Stored.", page), page
    assert "Nobody was found in it" in page
    assert "It shows 2 people; name the seats." in page
    assert "Row 2 names somebody who is not in your groups" in page
    assert "“Date order” (under More)" in page
    assert "--" not in page
    assert str(site.folder) not in page
    assert [(item["person"], item["date"]) for item in site.queue("quality")] == [
        ("Anna", "2026-03-05")
    ]

    seats = f"{url}/seats/{red.list_rows(url)['room.mp4']}"
    assert red.get(seats).text.count('name="seat-') == 3  # two heads, and the pattern for more
    named = {"seat-1": "Cai", "x-1": 0.19, "y-1": 0.53, "seat-2": "Dee", "x-2": 0.79, "y-2": 0.53}
    red.submit(seats, room="Room 1", **named)
    (room,) = site.space.ledger.latest("room")
    rows |= {"IMG_1.MOV": clip | {"person": "Ana"}, "dates.csv": {"date_order": "dmy"}}
    rows |= {"room.mp4": {"kind": "video", "date": "2026-03-05", "room": room.key}}
    rows |= {name: {"omit": "on"} for name in ("IMG_2.MOV", "hers.csv")}
    assert "All done." in red.process(url, rows, group="Red")
    (item,) = site.queue("quality")
    assert item["person"] == "Ana"
    assert sorted(item["person"] for item in site.queue("posture")) == ["Cai", "Dee"]
    assert "Room 1" not in blue.get(blue.upload(files[0])).text

    red.submit(f"/items/{item['id']}", score="77")
    page = red.process(url, rows | {"IMG_1.MOV": clip | {"person": "Bea"}}, group="Red")
    assert "not in your groups" in page
    assert "What was stored before stays." in page
    assert site.results("quality").set_index("person").score["Ana"] == 77
    again = red.upload(files[0])
    assert "uploaded before, with other details" in red.process(
        again, {"IMG_1.MOV": clip}, group="Red"
    )

    (take,) = red.get(f"/items/{item['id']}/takes").json()["takes"]
    assert (take["title"], take["clip"], take["size"]) == ("squat, front", "mp4", [800, 400])
    assert take["frames"][0][:2] == pytest.approx([333 / 0.8, 212 / 0.4], abs=15)
    video = f"/clips/{take['source']}"
    assert red.get(video, headers={"Range": "bytes=4-7"}).content == b"ftyp"
    assert blue.get(video).status_code == 404
    assert not [
        path
        for path in site.root.glob(".dvc/**/*")
        if path.is_file() and b"ftyp" in path.read_bytes()
    ]

    site.space.save_setting("review", "clip_days", 0)
    app.state.book.space.reload_settings()
    assert red.get(video).status_code == 404
    assert red.get(f"/items/{item['id']}/takes").json()["takes"][0]["clip"] is None
    for folder in site.root.glob(".postureops/uploads/*"):
        os.utime(folder, (0, 0))
    sweep_uploads(site.space)
    sweep_footage(site.space)
    assert not [
        path for path in site.root.rglob("*") if path.suffix.lower() in (".mp4", ".mov", ".jpg")
    ]


def test_a_teachers_sheet_says_what_it_leaves_in_doubt(site):
    site.ingest("first.csv", "person,date,group,reach,score\nSam,2026-03-01,7A,3,50\n")
    site.run(
        "people", "import", site.write("roster.csv", "name,consent\nSam,yes\nBen Okafor,yes\n")
    )
    rows = ["Sam,7B,02/03/2026,90,4", "Ben Okafr,7B,02/03/2026,60,5", "Zoe,7B,02/03/2026,710,1"]
    text = "\n".join(["Kid,Class,Date,Points,Grip", *rows])
    teacher = Visitor(serve(site), site, "Ines", "--all-groups")
    url = teacher.upload(site.write("marks.csv", text))
    said = {"date_order": "dmy", "rename": "Points=score, Kid=person"}
    page = teacher.process(url, {"marks.csv": said})
    assert "Row 4: score is 710, outside 0 to 100." in page
    assert "Row 2 puts a name in another group than before." in page
    assert "The model does not read grip" in page
    assert "marks.csv" in teacher.read("/uploads")
    assert 'href="/groups?name=7B">Ben Okafr' in teacher.get(url).text
    assert "do not count" not in teacher.read("/queue")
    teacher.submit(f"/people/{find_key(site, 'Ben Okafr')}/confirm", into="new", group="7B")
    assert "1 label does not count until a roster" in teacher.read("/queue")
    wait_for(lambda: Errand(site.space, "score").read()["state"] != "running")
