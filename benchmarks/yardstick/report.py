"""The study's tables of means over the seeds."""

import pandas as pd

TITLES = {
    "default": "Default",
    "cwola": "Trees, CWoLa",
    "fractions": "Trees, fractions",
    "sweights": "Trees, sWeights",
    "supervised": "Trees, supervised",
}
SECTIONS = {
    "auc": ("AUC", 4),
    "significance_improvement": ("Best eS/sqrt(eB), with 20 background events left", 2),
    "sculpting": ("Sculpting, in bits", 3),
}


def report(results: pd.DataFrame) -> str:
    lines = ["# The default against boosted trees", "", "Means over the seeds, with their standard errors."]
    for figure, (title, digits) in SECTIONS.items():
        if figure not in results:
            continue
        grouped = results.dropna(subset=figure).groupby(["table", "method"], sort=False)[figure]
        means, errors = (
            part.unstack(sort=False).reindex(columns=list(TITLES)) for part in (grouped.mean(), grouped.sem())
        )
        cells = (means.map(f"{{:.{digits}f}}".format) + errors.map(f" ± {{:.{digits}f}}".format)).where(
            means.notna(), ""
        )
        cells, note = cells.rename(columns=TITLES), []
        if figure == "auc":
            best = means[["cwola", "fractions", "sweights"]].max(axis="columns")
            closed = ((means.default - best) / (means.supervised - best)).dropna()
            cells["Lead"], cells["Gap closed"] = (
                (means.default - best).map("{:+.4f}".format),
                closed.map("{:.0%}".format),
            )
            note = [
                "",
                "The lead is over the best weakly supervised trees, and the gap is from those to the supervised ones. "
                f"With no table counted above 100%, the mean gap closed is {closed.clip(upper=1).mean():.0%}.",
            ]
        rows = [["Table", *cells], ["---"] * (cells.shape[1] + 1), *cells.fillna("").itertuples()]
        lines += ["", f"## {title}", "", *(f"| {' | '.join(row)} |" for row in rows), *note]
    return "\n".join(lines) + "\n"
