"""Agents that users define in Markdown or YAML. `definition` loads an agent, and `runner` runs it."""
