"""Exchanging records with other clones, through refs on the project's git remote."""
