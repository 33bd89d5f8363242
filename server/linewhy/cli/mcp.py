"""`linewhy mcp`."""

import click

from linewhy.cli.options import root_option

_NEEDS_MCP_2 = """linewhy mcp needs version 2 of the mcp package, and this environment has {found}.
Another package, such as langchain-mcp-adapters, may be holding it back. Install linewhy a second
time, on its own, from a clone of its repository or from its wheel:

    pipx install PATH    or    uv tool install PATH

Then give that copy's `linewhy` as the command in your MCP settings. Both copies use one store."""


@click.command("mcp")
@root_option
def command(root: str | None) -> None:
    """Run the MCP server on stdio, for a coding agent."""
    from importlib.metadata import PackageNotFoundError, version

    try:
        found = version("mcp")
    except PackageNotFoundError:
        found = "none"
    if not found.startswith("2."):
        raise click.ClickException(_NEEDS_MCP_2.format(found=found))

    from linewhy.mcp.server import serve

    serve(root or None)
