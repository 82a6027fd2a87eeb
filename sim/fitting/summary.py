"""What a fit says, in the user's names and units. The terminal, `print` and the report all show this."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
lazy from scipy.special import ndtr

from sim.core.wording import TextTable, counted, number, printable
from sim.fitting.fitted import FittedModel
from sim.fitting.online import Online

MOST_ROWS, MOST_SHARES, MOST_NAMES = 60, 15, 8


class Advice(str):
    """A sentence for whoever runs the command, and not for their client."""


class Topic(NamedTuple):
    title: str
    sentences: list[str]
    table: TextTable | None = None
    figures: Any = None  # The numbers behind the table, where a report draws them.


def topics(fit: FittedModel, most_rows: int = MOST_ROWS, advice: bool = True) -> list[Topic]:
    found = [
        _on_the_sample(fit),
        _on_weights(fit, most_rows),
        _on_scores(fit),
        _on_shares(fit),
        _on_tastes(fit),
    ]
    found.append(on_the_replay(fit.online, len(fit.model.sample)) if fit.online and advice else None)
    return [
        each._replace(sentences=[text for text in each.sentences if advice or not isinstance(text, Advice)])
        for each in filter(None, found)
    ]


def as_text(found: list[Topic]) -> str:
    parts = []
    for title, sentences, table, _ in found:
        rows = (
            [
                pd.DataFrame(table.rows, columns=table.headings)
                .map(printable)
                .rename(columns=printable)
                .to_string(index=False)
            ]
            if table
            else []
        )
        parts.append("\n".join([title, *rows, *map(printable, sentences)]))
    return "\n\n".join(parts)


def text_table(columns: Mapping[str, Iterable[str]]) -> TextTable:
    return TextTable(list(columns), [list(row) for row in zip(*columns.values(), strict=True)], 1, "")


def span(lower: float, upper: float) -> str:
    return f"{number(lower)} to {number(upper)}" if number(lower) else ""


def percent(share: float | None) -> str:
    return "" if pd.isna(share) else f"{share:z.1%}"


def _on_the_sample(fit: FittedModel) -> Topic:
    model, noise, sample = fit.model, fit.estimate.noise, fit.model.sample
    people = len(sample.people[1])
    by = f" by {people:,} {'person' if people == 1 else 'people'}" if people else ""
    weighted = f", weighted by {model.keys.weight}" if model.keys.weight else ""
    how = "as asked" if fit.options.errors != "auto" else "as the log suggests"
    sentences = [
        f"The log has {counted(len(sample), model.noun)}{by}{weighted}.",
        *(f"{note}." for note in dict.fromkeys([*sample.notes, *model.notes])),
    ]
    sentences.append(f"Errors: {fit.errors}, {how}. {model.errors[fit.errors]}")
    if fit.errors == "random":
        sentences[-1] += f" Those are about {percent(noise.lapse)}."
    elif fit.errors == "weights" and noise.lapse >= 0.005:
        sentences.append(f"About {percent(noise.lapse)} of the choices look random.")
    if fit.errors == "elements":
        sentences.append(f"The error on each is about {noise.option:.0%}.")
    return Topic("The sample and the model", sentences)


def weight_columns(weights: pd.DataFrame, base: str | None) -> dict[str, Iterable[str]]:
    marks = np.where(weights["identifiable"], "", " *")
    columns: dict[str, Iterable[str]] = {
        "name": weights.index + marks,
        "weight": map(number, weights["weight"]),
    }
    if len(weights) > 1:  # At length one, a lone weight is 1 or -1 however little is known.
        columns["95% interval"] = map(span, weights["lower"], weights["upper"], strict=True)
    if "ratio" in weights:
        is_base = weights.index.str.casefold() == str(base).casefold()  # Its ratio is exactly one.
        columns[f"ratio to {base}"] = map(number, weights["ratio"])
        columns["its 95% interval"] = map(
            span, weights["ratio_lower"].mask(is_base), weights["ratio_upper"], strict=True
        )
    return columns


def _on_weights(fit: FittedModel, most_rows: int) -> Topic:
    weights, base = fit.weights, fit.model.keys.relative_to
    shown = weights.sort_values("identifiable", ascending=False, kind="stable")[:most_rows]
    columns = weight_columns(shown, base)
    whose = " They are the population's means." if fit.estimate.tastes is not None else ""
    sentences = [f"These are {fit.model.meaning} per unit.{whose} The weights are scaled to length one."]
    if "coefficient" in shown:
        columns["coefficient"] = map(number, shown["coefficient"])
        columns["std. error"] = (number(each, 2) for each in shown["std_error"])
        sentences[0] += " The coefficients are on the logit's scale."
    if len(weights) == 1:
        sentences.append("A lone weight then shows only its sign, so it has no interval.")
    elif "ratio" not in shown:
        sentences.append(Advice("For ratios, such as a value of time, name a weight in --relative-to."))
    elif shown["ratio_lower"].notna().any():
        sentences.append(f"A ratio is the amount of {base} that counts as much as one unit of that name.")
    elif shown["ratio"].notna().any():
        sentences.append(f"The weight of {base} may be zero, so the ratios have no bounds.")
    if len(weights) > most_rows:
        sentences.append(
            f"The report and --json have the other {counted(len(weights) - most_rows, 'weight')}."
        )
    if names := fit.unidentified:
        more = f" and {len(names) - MOST_NAMES:,} more" if len(names) > MOST_NAMES else ""
        sentences.append(
            f"* The data cannot identify {', '.join(names[:MOST_NAMES])}{more}: "
            "these could change, alone or together, without changing any choice."
        )
    return Topic("Weights", sentences, text_table(columns), shown)


def _on_scores(fit: FittedModel) -> Topic | None:
    model, rows = fit.model, {}
    if model.can_score:
        rows["the log itself"] = {"situations": len(model.sample)} | fit.score()
    if fit.holdout is not None:
        rows |= {f"held out: {name}": row for name, row in fit.holdout.to_dict("index").items()}
    if not rows:
        return None
    table = pd.DataFrame.from_dict(rows, orient="index")
    columns = {"scored on": table.index, f"{model.noun}s": map(number, table["situations"].astype(int))}
    columns |= {
        "hit rate": map(percent, table["hit_rate"]),
        "baseline rate": map(percent, table["baseline_hit_rate"]),
    }
    sentences = [f"The hit rate is the share of {model.noun}s that are the model's best guess."]
    if table["log_loss"].notna().any():
        columns |= {
            "log loss": map(number, table["log_loss"]),
            "baseline loss": map(number, table["baseline_log_loss"]),
        }
        sentences[0] += " A lower log loss is better."
    sentences.append(f"The baseline takes {model.baseline}.")
    if fit.holdout is None:
        sentences.append(Advice(f"To score {model.noun}s that the fit has not seen, add --holdout 0.25."))
    return Topic("Fit against a baseline", sentences, text_table(columns))


def _on_shares(fit: FittedModel) -> Topic | None:
    if not fit.model.has_shares:
        return None
    shares = fit.shares().sort_values("observed", ascending=False, kind="stable")
    shown = shares[:MOST_SHARES]
    columns = {str(shown.index.name): map(str, shown.index)} | {
        key: map(percent, shown[key]) for key in shown
    }
    some = f": the {MOST_SHARES} largest of {len(shares):,}" if len(shares) > MOST_SHARES else ""
    return Topic("Shares", [f"These are shares of {fit.model.items}{some}."], text_table(columns), shown)


def _on_tastes(fit: FittedModel) -> Topic | None:
    if fit.estimate.tastes is None:
        return None
    weights = fit.weights[fit.weights["identifiable"]][:MOST_ROWS]
    mean, spread = weights["weight"], weights["spread"]
    columns = {"name": weights.index, "mean": map(number, mean), "deviation": map(number, spread)}
    columns["8 people in 10"] = map(span, mean - 1.2816 * spread, mean + 1.2816 * spread, strict=True)
    columns["above zero"] = map(percent, ndtr(mean / spread))
    sentences = ["This is how the weights vary between people, taken to be a normal distribution."]
    return Topic("The spread of tastes", sentences, text_table(columns), fit.people[weights.index])


def on_the_replay(online: Online, choices: int) -> Topic:
    columns: dict[str, Iterable[str]] = {"online learner": online.hit_rate}
    columns |= {
        "hit rate": map(percent, online.hit_rate.values()),
        "misses": map(number, online.misses.values()),
    }
    which = f"{'the first ' * (online.choices < choices)}{counted(online.choices, 'choice')}"
    order = "a shuffled" if online.shuffled else "the log's"
    if online.contradicted_at:
        verdict = (
            f"No one objective explains every choice: choice {online.contradicted_at:,} "
            "is the first that contradicts those before it, unless options were exactly tied."
        )
    elif online.checked:
        verdict = "One objective can explain every choice that was replayed: no contradiction was found."
    else:
        verdict = "Whether one objective explains every choice was not checked; set monitor.cone for that."
    sentence = f"The online learners predicted each of {which} before they saw it, in {order} order."
    return Topic("The online learners' hit rate", [sentence, verdict], text_table(columns))
