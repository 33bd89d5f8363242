"""`python -m linewhy`, for when the scripts folder is not on PATH."""

from linewhy.cli import main

main(prog_name="linewhy")
