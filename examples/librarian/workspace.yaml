apiVersion: swarmkit/v1
kind: Workspace
metadata:
  id: library
  name: Librarian
  description: Answers questions about the company handbook.

mcp_servers:
  - id: knowledge-search
    transport: stdio
    command: [sourcebook, mcp, --read-only, --docs, ../handbook]
    permission: readonly
    effects:
      search_knowledge: read
  - id: docs-reader
    transport: stdio
    command: [sourcebook, mcp, --tools, reader, --root, ../handbook]
    permission: readonly
    effects:
      read_csv: read
      list_files: read

governance:
  provider: mock
  limits:
    max_steps_per_agent: 20
  decision_skills:
    - id: grounding-check
      trigger: post_output
      config:
        max_retries: 2
