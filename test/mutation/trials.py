"""Usage: trials.py BUILD_FOLDER [PATTERN].  Runs the tests against each mutant that they reach."""

import os
import re
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path

from cluster import ask_pg_config, program, scratch_server, stop_servers_on_sigterm

PG_CONFIG = os.environ["PG_CONFIG"]
PG_REGRESS = Path(ask_pg_config(PG_CONFIG, "--pgxs")).parents[1] / "test/regress/pg_regress"


def passes(server, build, test, site):
    """A mutant may have crashed the server, or may run for very long."""
    while subprocess.call([program(PG_CONFIG, "pg_isready"), "-q"], env=server.environment):
        time.sleep(0.2)
    command = [PG_REGRESS, f"--bindir={program(PG_CONFIG, '')}", "--encoding=UTF8"]
    command += ["--dbname=contrib_regression", *dict.fromkeys(("setup", test))]
    options = {"PGOPTIONS": f"-c mutation.site={site} -c statement_timeout=20s"}
    run = subprocess.run(
        command, cwd=build, env=server.environment | options, capture_output=True, check=False
    )
    return run.returncode == 0


def tests_by_site(server, build):
    """The tests in which each condition finds a danger, quickest first."""
    found = defaultdict(list)
    for test in sorted(path.stem for path in build.glob("sql/*.sql")):
        offset, start = server.log.stat().st_size, time.monotonic()
        if not passes(server, build, test, 0):
            print(f"{test} fails without a mutation, and is left out")
            continue
        for site in set(re.findall(rb"reached site (\d+)", server.log.read_bytes()[offset:])):
            found[int(site)].append((time.monotonic() - start, test))
    return {site: [test for _, test in sorted(tests)] for site, tests in found.items()}


def main():
    build, pattern = Path(sys.argv[1]), "".join(sys.argv[2:])
    sites = dict(enumerate((build / "sites").read_text().splitlines(), 1))
    sites = {site: name for site, name in sites.items() if re.search(pattern, name)}
    excused = Path(__file__).with_name("excused.txt").read_text().splitlines()
    stop_servers_on_sigterm()

    caught = missed = 0
    with scratch_server(PG_CONFIG, {}) as server:
        tests = tests_by_site(server, build)
        for site, name in sites.items():
            if name in excused:
                continue
            if not all(passes(server, build, test, site) for test in tests.get(site, ())):
                caught += 1
            else:
                missed += 1
                print(
                    f"{'no test fails' if site in tests else 'never reached'}: {name}", flush=True
                )
    print(f"{len(sites)} conditions: {caught} caught, {missed} missed, the rest excused")
    return bool(missed)


if __name__ == "__main__":
    sys.exit(main())
