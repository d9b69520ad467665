"""Runs PostgreSQL's own suites with the extension off, on and always applied, and compares."""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from differences import real_differences

from cluster import give_to_server, program, scratch_server, stop_servers_on_sigterm

SUITES = {
    "regress": ("pg_regress", "parallel_schedule"),
    "isolation": ("pg_isolation_regress", "isolation_schedule"),
}
MODES = {
    "off": {"pg_pushdown.enabled": "off"},
    "on": {},
    "always_apply": {"pg_pushdown.always_apply": "on"},
}


def run_suite(arguments, suite, mode, folder):
    """Returns each test's output."""
    pg_config = os.environ["PG_CONFIG"]
    driver, schedule = SUITES[suite]
    inputs = arguments.source / "src/test" / suite
    built = (arguments.build or arguments.source) / "src/test" / suite
    settings = {"shared_preload_libraries": "pg_pushdown", "max_prepared_transactions": "10"}
    with scratch_server(pg_config, settings | MODES[mode]) as server:
        command = [
            built / driver, f"--bindir={program(pg_config, '')}", f"--inputdir={inputs}",
            f"--outputdir={folder}", f"--dlpath={built}", f"--schedule={inputs / schedule}",
            "--load-extension=pg_pushdown", "--max-connections=2",
        ]  # fmt: skip
        run = subprocess.run(
            command, cwd=folder, env=server.environment, capture_output=True, text=True, check=False
        )
        if run.returncode > 1:
            sys.exit(run.stdout + run.stderr)
        if "terminated by signal" in (log := server.log.read_text(errors="replace")):
            sys.exit(
                f"The server crashed:\n{log[: log.index('terminated by signal') + 2000][-4000:]}"
            )
    return {path.stem: path.read_text(errors="replace") for path in folder.glob("results/*.out")}


def outputs(arguments, suite, mode):
    with tempfile.TemporaryDirectory() as name:
        # The tests have the server write files there.
        (Path(name) / "results").mkdir()
        give_to_server(Path(name))
        give_to_server(Path(name) / "results")
        results = run_suite(arguments, suite, mode, Path(name))
        return {test: text.replace(name, "") for test, text in results.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--source", type=Path, required=True, help="PostgreSQL's source tree")
    parser.add_argument("--build", type=Path, help="where it was built, if not there")
    parser.add_argument("--suite", choices=SUITES, action="append")
    arguments = parser.parse_args()
    stop_servers_on_sigterm()

    failures = 0
    for suite in arguments.suite or SUITES:
        stock = outputs(arguments, suite, "off")
        for mode in list(MODES)[1:]:
            ours = outputs(arguments, suite, mode)
            changed = [test for test in sorted(stock) if ours[test] != stock[test]]
            real = {test: real_differences(test, stock[test], ours[test]) for test in changed}
            real = {test: lines for test, lines in real.items() if lines}
            for test, lines in real.items():
                print(f"== {test}", *lines[:80], sep="\n")
            print(
                f"{suite}, {mode}: {len(stock)} tests, {len(changed) - len(real)} differ only in"
                f" plans or row order, {len(real)} otherwise",
                flush=True,
            )
            failures += len(real)
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main())
