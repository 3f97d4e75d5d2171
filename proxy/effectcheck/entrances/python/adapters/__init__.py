"""One module for each agent framework, which only that module imports. `adapter` has what they share."""
