"""Debian's Chromium under Playwright, and the page on a free loopback port."""

import threading
from contextlib import contextmanager

from flask import Flask
from playwright.sync_api import sync_playwright
from werkzeug.serving import make_server

from smogcast_daemon.web import blueprint
from tests.support.needs import program

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]


@contextmanager
def chromium():
    path = program("chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=QUIET)
        try:
            yield browser
        finally:
            browser.close()


def web_app(get_snapshot):
    app = Flask(__name__, static_folder=None)
    app.register_blueprint(blueprint(get_snapshot))
    return app


@contextmanager
def served(get_snapshot):
    server = make_server("127.0.0.1", 0, web_app(get_snapshot), threaded=True)
    threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.05}, daemon=True).start()
    try:
        yield f"http://127.0.0.1:{server.port}/"
    finally:
        server.shutdown()
