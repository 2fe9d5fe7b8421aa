"""Using the workbench as a person or a program does."""

import re
import subprocess
import sys
from contextlib import contextmanager
from urllib.parse import urlencode

import requests
from playwright.sync_api import expect
from shops import NAMES, shops

import kgalign

SETTINGS = kgalign.Settings(text_model="ngrams", dimensions=16, max_epochs=5)
SCRIPT = NAMES[1]
ARABIC = "مصباح القاهرة"
JAPANESE = "東京ランプ"
RENAMED = {5: ARABIC, 6: JAPANESE}
NAMED = [RENAMED.get(n, name) for n, name in enumerate(NAMES)]
expect.set_options(timeout=90_000)


def multilingual_shops():
    files = shops()
    for n, name in RENAMED.items():
        files = {path: text.replace(NAMES[n], name) for path, text in files.items()}
    return files


class Bench:
    """A running workbench, and the dataset that a test is about."""

    def __init__(self, address, dataset=None):
        self.address = address
        self.root, _, self.token = address.partition("/?token=")
        self.dataset = dataset
        self.session = requests.Session()
        self.session.trust_env = False

    def url(self, path, **query):
        return f"{self.root}{path}?{urlencode({'dataset': self.dataset or '', **query})}"

    def request(self, method, path, query=None, headers=None, **options):
        """Ask as a program that has the token."""
        headers = {"Authorization": f"Bearer {self.token}", **(headers or {})}
        return self.session.request(method, self.url(path, **(query or {})), headers=headers, **options)

    def sign_in(self, page):
        """Return the page signed in. It fails the test if it loads from elsewhere, or if any script goes wrong."""
        page.faults = []
        page.on("pageerror", lambda error: page.faults.append(error))
        page.on("console", lambda line: "Content Security" in line.text and page.faults.append(line.text))
        page.on("request", lambda request: request.url.startswith(self.root) or page.faults.append(request.url))
        page.goto(self.address)
        expect(page.get_by_role("heading", name="Your datasets")).to_be_visible()
        return page

    def visit(self, page, path, **query):
        page.goto(self.url(path, **query))
        settle(page)


def settle(page):
    """Wait until the page neither loads nor sends anything, and check that no user's text has run as a script."""
    expect(page.locator("main:not([data-poll])")).to_be_visible()
    expect(page.locator("[aria-busy=true], [data-load] progress")).to_have_count(0)
    assert page.title().endswith("· kgalign")
    assert page.locator("body script").count() == 0
    assert page.faults == []


def press(page, keys):
    for key in keys:
        page.keyboard.press(key)
        settle(page)


def activate(page, name):
    """Reach the link or button with this text by the Tab key alone, and press Enter."""
    for _ in range(80):
        page.keyboard.press("Tab")
        if re.match(
            name, page.evaluate("(document.activeElement.ariaLabel ?? document.activeElement.textContent).trim()")
        ):
            page.evaluate("document.body.dataset.old = ''")
            page.keyboard.press("Enter")
            expect(page.locator("body[data-old]")).to_have_count(0)
            return settle(page)
    raise AssertionError(f"the keyboard does not reach {name}")


def shown_pair(page):
    """Return the ids of the two records of the case on the page."""
    return tuple(page.locator(".pair thead bdi:not(.tag)").all_inner_texts())


@contextmanager
def command(*options):
    """Run `kgalign serve`, and yield it as a Bench."""
    line = [sys.executable, "-m", "kgalign", "serve", "--no-open", "--text-model", "ngrams", *options]
    with subprocess.Popen(line, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield Bench(process.stdout.readline().strip())
        finally:
            process.terminate()
    assert process.returncode == 0
