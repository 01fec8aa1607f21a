from suite.core.plotting import new_figure
from suite.core.report.output import write_report
from suite.core.report.section import Section

BAD_FORMULA = r"$\nonsense$"


def section(*names):
    figures = {}
    for name in names:
        figures[name], (axes,) = new_figure(size=(2, 1.5))
        axes.bar([BAD_FORMULA], [10])
        axes.set(title=BAD_FORMULA, yscale="log", ylim=(1, 100))
    return Section("Figures", figures=figures)


def test_dollar_signs_are_drawn_as_text_except_on_a_logarithmic_axis(tmp_path):
    drawn = section("a")
    write_report([], [drawn], tmp_path)
    (axes,) = drawn.figures["a"].axes
    assert not axes.get_xticklabels()[0].get_parse_math()
    assert axes.get_yticklabels()[0].get_parse_math()
    assert (tmp_path / "figures" / "a.pdf").read_bytes().startswith(b"%PDF")


def test_figure_names_stay_inside_the_folder_and_only_our_outdated_figures_are_removed(tmp_path):
    assert list(write_report([], [section("../A", "..?a")], tmp_path)) == ["-a", "-a-2"]
    (tmp_path / "figures" / "mine.png").touch()
    write_report([], [section("../A")], tmp_path)
    assert sorted(path.name for path in (tmp_path / "figures").iterdir()) == ["-a.pdf", "-a.png", "mine.png"]
