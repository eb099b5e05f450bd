"""Debian's PostgreSQL, in a throwaway folder and on loopback only."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.support.needs import program
from tests.support.programs import free_address


@contextmanager
def postgres(password):
    """Yields the URL of an empty database."""
    folders = [*map(str, Path("/usr/lib/postgresql").glob("*/bin")), os.environ["PATH"]]
    control, address = program("pg_ctl", os.pathsep.join(folders)), free_address()
    owner = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "password").write_text(password)
        if owner:
            shutil.chown(folder, owner)

        def pg_ctl(*arguments):
            subprocess.run([control, "-D", "data", *arguments], cwd=folder, user=owner, check=True)

        host, port = address.split(":")
        pg_ctl("init", "-o", "--username=smog --auth=scram-sha-256 --pwfile=password --encoding=UTF8 --no-sync")
        pg_ctl("start", "-l", "log", "-o", f"-h {host} -p {port} -k '' -F")
        try:
            yield f"postgresql://smog:{password}@{address}/postgres"
        finally:
            pg_ctl("stop", "-m", "immediate")
