import itertools

import pytest

from suite.verification.report.sections import sections
from tests.records import make_record, over_seeds


def tables_of(records):
    return {table.name: table for section in sections(records) for table in section.tables}


def cells(table):
    return {row[0]: row[1:] for row in table.rows}


def figure_of(records, name):
    return next(section.figures[name] for section in sections(records) if name in section.figures)


def test_runs_stand_beside_the_published_figures_in_the_papers_layout():
    runs = [
        *over_seeds("vervat", [0.84, 0.86]),
        make_record("vervat", labeled="all", status="failed"),
        make_record("pca", labeled=40, accuracy=0.7),
        make_record("mine", labeled=99, facts={"uses_pairing": True}),
    ]
    table = tables_of(runs)["accuracy_usps_quick"]
    assert table.title == "USPS: test accuracy (%); quick budget, on Z80 (32-true)"
    assert table.header[1:] == ["40 pairs [paper]", "99 pairs", "160 pairs [paper]", "all pairs [paper]"]
    assert table.rows == [
        ["PCA", "70.0 (1)", "-", "-", "- [70.9]"],
        ["VerVAT", "- [78.2]", "-", "85.0 ± 1.4 (2) [84.5]", "failed [93.0]"],
        ["mine †", "-", "80.0 (1)", "-", "-"],
    ]
    for words in ("labels beyond", "† Learns from"):
        assert any(words in note for note in table.notes)
    assert not any("misprint" in note for note in table.notes)


def swept(method, column, /, **axes):
    columns = {"fewest": 40, "second": 160, "all": "all"}
    config = {"experiment": f"usps_{method}", "study": "mine", "column": column, "columns": columns, "axes": axes}
    return make_record(method, labeled=columns[column], config=config)


@pytest.mark.parametrize(
    "axes",
    [
        {"experiment": ["usps_pseudo_label", "usps_siamese", "lfw_pca"], "column": ["fewest", "second"]},
        {"method": ["pseudo_label", "siamese"], "data.labeled": ["40", "160", "al"]},
    ],
)
def test_only_what_a_sweep_asked_for_is_missing(axes):
    runs = [swept("siamese", "fewest", **axes), swept("mine", "all")]
    table = tables_of(runs)["accuracy_usps_quick"]
    assert table.rows == [
        ["Pseudo-label", "missing [70.1]", "missing [57.9‡]", "- [93.3]"],
        ["Siamese (control)", "80.0 (1)", "missing", "-"],
        ["mine", "-", "-", "80.0 (1)"],
    ]
    assert any("misprint" in note for note in table.notes)


def test_a_study_without_axes_is_taken_for_a_full_grid():
    cells_run = [("siamese", 40, "a"), ("siamese", 160, "a"), ("mine", 40, "a"), ("other", 40, "b")]
    runs = [make_record(method, labeled=labeled, config={"study": study}) for method, labeled, study in cells_run]
    assert [row[2] for row in tables_of(runs)["accuracy_usps_quick"].rows] == ["80.0 (1)", "missing", "-"]


def fusion_record(seed=0, accuracy=0.9, *, changes=(), facts=(), metrics=None, **options):
    facts = {"resolution": "112x88", "augmentation": "warps", "views": {"fisher": 0.75}, **dict(facts)}
    options = {"data": "lfw", "labeled": 110, "fingerprint": "sharper"} | options
    metrics = metrics or {"test/accuracy": accuracy, "test/fisher_accuracy": 0.5, "test/oracle_accuracy": 0.99}
    changes = {"data.size": [112, 88], **dict(changes)}
    return make_record("fusion", seed, changes=changes, facts=facts, metrics=metrics, **options)


def test_fusion_joins_the_table_with_its_resolution_and_its_views():
    other = make_record(data="lfw", labeled=110, facts={"outside_data": "a/model"})
    tables = tables_of([other, fusion_record()])
    table = tables["accuracy_lfw_quick"]
    assert (cells(table)["Fusion (ours)"][0], cells(table)["VerVAT §"][0]) == ("90.0 (1)", "80.0 (1) [61.6]")
    assert any("112x88" in note and "warps" in note and "64x48" in note for note in table.notes)
    assert any("outside data" in note and "a/model" in note for note in table.notes)
    assert cells(tables["views_lfw_quick_0"]) == {"fisher": ["50.0 (1) [0.75]"], "Together": ["90.0 (1)"]}


def test_fusion_on_another_alignment_stays_out_of_the_table():
    runs = [make_record(data="lfw", facts={"variant": "funneled"}), fusion_record(facts={"variant": "original"})]
    assert len(sections(runs)[0].tables) == 2


def test_view_2_is_the_mean_and_standard_error_of_ten_folds():
    runs = [
        fusion_record(accuracy=0.88 + 0.04 * (fold % 2), data="view2", changes={"data.test_fold": fold})
        for fold in range(10)
    ]
    assert tables_of(runs)["view2"].rows[0][2] == "90.00 ± 0.67"
    assert tables_of(runs[:3])["view2"].rows[0][2] == "3 of 10 folds, so far 89.33"


def test_the_ablation_compares_only_runs_of_the_same_fold():
    def run(fold, without, accuracy):
        return fusion_record(changes={"data.fold": fold, "method.without": without}, metrics={"val/accuracy": accuracy})

    table = tables_of([run(0, None, 0.9), run(1, None, 0.7), run(0, "diffusion", 0.85)])["fusion_ablation_lfw_quick"]
    assert [row[:2] for row in table.rows] == [["Whole", "80.00 (2)"], ["without diffusion", "-5.00 (1)"]]


def test_a_users_table_says_that_it_is_cross_validated_and_unbalanced():
    facts = {"cross_validated": True, "evaluation_positives": 10, "evaluation_pairs": 200}
    notes = " ".join(tables_of([make_record(data="images", facts=facts)])["accuracy_images_quick"].notes)
    assert "cross-validation" in notes and "would score up to 95.0" in notes


def test_the_stand_in_is_never_shown_as_sonof():
    runs = [make_record(data=data, labeled=labeled) for data in ("bhsig", "sonof") for labeled in (160, 640)]
    tables = tables_of(runs)
    stand_in, real = tables["accuracy_bhsig_quick"], tables["accuracy_sonof_quick"]
    assert all("stand-in" in table.title for name, table in tables.items() if "bhsig" in name)
    assert (stand_in.header[2], real.header[2]) == ("640 pairs [SONOF]", "640 pairs [paper]")
    assert "SONOF, a different data set" in stand_in.notes[0]
    assert cells(real)["VerVAT"][1] == "80.0 (1) [83.45]"
    drawn = {
        axes.get_title(): [list(line.get_ydata()) for line in axes.lines]
        for axes in figure_of(runs, "accuracy_quick").axes
    }
    assert drawn == {"BiosecurID-SONOF": [[80, 80], [82.9, 83.45]], "BHSig260 Hindi (stand-in for SONOF)": [[80, 80]]}


def test_budgets_contents_and_configurations_are_shown_apart():
    runs = [
        make_record(accuracy=0.1, changes={"method.alpha": 0.1}),
        make_record(accuracy=0.2, changes={"method.alpha": 0.2}),
        make_record(accuracy=0.3, changes={"method.alpha": 0.2}, labeled=40),
        make_record(accuracy=0.4, changes={"budget": "paper"}),
        make_record(accuracy=0.5, changes={"budget": "paper"}, fingerprint="zzzzzzzzzzzz"),
    ]
    paper, quick = sections(runs)[:2]
    assert [cells(table)["VerVAT"][0] for table in paper.tables] == ["40.0 (1) [84.5]", "50.0 (1) [84.5]"]
    assert "data zzzzzz" in paper.tables[1].title
    assert cells(quick.tables[0])["VerVAT alpha=0.1"][:2] == ["- [78.2]", "10.0 (1) [84.5]"]
    assert cells(quick.tables[0])["VerVAT alpha=0.2"][:2] == ["30.0 (1) [78.2]", "20.0 (1) [84.5]"]


def test_settings_that_differ_between_cells_are_noted():
    runs = [make_record(labeled=n, changes={"method.alpha": n, "trainer.max_epochs": 8}) for n in (40, 160)]
    runs.append(make_record("siamese", changes={"trainer.max_epochs": 2}))
    assert tables_of(runs)["accuracy_usps_quick"].notes[-2:] == [
        "The columns of VerVAT differ in method.alpha.",
        "These runs also differ in trainer.max_epochs.",
    ]


def test_methods_are_paired_with_the_control_column_by_column():
    runs = [*over_seeds("vervat", [0.75, 0.86, 0.64]), *over_seeds("siamese", [0.7, 0.8, 0.6]), make_record(labeled=40)]
    assert tables_of(runs)["differences_usps_quick"].rows == [["VerVAT", "-", "+5.0 [+2.5, +7.5] (3) better"]]


def test_the_oracle_appears_only_as_a_cost_and_validation_only_in_its_own_table():
    validation = make_record(changes={"data.fold": 2}, metrics={"val/accuracy": 0.111, "val/auc": 0.222})
    tables = tables_of([make_record(), validation])
    assert tables["threshold_cost_usps_quick"].rows == [["VerVAT", "18.7"]]
    assert not any("98.7" in table.terminal() for table in tables.values())
    assert tables["validation_usps"].rows == [["vervat", "160", "2", "quick", "11.1 (1)", "22.2 (1)"]]
    assert cells(tables["accuracy_usps_quick"])["VerVAT"] == ["80.0 (1) [84.5]"]


def test_skilled_forgeries_have_their_own_table():
    metrics = {"test/accuracy": 0.9, "test/forgery_far": 0.6, "test/forgery_eer": 0.3, "test/forgery_auc": 0.75}
    tables = tables_of([make_record(data="bhsig", metrics=metrics), make_record()])
    assert tables["forgeries_bhsig_quick"].rows == [["VerVAT", "160", "60.0 (1)", "30.0 (1)", "75.0 (1)"]]
    assert "forgeries_usps_quick" not in tables


def variant(alpha, epsilon, direction):
    changes = {"method.alpha": alpha, "method.epsilon": epsilon, "method.direction": direction}
    return make_record(accuracy=0.5 + alpha / 10 + epsilon / 100 - 0.1 * (direction == "random"), changes=changes)


def test_a_grid_compares_each_run_with_its_adversarial_twin():
    grid = itertools.product((0.1, 0.2, 0.5), (2, 4, 10), ("adversarial", "random"))
    runs = [*itertools.starmap(variant, grid), make_record("siamese", accuracy=0.5)]
    tables = tables_of(runs)
    assert "accuracy_usps_quick" not in tables
    table = tables["ablation_usps_vervat_160_quick"]
    assert table.header[-2:] == ["Accuracy minus direction=adversarial", "Accuracy minus control"]
    assert table.rows[2] == ["0.1", "adversarial", "10", "61.0 (1)", "90.0 (1)", "reference", "+11.0 (1) no interval"]
    assert {row[5] for row in table.rows if row[1] == "random"} == {"-10.0 (1) no interval"}
    alpha, epsilon = figure_of(runs, table.name).axes
    assert (alpha.get_xlabel(), epsilon.get_xlabel()) == ("alpha", "epsilon")
    assert list(epsilon.lines[0].get_ydata()) == pytest.approx([53, 55, 61])
    assert (list(epsilon.lines[1].get_ydata()), epsilon.lines[1].get_linestyle()) == (pytest.approx([43, 45, 51]), "--")


def test_single_changes_are_compared_with_their_centre():
    changed = [(0.1, 2, "adversarial"), (0.5, 2, "adversarial"), (0.1, 4, "adversarial"), (0.1, 2, "random")]
    table = tables_of(list(itertools.starmap(variant, changed)))["ablation_usps_vervat_160_quick"]
    assert [row[-1].split()[0] for row in table.rows] == ["reference", "+2.0", "-10.0", "+4.0"]


def test_configurations_that_differ_in_everything_are_no_ablation():
    tables = tables_of([variant(0.1, 2, "adversarial"), variant(0.5, 4, "random")])
    assert not any(name.startswith("ablation") for name in tables)


def test_runs_that_all_failed_give_tables_and_no_figure():
    found = sections([make_record(status="failed", fingerprint=""), make_record("pca", status="unfinished")])
    rows = cells(found[0].tables[0])
    assert rows == {"VerVAT": ["failed [84.5]"], "PCA": ["unfinished"]}
    assert not any(section.figures for section in found)
