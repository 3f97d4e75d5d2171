"""Connections and listening ports, for every room and observer that needs one."""
