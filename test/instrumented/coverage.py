"""Usage: coverage.py BUILD_FOLDER MIN_PERCENT.  Lists the lines of src/ that never ran."""

import json
import subprocess
import sys
from collections import Counter, defaultdict
from pathlib import Path


def main():
    build, minimum = Path(sys.argv[1]), float(sys.argv[2])
    notes = sorted(build.glob("src/**/*.gcno"))
    output = subprocess.check_output(["gcov", "--json-format", "--stdout", *notes], cwd=build)
    runs = defaultdict(Counter)
    for unit in output.splitlines():
        for file in json.loads(unit)["files"]:
            for line in file["lines"] if file["file"].startswith("src/") else ():
                runs[file["file"]][line["line_number"]] += line["count"]

    total = missed = 0
    for name, lines in sorted(runs.items()):
        unrun = sorted(number for number, count in lines.items() if not count)
        total += len(lines)
        missed += len(unrun)
        if unrun:
            print(f"{name}:", *unrun)
    percent = 100 * (total - missed) / total
    print(f"{total - missed} of {total} lines ran: {percent:.1f}%")
    return percent < minimum


if __name__ == "__main__":
    sys.exit(main())
