"""What the capture routes share. Hooks import it, so this file imports nothing."""
