"""`linewhy search`."""

from typing import Any

import click

from linewhy.cli.options import json_option, open_project, root_option, typed_path
from linewhy.cli.output import print_json, print_styled
from linewhy.core.story import reason_of
from linewhy.formats.story_text import byline, one_line, short_id


@click.command("search")
@click.argument("text", required=False)
@click.option("--type", help="Only activities of this type.")
@click.option("--level", help="Only activities of this level.")
@click.option("--file", help="Only activities that name or change this file.")
@click.option("--agent", help="Only this agent's activities.")
@click.option("--session", help="Only this session's activities.")
@click.option("--limit", type=click.IntRange(1, 10**9), default=50, show_default=True)
@click.option("--offset", type=click.IntRange(0, 10**9), default=0)
@json_option
@root_option
def command(file: str | None, as_json: bool, root: str | None, **filters: Any) -> None:
    """Find activities by TEXT and by field, newest first."""
    project = open_project(root)
    result = project.search(file=file and typed_path(project, file), **filters)
    if as_json:
        print_json(result.to_json())
        return
    lines = []
    for activity in result.activities:
        lines.append([(short_id(activity), "cyan"), (f"  {byline(activity)}", "")])
        lines.append([(f"  Why: {one_line(reason_of(activity))}", "dim")])
    print_styled([*lines, [(f"{len(result.activities)} of {result.total} shown", "dim")]])
