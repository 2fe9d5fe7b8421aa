"""Reviewing links in the terminal, one key for each."""

import sys
from itertools import zip_longest
from typing import TYPE_CHECKING, Any

import click

import kgalign
from kgalign.cli import printing

if TYPE_CHECKING:
    from kgalign.api.review import Decision, Review

DECISION_KEYS: dict[str, "Decision"] = {"a": "accept", "r": "reject"}
SPLIT_KEYS = {"1": 0, "2": 1}  # Each splits off the entity at this position.
SKIP_KEY = "s"
UNDO_KEY = "u"
QUIT_KEY = "q"
CASE_PROMPT = "[a]ccept, [r]eject, split off the [1]st or [2]nd, [s]kip, [u]ndo, [q]uit: "
NEXT_STEP = "`kgalign train` learns from them."


def with_splits(count: int) -> str:
    return f", with {count:,} split off" if count else ""


def ask_about(session: "Review", cases: list[dict[str, Any]], run: str | None) -> None:
    """Show the cases one by one, and store each answer at once."""
    if not cases:
        click.echo("No link is left to review.")
        return
    answers: list[str] = []  # This has the key that was pressed for each case so far.
    last_shown = None
    while True:
        position = len(answers)
        has_case = position < len(cases)
        if has_case and position != last_shown:
            _print_case(cases[position], f"{position + 1} of {len(cases):,}")
        last_shown = position
        key = _read_key(CASE_PROMPT if has_case else "[u]ndo, [q]uit: ")
        if key == QUIT_KEY:
            break
        try:
            if key == UNDO_KEY and answers:
                if answers[-1] in DECISION_KEYS:
                    session.forget(*_ends(cases[position - 1]))
                elif answers[-1] in SPLIT_KEYS:
                    session.rejoin(_ends(cases[position - 1])[SPLIT_KEYS[answers[-1]]])
                answers.pop()
            elif key == SKIP_KEY and has_case:
                answers.append(key)
            elif key in DECISION_KEYS and has_case:
                session.decide(*_ends(cases[position]), DECISION_KEYS[key])
                answers.append(key)
            elif key in SPLIT_KEYS and has_case:
                session.split(_ends(cases[position])[SPLIT_KEYS[key]], run)
                answers.append(key)
        except kgalign.KgalignError as error:
            click.secho(printing.cell(error), fg="red")
    decisions = [DECISION_KEYS[key] for key in answers if key in DECISION_KEYS]
    splits = with_splits(sum(key in SPLIT_KEYS for key in answers))
    ending = f"{splits}; {NEXT_STEP}" if decisions or splits else "."
    click.echo(f"\nAccepted {decisions.count('accept'):,} links and rejected {decisions.count('reject'):,}{ending}")


def _ends(case: dict[str, Any]) -> tuple[str, str]:
    return f"{case['graph']}:{case['id']}", f"{case['other_graph']}:{case['other_id']}"


def _print_case(case: dict[str, Any], place: str) -> None:
    measure = "confidence" if "confidence" in case else "score"
    click.secho(f"\nCase {place}: {measure} {case[measure]:.2f}", bold=True)
    for reason in case["evidence"].splitlines():
        click.echo(f"  {printing.cell(reason)}")
    left = [case["name"], *case["about"]]
    right = [case["other_name"], *case["other_about"]]
    printing.table(_ends(case), [row for row in zip_longest(left, right, fillvalue="") if any(row)])


def _read_key(prompt: str) -> str:
    """Return one key press, or from a pipe the first letter of a line. The end of input quits."""
    click.echo(prompt, nl=False)
    try:
        key = click.getchar() if sys.stdin.isatty() else input().strip()[:1]
    except (EOFError, KeyboardInterrupt):
        key = QUIT_KEY
    key = key.lower()
    click.echo(printing.cell(key))
    return key
