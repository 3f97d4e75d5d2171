"""Packs: how their files are read, which are installed, and how their sources are found."""
