"""Commands that help to write rules: `inspect`, `suggest`, `test` and `demo`."""
