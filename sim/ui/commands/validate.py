from sim.ui import options
from sim.ui.terminal import say, show
lazy from sim.core.wording import counted
lazy from sim.study import validation


def validate(scenario: options.Scenario, settings: options.Settings = None) -> None:
    """Check a scenario and the data files that it names. Runs no code of yours."""
    points, notes = validation.validate(options.document_of(scenario, settings))
    runs = sum(point.scenario.replications for point in points)
    show(f"{scenario} is valid: {counted(runs, 'run')} at {counted(len(points), 'sweep point')}.")
    for note in notes[:12]:
        say(note)
