"""Tells plan text and the order of unordered rows from real differences in a test's output."""

import difflib
import re

RULER = re.compile(r"-+(\+-+)*")
FOOTER = re.compile(r"\(\d+ rows?\)")
PLAN = re.compile(r"QUERY PLAN|explain|estimated|(Seq|Index|Only|Heap|Custom|Function) Scan", re.I)


# Plans that are printed without a heading, and the BRIN tests' remarks on plans.
BARE_PLAN = re.compile(r"^(explain .*\n)(?: .*\n)+\n|^WARNING:  did not get seqscan plan.*\n", re.M)


def is_ordered(lines):
    """Whether the statement that ends these lines has an ORDER BY of its own."""
    text = re.sub(r"--.*", "", "\n".join(lines[-100:])).rstrip().rstrip(";").rpartition(";")[2]
    text = FOOTER.split(text)[-1]
    count = 1
    while count:
        text, count = re.subn(r"\([^()]*\)", "", text)
    return re.search(r"order\s+by", text, re.IGNORECASE) is not None


def essence(text):
    """The output without plans, and with unordered rows sorted."""
    lines = BARE_PLAN.sub(r"\1", text).splitlines()
    kept = []
    position = 0
    while position < len(lines):
        end = table_end(lines, position)
        if end is None:
            kept.append(lines[position])
            position += 1
            continue
        header, _, *rows = lines[position:end]
        if PLAN.search("\n".join([header, *rows])):
            kept += ["a plan", "(0 rows)"]
        else:
            kept += [header, *(rows if is_ordered(kept) else sorted(rows)), lines[end]]
        position = end + 1
    return kept


def table_end(lines, header):
    """The position of the row count, if a result starts here."""
    ruler = lines[header + 1] if header + 1 < len(lines) else ""
    is_comment = lines[header].startswith("--") or not lines[header].strip() or ruler == "--"
    if is_comment or not RULER.fullmatch(ruler) or abs(len(ruler) - len(lines[header])) > 20:
        return None
    for position in range(header + 2, len(lines)):
        if FOOTER.fullmatch(lines[position]):
            return position
        if not lines[position]:
            break
    return None


def real_differences(test, stock, ours):
    if test == "collate.icu.utf8":
        # The order of the rows decides whether "a" or "A" stands for their group.
        stock, ours = stock.lower(), ours.lower()
    return list(difflib.unified_diff(essence(stock), essence(ours), "off", "on", lineterm="", n=6))
