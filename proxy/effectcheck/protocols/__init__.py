"""Messages to a `Call` and a `Receipt`, and a `Verdict` back into a message. Nothing here does I/O."""
