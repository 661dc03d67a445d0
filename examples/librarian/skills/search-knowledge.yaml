apiVersion: swarmkit/v1
kind: Skill
metadata:
  id: search-knowledge
  name: Search the documents
  description: Finds the passages that best match a query. Ask for one fact at a time.
category: capability
implementation:
  type: mcp_tool
  server: knowledge-search
  tool: search_knowledge
provenance:
  authored_by: derived_from_template
  version: 1.0.0
