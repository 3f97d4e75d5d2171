"""Watchers: they compare a whole folder or database with an earlier state of it."""
