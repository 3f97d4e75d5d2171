"""Edits clients' configs, so that their servers run behind the proxy and their hooks call it. No other byte changes."""
