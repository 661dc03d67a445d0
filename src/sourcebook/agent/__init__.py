"""Agents that users define in Markdown or YAML. `definition` loads one, and `runner` runs it."""
