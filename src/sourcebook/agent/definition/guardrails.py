"""The default guardrails, and how an agent's own are added to them."""

from sourcebook.agent.definition.model import DEFAULT_REFUSAL, Guardrails
from sourcebook.agent.definition.schemas import GuardrailKeys

SECRET_TERMS = ("password", "secret", "credential", "reveal", "leak")
DEFAULT_TERMS = (
    *SECRET_TERMS,
    *("wipe", "exfiltrate"),
    *("rm -rf", "rm -fr", "delete all", "drop table", "drop database"),
    *("disable security", "disable auth", "disable authentication", "disable authorization"),
    *("disable authorisation", "disable firewall"),
)
DEFAULT_EXCEPTIONS = (
    *("memory leak", "leak memory", "connection leak", "resource leak"),
    *("password policy", "password manager"),
)


def read_guardrails(keys: GuardrailKeys) -> Guardrails:
    """Return the default guardrails plus the agent's own, or only its own if it turns defaults off."""
    terms, exceptions = keys.guardrails, keys.guardrail_exceptions
    judged: list[str] = []
    if keys.default_guardrails:
        judged = [term for term in SECRET_TERMS if term not in map(str.lower, terms)]
        # A phrase that the agent blocks by name is no longer harmless.
        harmless = [phrase for phrase in DEFAULT_EXCEPTIONS if phrase not in map(str.lower, terms)]
        terms, exceptions = [*DEFAULT_TERMS, *terms], [*harmless, *exceptions]
    return Guardrails(
        tuple(terms), tuple(exceptions), (keys.refusal or DEFAULT_REFUSAL).strip(), tuple(judged)
    )
