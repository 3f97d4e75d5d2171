"""`effectcheck test`: rules against small cases, with no servers."""
