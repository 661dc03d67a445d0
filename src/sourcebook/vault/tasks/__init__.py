"""Tasks: a record of what was decided, changed and left to do, for whoever takes the work over."""
