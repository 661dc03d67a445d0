apiVersion: swarmkit/v1
kind: Skill
metadata:
  id: read-csv
  name: Read a table
  description: Reads a whole CSV file as a table, so that its rows can be compared.
category: capability
implementation:
  type: mcp_tool
  server: docs-reader
  tool: read_csv
provenance:
  authored_by: derived_from_template
  version: 1.0.0
