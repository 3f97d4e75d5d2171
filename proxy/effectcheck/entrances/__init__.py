"""Sockets, processes and files. An entrance reports what happens to a call, and decides nothing about its verdict."""
