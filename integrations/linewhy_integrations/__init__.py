"""Capture from agent frameworks, test runners and coding agents."""
