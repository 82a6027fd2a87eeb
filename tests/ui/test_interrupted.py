"""What is printed of a study that was stopped."""

import pytest

from sim.study.executors import Audience, Serial
from sim.study.perform import Viewing
from sim.study.run import Interrupted, conduct
from sim.study.study import Study, document_of
from sim.ui.summary import show_summary

SHOP = {"world": "shop", "rounds": 200, "learners": ["ogd"], "monitor": {"cone": "none"}}


@pytest.mark.parametrize("finished", [0, 1])
def test_outcomes_have_a_row_only_where_a_run_finished(finished, capsys):
    executor = Serial()

    class Impatient(Audience):
        viewing = Viewing(pace=1e3, seconds=0)

        def glimpse(self, run, glimpse):
            if run.point == finished:
                executor.stop()

    study = Study(document_of(SHOP | {"sweep": {"world.budget": [11.125, 12.125]}}))
    with pytest.raises(Interrupted) as stop:
        conduct(study, executor, None, Impatient())
    assert stop.value.results.outcomes["status"].tolist() == ["done"] * finished + ["interrupted"]
    show_summary(stop.value.results)
    outcomes = capsys.readouterr().out.partition("revenue")[2]
    assert bool(outcomes) == ("11.125" in outcomes) == bool(finished)
    assert "12.125" not in outcomes
