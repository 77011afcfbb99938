"""A page in headless Chromium that can reach nothing but what the test serves."""

import shutil
from contextlib import contextmanager

import pytest

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]


@contextmanager
def chromium():
    if not (program := shutil.which("chromium")):
        pytest.skip("Chromium is not on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


def visit(browser, address, allowed=None, **options):
    """Open a page. Returns it, and the list of the outside requests that it tries, all blocked."""
    page, outside = browser.new_page(**options), []

    def block(route):
        outside.append(route.request.url)
        route.abort()

    page.route(lambda url: not url.startswith(allowed or address), block)
    page.goto(address)
    return page, outside
