"""Pages and API calls over HTTP, on simulated data: python benchmarks/pages.py [PEOPLE [DIR]]"""

import json
import re
import secrets
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx

from postureops.workspace.folder import Workspace
from sites import COMMAND, make_days, make_site, run

DAYS, REPEATS = 200, 15


def report(name, call):
    times = []
    for _ in range(REPEATS):
        start = time.perf_counter()
        call().raise_for_status()
        times.append(1000 * (time.perf_counter() - start))
    print(f"  {name:<28}{statistics.median(times):6.0f} ms, at worst {max(times):.0f}")


def visit(root, address, *scope):
    name = f"sim-{secrets.token_hex(4)}"
    link = run(root, "users", "add", name, *scope).reply["link"]
    token = run(root, "users", "token", name).reply["token"]
    web = httpx.Client(base_url=address, follow_redirects=True, timeout=600, trust_env=False)

    def find(pattern, url):
        return re.search(pattern, web.get(url).text)[1]

    start = time.perf_counter()
    web.post(link, data={"csrf": find(r'content="(\w{64})"', link), "password": token})
    person = find(r'href="(/people/[\w-]+)"', "/groups")
    print(f"an account with {' '.join(scope)}; first pages {time.perf_counter() - start:.1f} s")
    form = {"csrf": find(r'content="(\w{64})"', "/queue"), "score": "70", "extra": "1"}
    pages = [web.get("/queue?extra=1")]

    def answer():
        pages.append(
            web.post(re.search(r'id="answer".*?(/items/\d+)', pages[-1].text)[1], data=form)
        )
        return pages[-1]

    report("save, and the next item", answer)
    item = re.search(r'id="answer".*?(/items/\d+)', pages[-1].text)[1]
    report("its skeletons", lambda: web.get(f"{item}/takes"))
    for url in (
        "/queue",
        "/queue/list",
        "/groups",
        person,
        f"{person}/report",
        f"{person}/all.xlsx",
        "/agreement",
        "/uploads",
    ):
        report(url.replace(person, "/people/ID"), lambda url=url: web.get(url))
    result = find(r"/results/(r\d+)/", person)
    for url in ("/system", "/audit", f"/trace?id={result}") if "engineer" in scope else ():
        report(url.replace(result, "RESULT"), lambda url=url: web.get(url))
    web.headers["Authorization"] = f"Bearer {token}"
    report("API: the queue", lambda: web.get("/api/v1/queue"))
    rows = json.loads(make_days(20, DAYS, 0, seed=2).to_json(orient="records"))
    for count in (1, 4000):
        body = json.dumps({"rows": rows[:count]})
        headers = {"Content-Type": "application/json"}
        report(
            f"API: predict {count:,}",
            lambda body=body, h=headers: web.post(
                "/api/v1/predictions/quality", content=body, headers=h
            ),
        )


def time_pages(root):
    with socket.create_server(("127.0.0.1", 0)) as spare:
        Workspace(root).save_setting("web", "port", spare.getsockname()[1])
    print(f"queue: {run(root, 'status').reply['queue']}")
    with subprocess.Popen(
        [COMMAND, "-w", root, "up", "--only", "web"],
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
    ) as up:
        try:
            address = up.stdout.readline().split()[1]
            visit(root, address, "--role", "instructor", "--role", "engineer")
            visit(root, address, "--group", "sim-group-01")
        finally:
            up.terminate()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        people, folder = [*sys.argv[1:], *("500", scratch)[len(sys.argv) - 1 :]]
        print(f"{people} simulated people x {DAYS} days")
        time_pages(make_site(Path(folder) / f"site-{people}", int(people), DAYS))
