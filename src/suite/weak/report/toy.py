"""The report's sections for the toy data. A study's section appears whenever the runs hold its sweep."""

from collections.abc import Callable, Sequence

from suite.core.report import paired
from suite.core.report.groups import Group, split_by
from suite.core.report.section import Section
from suite.weak.report import figures as draw
from suite.weak.report.series import (
    FEWEST_POINTS,
    SORTING,
    Series,
    kind,
    pooled,
    quartiles,
    series_along,
    sorting,
    sorting_text,
)
from suite.weak.report.toy_tables import (
    beta_cost_table,
    correlation_table,
    difference_table,
    merit_table,
    summary_table,
)

BARS = "Points are medians over replicas, and bars their interquartile range. Curves over epochs are the first seed's."
BETA, SHUFFLE, LEARNING_RATE = "method.beta", "method.shuffle_bins", "method.learning_rate"
LONGEST_PRINTED_TABLE = 60
CLOSE_AUC = 0.002


def toy_sections(groups: Sequence[Group]) -> list[Section]:
    printed = len(groups) <= LONGEST_PRINTED_TABLE
    found = [Section("Weak supervision", "", [summary_table(groups)], in_terminal=printed)]
    if (differences := difference_table(groups)).rows:
        # With one seed, this would double the printed report and give no verdict.
        several_seeds = any(len(group.finished) > 1 for group in groups)
        found.append(Section("Against WSC", paired.LEGEND, [differences], in_terminal=printed and several_seeds))
    found.append(Section("Figures of merit", "", [merit_table(groups)], in_terminal=False))
    scored = [group for group in groups if len(pooled(group, "auc"))]
    if groups[0].settings.get("data.tuning"):
        return found + _beta_choice(scored)
    for study in (_signal_correlation, _background_correlation, _beta, _bin_order, _roc):
        found += study(scored)
    return found


def _sorting_sweep(groups: Sequence[Group], wanted: Callable[[float, float], bool]) -> list[Series]:
    return series_along((group for group in groups if wanted(*sorting(group))), *SORTING)


def _first(lines: Sequence[Series], method: str) -> Series | None:
    """Where the method was run in several ways, the label says which this is."""
    return next((line for line in lines if kind(line.groups[0]) == method), None)


def _signal_correlation(groups: Sequence[Group]) -> list[Section]:
    if not (lines := _sorting_sweep(groups, lambda signal, background: background == 0)):
        return []
    least_sorted = lines[0].groups[0]
    figures = {
        "fig1_features": draw.scatter_figure([least_sorted], "x1", "x2"),
        "fig2_z": draw.spectrum_figure(least_sorted),
    }
    wsc, fsc = _first(lines, "wsc"), _first(lines, "fsc")
    trained = {name: line for name, line in (("fig3_wsc_training", wsc), ("fig4_fsc_training", fsc)) if line}
    for name, line in trained.items():
        figures[name] = draw.training_figure(_by_sorting(line, 0), [other.groups[0] for other in trained.values()])
    xlabel = "Signal correlation r(x1, z)"
    figures["fig5_accuracy"] = draw.trend_figure({"": lines}, ["accuracy"], _correlation, xlabel=xlabel)
    close = [line for line in lines if wsc and kind(line.groups[0]) in ("fsc", "wsc", "robust_wsc")]
    figures["fig6_auc"] = draw.zoomed_figure(lines, close, "auc", _correlation, xlabel=xlabel)
    if wsc:
        figures["fig7_wsc_training_by_correlation"] = draw.training_figure(_by_sorting(wsc, 0, -1))
    table = correlation_table([group for line in lines for group in line.groups], "weak_table1", with_background=False)
    text = f"Table I and Figures 1 to 7 of the report, whose Figure 6 shows AUC despite its caption. {BARS}"
    return [Section("Signal correlation", text, [table], figures)]


def _background_correlation(groups: Sequence[Group]) -> list[Section]:
    if not (lines := _sorting_sweep(groups, lambda signal, background: background == signal)):
        return []
    metrics, ends = ["auc", "accuracy", "sculpting_loose"], [lines[0].groups[0], lines[0].groups[-1]]
    figures = {
        "background_sorting": draw.scatter_figure(ends, "x1", "z"),
        "background_trends": draw.trend_figure({"": lines}, metrics, _correlation, xlabel="r(x1, z) of the signal"),
        "background_spectra": draw.spectra_figure(lines),
    }
    if wsc := _first(lines, "wsc"):
        figures["background_wsc_training"] = draw.training_figure(_by_sorting(wsc, 0, -1))
    table = correlation_table([group for line in lines for group in line.groups], "weak_sorting", with_background=True)
    return [Section("Background correlation", f"Both classes are sorted by the same share. {BARS}", [table], figures)]


def _beta(groups: Sequence[Group]) -> list[Section]:
    if not (rows := _rows(groups, BETA)):
        return []
    # Evenly spaced, because a logarithmic axis has no place for beta 0.
    betas = sorted({group.settings[BETA] for lines in rows.values() for line in lines for group in line.groups})
    figure = draw.trend_figure(
        rows,
        ["auc", "sculpting_loose", "sculpting"],
        lambda group: betas.index(group.settings[BETA]),
        xlabel="Beta",
        xticks=range(len(betas)),
        xticklabels=[f"{beta:g}" for beta in betas],
    )
    text = (
        f"Beta 0 is plain WSC. {BARS} At eS = 50% a good classifier passes so few background events that their "
        "sculpting is mostly noise: judge by eB = 10%."
    )
    return [Section("The adversary's weight", text, [], {"beta": figure}, in_terminal=False)]


def _beta_choice(groups: Sequence[Group]) -> list[Section]:
    lines = series_along((group for group in groups if not any(sorting(group))), BETA, fewest=2)
    lines = [line for line in lines if line.groups[0].settings[BETA] == 0]
    return [Section("The default beta", "", [beta_cost_table(lines)])] if lines else []


def _bin_order(groups: Sequence[Group]) -> list[Section]:
    if not (pairs := series_along(groups, SHUFFLE, fewest=2)):
        return []
    ordered, shuffled = max((pair.groups for pair in pairs), key=lambda pair: quartiles(pair[1], "auc")[1])
    rate = f"learning rate {shuffled.settings[LEARNING_RATE]:g}"
    figures = {"order_training": draw.training_figure({f"Shuffled, {rate}": shuffled, f"Ordered, {rate}": ordered})}
    rows: dict[str, list[Series]] = {}
    best = quartiles(shuffled, "auc")[1]
    # A rate that is far too small would otherwise flatten every difference between the good ones.
    for suffix, least in (("", 0), (", near the best AUC", best - CLOSE_AUC)):
        shown = [group for pair in pairs if quartiles(pair.groups[1], "auc")[1] >= least for group in pair.groups]
        rows |= {title + suffix: lines for title, lines in _rows(shown, LEARNING_RATE).items()}
    if rows:
        figures["order"] = draw.trend_figure(
            rows, ["auc", "accuracy"], lambda group: group.settings[LEARNING_RATE], xlabel="Learning rate", xscale="log"
        )
    text = f"{BARS} They are shown where shuffling has its best AUC."
    return [Section("Shuffled against ordered bins", text, [], figures, in_terminal=False)]


def _roc(groups: Sequence[Group]) -> list[Section]:
    """Only the least and the most sorted data, and only where each method was run in one way."""
    rows = _rows(groups, fewest=1)
    plain = [title for title, lines in rows.items() if len({kind(line.groups[0]) for line in lines}) == len(lines)]
    if not plain:
        return []
    figure = draw.roc_figure({title: rows[title] for title in (plain[0], plain[-1])})
    text = "The first seed's median over replicas, in its interquartile band."
    return [Section("ROC curves", text, [], {"roc": figure}, in_terminal=False)]


def _rows(groups: Sequence[Group], *keys: str, fewest: int = FEWEST_POINTS) -> dict[str, list[Series]]:
    """The series along `keys` at each sorting, from the least sorted on."""
    by_sorting = sorted(split_by(groups, sorting).items())
    found = {sorting_text(*shares): series_along(members, *keys, fewest=fewest) for shares, members in by_sorting}
    return {title: lines for title, lines in found.items() if lines}


def _by_sorting(line: Series, *positions: int) -> dict[str, Group]:
    groups = (line.groups[position] for position in positions)
    return {f"{line.label}, {sorting_text(*sorting(group))}": group for group in groups}


def _correlation(group: Group) -> float:
    values = [record.facts["signal_correlation"] or 0.0 for record in group.finished]
    return sum(values) / len(values)
