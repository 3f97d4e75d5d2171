"""Connections and listening ports, for every package and observer that needs one."""
