from tfmeta.reports.console import print_table, progress


def test_cells_are_printed_whole_and_as_text(capsys):
    print_table(
        ("[bold]field", "n"), [("[/red] :smile: \x1b[2J", 1), ("long " * 40, 2)], title="[link=x]title"
    )
    shown = capsys.readouterr().out
    for part in ("[bold]field", "[/red] :smile: \\x1b[2J", "long " * 40, "[link=x]title"):
        assert part in shown


def test_progress_stays_off_stdout(capsys):
    with progress("[/runs]", 5, done=2) as advance:
        advance()
        advance(2)
        print("result")
    shown = capsys.readouterr()
    assert shown.out == "result\n"
    assert "[/runs]" in shown.err
    assert "5/5" in shown.err
