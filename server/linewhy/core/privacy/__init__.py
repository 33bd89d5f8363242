"""Keeping secrets out, and forgetting. Hooks import it, so this file imports nothing."""
