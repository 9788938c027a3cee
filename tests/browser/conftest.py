import os
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from harness.browser import CHROMIUM, launch_chromium

expect.set_options(timeout=120_000)
# Optimising Pyodide in the background costs more than it saves in a test.
THRIFTY = "--js-flags=--liftoff-only"


@pytest.fixture
def page(request):
    """A page in Chromium that reaches only files and this machine, and lists what it was denied."""
    if not CHROMIUM and not os.environ.get("CI"):
        pytest.skip("needs chromium on the PATH")
    with sync_playwright() as playwright:
        browser = launch_chromium(playwright, THRIFTY)
        page = browser.new_page(viewport={"width": 1280, "height": 1000})
        page.set_default_timeout(120_000)
        page.denied = []

        def deny(route):
            page.denied.append(route.request.url)
            route.abort()

        page.route(lambda url: not url.startswith(("http://127.0.0.1:", "file:", "data:")), deny)
        yield page
        browser.close()


@pytest.fixture
def screenshot(page):
    """Saves a picture if RLCOURSE_SCREENSHOTS names a folder."""

    def save(name, **options):
        if folder := os.environ.get("RLCOURSE_SCREENSHOTS"):
            page.screenshot(path=Path(folder, f"{name}.png"), **options)

    return save
