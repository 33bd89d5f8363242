"""Capturing coding agents: their hooks, their history files and their configuration."""
