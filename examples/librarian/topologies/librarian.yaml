apiVersion: swarmkit/v1
kind: Topology
metadata:
  name: librarian
  version: 1.0.0
  description: One librarian, who answers alone.
agents:
  root:
    id: librarian
    role: root
    archetype: librarian
