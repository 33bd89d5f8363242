"""`linewhy show`."""

import json

import click

from linewhy.cli.options import json_option, open_project, root_option
from linewhy.cli.output import print_json, print_styled
from linewhy.formats.story_text import printable


@click.command("show")
@click.argument("activity_id", metavar="ID")
@json_option
@root_option
def command(activity_id: str, as_json: bool, root: str | None) -> None:
    """Show one activity, with its edits. A unique start of its ID is enough."""
    project = open_project(root)
    data = project.get(activity_id).to_json()
    if as_json:
        print_json(data)
        return
    print_styled(
        [(printable(f"{key}: "), "dim"), (printable(json.dumps(value, ensure_ascii=False)), "")]
        for key, value in data.items()
    )
