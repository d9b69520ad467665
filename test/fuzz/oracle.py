"""Compares a case's outcome with the extension off and on."""

import json
import re
from dataclasses import replace
from itertools import accumulate, product
from typing import NamedTuple
from xml.etree import ElementTree

from schema import DIMENSIONS, FACTS
from session import CRASH

OFF = "pg_pushdown.enabled = off"
NO_FILTERS = ["pg_pushdown.enable_row_filter = off", "pg_pushdown.enable_dynamic_pruning = off"]
TIMEOUT = "57014"

# Errors that depend on which rows a plan happens to evaluate.
ROW_ERRORS = ("21", "22", "23", "2F", "42P22", "0A000")
OVERFLOWS = ("22003", "22008")
IDLE_NODE = re.compile(rb"never executed|actual rows=0(\.00)? ")

# Other plans that stock might have chosen.
JOINS = ("hashjoin", "mergejoin", "nestloop")
OTHER_PLANS = [
    [
        *(f"enable_{join} = {join == chosen or chosen is None}" for join in JOINS),
        *(f"enable_{node} = {variant != 1}" for node in ("seqscan", "hashagg", "material")),
        *(f"enable_{node} = {variant != 2}" for node in ("indexscan", "bitmapscan", "sort")),
        f"join_collapse_limit = {1 if variant == 3 else 8}",
    ]
    for chosen in (None, *JOINS)
    for variant in range(4)
]
# The genetic optimizer, given no time to search, joins in a random order.
HASTY_GEQO = ["geqo_threshold = 2", "geqo_pool_size = 2", "geqo_generations = 1"]
OTHER_PLANS += [
    [*HASTY_GEQO, f"geqo_seed = {seed / 160}", *OTHER_PLANS[seed % 16]] for seed in range(160)
]
OTHER_PLANS += [
    [f"seq_page_cost = {page}", f"cpu_tuple_cost = {row}", f"cpu_operator_cost = {call}", *joins]
    for page, row, call in product((0, 1, 20), (0.0001, 0.01, 1), (0.00002, 0.0025, 0.2))
    for joins in ([], ["enable_mergejoin = off"], ["enable_hashjoin = off"])
]

SAME = "same answer"
INVALID = "stock raised an error"
UNDECIDED = "the outcome depends on the plan"
OVERFLOWED = "an overflow in an input that stock skipped"
REORDERED = "the join order reaches a failing subquery that stock skipped"
SLOW = "timed out"


class Fault(NamedTuple):
    kind: str
    detail: str


def answer(case, outcome):
    if outcome.sqlstate or case.is_ordered:
        return outcome.sqlstate or outcome.results
    return [sorted(map(repr, rows)) if isinstance(rows, list) else rows for rows in outcome.results]


def run(session, case, *settings):
    return session.run([*case.settings, *settings], case.preparation, case.statements)


def shuffled(case, step):
    """The same case, after an update has moved some rows to the end of their tables."""
    text = " ".join(case.preparation + case.statements)
    moves = [
        f"UPDATE {name} SET flag = flag WHERE hashint4(id + {step}) % 2 = 0"
        for name in FACTS + DIMENSIONS
        if re.search(rf"\b{name}(\b|_)", text) and not re.search("ctid|TABLESAMPLE", text)
    ]
    return replace(case, preparation=moves + case.preparation)


def stock_varies(session, case, stock):
    """Whether the statement has no one answer: a division may precede its guard, say, or any of
    several equal values may stand for a group."""
    trials = [(case, settings) for settings in OTHER_PLANS]
    trials += [(shuffled(case, step), OTHER_PLANS[step % 2]) for step in range(16)]
    for trial, settings in trials:
        other = run(session, trial, *settings, OFF)
        is_comparable = not other.sqlstate or other.sqlstate.startswith(ROW_ERRORS)
        if is_comparable and answer(case, other) != answer(case, stock):
            return True
    return False


def stock_was_spared(session, case):
    """Whether some node had no rows or never ran, which lets a join skip its other side."""
    statements = [text for text in case.statements if not text.startswith(("MOVE", "FETCH"))]
    explains = [f"EXPLAIN (ANALYZE, TIMING OFF) {text}" for text in statements]
    plans = session.run([*case.settings, OFF], case.preparation, explains).results
    return any(IDLE_NODE.search(row[0]) for plan in plans for row in plan[1:])


def subqueries(text):
    for match in re.finditer(r"\((?=\(*(SELECT|WITH))", text):
        depths = accumulate({"(": 1, ")": -1}.get(letter, 0) for letter in text[match.start() :])
        yield text[match.start() :][: list(depths).index(0) + 1]


def was_only_reordered(session, case, sqlstate):
    """Whether a subquery has this error by itself, and no run-time filter is what reads it."""
    if run(session, case, *NO_FILTERS).sqlstate != sqlstate:
        return False
    whole = re.sub(r"\$\d+", "NULL", " ".join(case.preparation + case.statements))
    return any(
        session.run([*case.settings, OFF], [], [f"SELECT * FROM {text} q"]).sqlstate == sqlstate
        for text in subqueries(whole)
    )


def error_fault(outcome):
    return Fault(f"error {outcome.sqlstate}", outcome.message)


def compare(session, case):
    """Returns a Fault, or why there is none."""
    stock = run(session, case, OFF)
    if stock.sqlstate == TIMEOUT:
        return SLOW
    if stock.sqlstate and not stock.sqlstate.startswith(ROW_ERRORS):
        return INVALID
    ours = run(session, case)
    if ours.sqlstate == TIMEOUT:
        return SLOW
    if ours.sqlstate and not ours.sqlstate.startswith(ROW_ERRORS):
        return error_fault(ours)
    if stock.sqlstate:
        return INVALID
    if answer(case, ours) == answer(case, stock):
        return SAME
    if stock_varies(session, case, stock):
        return UNDECIDED
    if ours.sqlstate and stock_was_spared(session, case):
        if ours.sqlstate in OVERFLOWS:
            return OVERFLOWED
        if was_only_reordered(session, case, ours.sqlstate):
            return REORDERED
    if ours.sqlstate:
        return error_fault(ours)
    return Fault("wrong answer", f"off {stock.results!s:.300}, on {ours.results!s:.300}")


def explain(session, case, options):
    """Returns the plan's text, or a Fault if only stock can explain the statement."""
    statement = f"EXPLAIN ({options}) {case.statements[0]}"
    outcome = session.run(case.settings, case.preparation, [statement])
    if outcome.sqlstate:
        is_ours = outcome.sqlstate == CRASH or not (
            outcome.sqlstate.startswith((TIMEOUT, *ROW_ERRORS))
            or session.run([*case.settings, OFF], case.preparation, [statement]).sqlstate
        )
        return (
            Fault(f"EXPLAIN {outcome.sqlstate}", f"{options}: {outcome.message}") if is_ours else ""
        )

    plan = b"\n".join(row[0] for row in outcome.results[0]).decode()
    if "MERGE INTO" in " ".join(case.preparation + case.statements):
        return plan  # Stock puts its counts of merged rows inside an array.
    try:
        if options.endswith("XML"):
            ElementTree.fromstring(plan)
        elif options.endswith("JSON"):
            json.loads(plan)
    except (ValueError, SyntaxError) as error:
        return Fault("malformed EXPLAIN", f"{options}: {error}")
    return plan


def examine(session, case, options):
    """Returns a verdict or a Fault, and the plan that the first of the EXPLAIN options gives."""
    verdict = compare(session, case)
    if verdict != SAME:
        return verdict, ""
    plans = [explain(session, case, option) for option in options]
    return next((plan for plan in plans if isinstance(plan, Fault)), SAME), plans[0]
