"""The deterministic check of a worker's findings: each must name something that was retrieved."""

from typing import Any

import regex

from sourcebook.agent.definition.model import Agent
from sourcebook.agent.state import State
from sourcebook.answers.gate import Reference
from sourcebook.answers.gate.evidence import GivenEvidence
from sourcebook.answers.gate.markers import parse_references
from sourcebook.answers.prompt_context import Shown


def sourced(state: State, agent: Agent, shown: Shown, findings: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Those that pass, with citations for sources. An empty source is filled in if only one was seen."""
    library = GivenEvidence(shown.evidence)
    seen = list(dict.fromkeys(hit.doc_id for hit in shown.hits))
    kept, unattributed = [], 0
    for finding in findings:
        # It may be copied from the last line of a tool's result.
        source = regex.sub(r"^source: | \| \d+ms$", "", finding["source"].strip().strip("[]"))
        unattributed += not source and len(seen) > 1
        source = source or (seen[0] if len(seen) == 1 else "")
        references = [*parse_references(source), Reference(source, name=source)] if source else []
        if named := [one.citation for reference in references for one in library.passages(reference, "")]:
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
