from suite.core.report.grid import Strong, Table, escape_latex, escape_markdown

TABLE = Table("t", "A & B", ["Method", "Score"], [["<i>a|b</i>\nc", Strong("1 ± 2")], ["[x]_1 50%", "-"]], ["$5"])


def test_terminal_columns_line_up_and_control_characters_are_dropped():
    assert TABLE.terminal().splitlines() == [
        "A & B",
        "Method        Score",
        "------------  -----",
        "<i>a|b</i> c  1 ± 2",
        "[x]_1 50%     -",
        "$5",
    ]
    assert "\x1b" not in Table("t", "\x1b[2J", ["\x1b[2J"], []).terminal()


def test_markdown_is_escaped():
    assert r"| \<i\>a\|b\</i\> c | **1 ± 2** |" in TABLE.markdown().splitlines()
    assert escape_markdown("ae_siamese _a_ ![b](c)") == r"ae_siamese \_a\_ !\[b\](c)"


def test_latex_is_escaped():
    assert r"\textless{}i\textgreater{}a\textbar{}b\textless{}/i\textgreater{} c & \textbf{1 $\pm$ 2}" in TABLE.latex()
    assert r"{[}x]\_1 50\% & - \\" in TABLE.latex().splitlines()
    assert escape_latex(r"\input{~^#}") == r"\textbackslash{}input\{\textasciitilde{}\textasciicircum{}\#\}"


def test_html_is_escaped():
    assert "<td>&lt;i&gt;a|b&lt;/i&gt;\nc</td><td><b>1 ± 2</b></td>" in TABLE.html()
    assert "<h3>A &amp; B</h3>" in TABLE.html()
