import re

from django.core.management import get_commands

from scoreweb.cli import main


def test_the_usage_lists_every_command_of_ours(monkeypatch, capsys):
    monkeypatch.setattr("sys.argv", ["scoreweb"])
    main()
    listed = set(re.findall(r"^  (\w+) ", capsys.readouterr().out, re.MULTILINE))
    apps = ("scoreweb", "knowledge", "verification")
    assert listed == {name for name, app in get_commands().items() if app in apps}
