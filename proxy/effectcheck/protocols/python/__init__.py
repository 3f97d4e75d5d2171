"""Python values as arguments and receipts, and a verdict beside a function's result."""
