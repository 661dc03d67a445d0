"""Checks that each finding of a worker agent names a source that was retrieved."""

from typing import Any

import regex

from sourcebook.agent.definition.model import AgentNode
from sourcebook.agent.run_state import RunState
from sourcebook.answers.gate import Reference
from sourcebook.answers.gate.evidence import GivenEvidence
from sourcebook.answers.gate.markers import parse_references
from sourcebook.answers.prompt_context import PromptPassages


def grounded_findings(
    state: RunState, agent: AgentNode, shown: PromptPassages, findings: list[dict[str, Any]]
) -> list[dict[str, Any]]:
    """Return the findings that pass, with each source replaced by its citations.

    An empty source is filled in if only one document was retrieved.
    """
    evidence = GivenEvidence(shown.evidence)
    seen = list(dict.fromkeys(hit.doc_id for hit in shown.hits))
    kept, unattributed = [], 0
    for finding in findings:
        # The model may have copied the `[source: ... | 12ms]` line of a tool's result.
        source = regex.sub(r"^source: | \| \d+ms$", "", finding["source"].strip().strip("[]"))
        unattributed += not source and len(seen) > 1
        source = source or (seen[0] if len(seen) == 1 else "")
        references = [*parse_references(source), Reference(source, name=source)] if source else []
        if named := [
            passage.citation for reference in references for passage in evidence.passages(reference, "")
        ]:
            kept.append({**finding, "source": ", ".join(dict.fromkeys(named))})
    unsourced = len(findings) - len(kept)
    state.trace.note(
        "grounding.checked",
        agent.id,
        f"{len(kept)} of {len(findings)} findings name a source that was retrieved",
        passed=not unsourced,
        total_findings=len(findings),
        sourced=len(kept),
        unsourced_count=unsourced,
        unattributed=unattributed,
        deterministic=True,
    )
    if unsourced:
        state.flags.append(f"[{agent.id}]: findings withheld for want of a retrieved source: {unsourced}.")
    return kept
