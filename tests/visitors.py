"""People who use the web app, without a browser."""

import html
import re

from fastapi.testclient import TestClient

from postureops_flows.web.app import create_app
from sites import wait_for

PASSWORD = "correct horse battery"


class Visitor(TestClient):
    """Signed in as a new account, unless `name` is None. Forms get their CSRF token."""

    def __init__(self, app, site=None, name=None, *options):
        super().__init__(app, base_url="http://127.0.0.1:8000")
        self.site, self.name = site, name
        if name:
            link = site.run("users", "add", name, *options)["link"]
            self.submit(link, password=PASSWORD, start=link)

    def get_csrf(self, start="/signin"):
        return re.search(r'name="csrf" content="(\w+)"', self.get(start).text)[1]

    def submit(self, url, status=200, start="/signin", **form):
        response = self.post(url, data={"csrf": self.get_csrf(start), **form})
        assert response.status_code == status, to_text(response)
        return response

    def read(self, url, status=200, **query):
        response = self.get(url, params=query or None)
        assert response.status_code == status, to_text(response)
        return to_text(response)

    def take_item(self, **query):
        found = re.search(r'id="answer"[^>]*"/items/(\d+)"', self.get("/queue", params=query).text)
        return found and int(found[1])

    def use_token(self):
        token = self.site.run("users", "token", self.name)["token"]
        return TestClient(
            self.app, "http://127.0.0.1", headers={"Authorization": f"Bearer {token}"}
        )

    def upload(self, *paths):
        headers = {"X-CSRF-Token": self.get_csrf()}
        url = self.post("/uploads", headers=headers).json()["url"]
        for path in paths:
            sent = self.put(
                f"{url}/files",
                params={"name": path.name},
                content=path.read_bytes(),
                headers=headers,
            )
            assert sent.status_code == 200, sent.text
        return url

    def list_rows(self, url):
        """The keys of an upload's rows, by file name."""
        found = re.findall(
            r'(?s)<legend class="unseen">(.*?)</legend>.*?name="(\w+)-kind"', self.get(url).text
        )
        return {html.unescape(name): key for name, key in found}

    def process(self, url, rows, **form):
        keys = self.list_rows(url)
        for name, row in rows.items():
            form |= {
                f"{keys[name]}-{field}": value for field, value in ({"kind": "data"} | row).items()
            }
        self.submit(url, **form)
        wait_for(lambda: 'id="live"' not in self.get(url).text)
        return self.read(url)


def serve(site):
    return create_app(site.root)


def to_text(response):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", response.text)).split())


def find_key(site, name):
    return next(
        person.key for person in site.space.ledger.latest("person") if person["name"] == name
    )
