"""Debian's Chromium and Firefox, and the page on a free loopback port."""

import json
import subprocess
import threading
from contextlib import closing, contextmanager

from flask import Flask
from playwright.sync_api import sync_playwright
from websocket import create_connection
from werkzeug.serving import make_server

from smogcast_daemon.web.routes import blueprint
from tests.support.needs import program

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]
PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True}
DESKTOP = {"viewport": {"width": 1440, "height": 900}}


@contextmanager
def chromium():
    path = program("chromium")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=path, args=QUIET) as browser:
        yield browser


@contextmanager
def firefox(profile):
    """Yields `run(address, script)`. Playwright needs its own build of Firefox, so this speaks WebDriver BiDi."""
    (profile / "user.js").write_text('user_pref("network.dns.disabled", true);')
    command = [program("firefox-esr"), "--headless", "--profile", profile, "--remote-debugging-port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            listener = next(line.split()[-1] for line in process.stderr if "BiDi listening" in line)
            with closing(create_connection(f"{listener}/session", timeout=120, suppress_origin=True)) as socket:

                def ask(method, **parameters):
                    socket.send(json.dumps({"id": 1, "method": method, "params": parameters}))
                    return json.loads(socket.recv())["result"]

                def run(address, script):
                    ask("browsingContext.navigate", context=tab, url=address, wait="complete")
                    expression = f"({script})().then(JSON.stringify)"
                    reply = ask("script.evaluate", expression=expression, target={"context": tab}, awaitPromise=True)
                    assert reply["type"] == "success", reply
                    return json.loads(reply["result"]["value"])

                ask("session.new", capabilities={})
                tab = ask("browsingContext.getTree")["contexts"][0]["context"]
                yield run
        finally:
            process.terminate()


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
