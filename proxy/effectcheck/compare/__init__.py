"""Pure comparisons of values, edits and rows. Nothing here touches a socket, a file or a clock."""
