"""The evidence page: one view of a ledger, written to a file or served live.

Python turns records into text, and the page's script puts that text into elements. No record ever becomes markup.
"""
