"""The built-in packs. Each NAME.yaml here is one, and nothing else lists them.

Where YAML is not enough, a module of the same name has a `PackCode` called `CODE`. It is imported only for that
pack's server.
"""
