"""How near two edits must be to count as the two halves of one move between files."""

# An agent cuts a block in one tool call and pastes it in another, in either order.
REACH = 4
REACH_MICROSECONDS = 600_000_000
