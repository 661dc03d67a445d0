apiVersion: swarmkit/v1
kind: Skill
metadata:
  id: list-files
  name: List the files
  description: Lists the files in a folder of the documents, with their sizes.
category: capability
implementation:
  type: mcp_tool
  server: docs-reader
  tool: list_files
provenance:
  authored_by: derived_from_template
  version: 1.0.0
