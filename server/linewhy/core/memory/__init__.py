"""What an agent's own log entries mean, and where its work stands."""
