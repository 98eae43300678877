"""Findings once the core has made them: their causes, and matching them with stored ones."""
