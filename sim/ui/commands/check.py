from typing import Annotated

from typer import Argument, Exit, Option

lazy from sim.checks.contract import Contract
lazy from sim.scenario.document import Document
lazy from sim.scenario.overrides import with_override
lazy from sim.ui.terminal import show


def check(
    kind: Annotated[str, Argument(metavar="FILE.py:CLASS", help="Your class, or the name of a kind.")],
    settings: Annotated[
        list[str] | None,
        Option("--set", metavar="KEY=VALUE", help="Give it one of its keys. May be repeated."),
    ] = None,
) -> None:
    """Run your own learner, behaviour, world or operator through the contract suite, to find faults."""
    keys = Document({})
    for text in settings or []:
        keys = with_override(keys, text)
    contract, failures = Contract(kind, keys.values), 0
    show(f"Checking the {contract.noun} {kind}", "bold")
    for finding in contract.findings():
        failures += finding.verdict == "FAIL"
        show(f"{finding.verdict:>6}  {finding.promise}", "red" if finding.verdict == "FAIL" else "")
        if finding.detail:
            show(f"{'':8}{finding.detail}")
    if failures:
        show(f"{failures} of {len(contract.clauses)} checks failed.", "bold red")
        raise Exit(1)
    show(f"The {contract.noun} keeps the contract.", "bold green")
