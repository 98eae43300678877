"""Damaged copies of published clips, and the measures that the scoreboard takes of them."""
