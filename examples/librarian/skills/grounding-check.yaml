apiVersion: swarmkit/v1
kind: Skill
metadata:
  id: grounding-check
  name: Grounding check
  description: Judges whether an answer keeps to the evidence that was retrieved for it.
category: decision
implementation:
  type: llm_prompt
  prompt: |
    Compare the answer with the evidence. Pass it if each fact names a source that bears it out, or if it only
    says that nothing was found. Otherwise fail it, and say which fact is at fault.
    Reply with JSON: {"verdict": "pass" or "fail", "reasoning": "one sentence"}
outputs:
  type: object
  required: [verdict, reasoning]
  properties:
    verdict:
      enum: [pass, fail]
    reasoning:
      type: string
provenance:
  authored_by: derived_from_template
  version: 1.0.0
