"""Answers about lines, files and activities, assembled as plain data."""
