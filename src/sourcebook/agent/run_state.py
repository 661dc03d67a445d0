"""The state that the steps of one run share."""

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from sourcebook.agent.callers import owner_of
from sourcebook.agent.connections import Connections
from sourcebook.agent.definition.model import Definition, ModelChoice, Server
from sourcebook.agent.permissions import ServerTool
from sourcebook.agent.providers import chat_settings, model_name
from sourcebook.agent.records import Exchange, Origin, Pending
from sourcebook.agent.token_memory import TokenMemory
from sourcebook.agent.trace import Trace
from sourcebook.agent.waiting_calls import WaitingCalls
from sourcebook.backends.models.chat import Chat, Turn
from sourcebook.core.book import Sourcebook
from sourcebook.errors import ChatError
from sourcebook.records import Claim, Gap, Hit, Token


@dataclass
class RunState:
    definition: Definition
    book: Sourcebook
    connections: Connections
    token_memory: TokenMemory
    waiting_calls: WaitingCalls
    trace: Trace
    token: Token | None
    """The remote caller, or None for the local operator."""
    question: str
    history: Sequence[Exchange]
    gaps: list[Gap] = field(default_factory=list)
    flags: list[str] = field(default_factory=list)
    claims: list[Claim] = field(default_factory=list)
    pending: list[Pending] = field(default_factory=list)
    typed_earlier: list[str] = field(default_factory=list)
    """What the user typed in the runs whose calls this one decides. The log need not mask these words."""
    model_calls: int = 0
    steps: Counter[str] = field(default_factory=Counter)
    """How many turns each agent has taken in the tool loop."""
    result_count: int = 0
    """How many tool results have been given a citation."""
    origins_read: set[Origin] = field(default_factory=set)
    """The kinds of source that have been read."""
    cached_reads: dict[str, tuple[str, Hit]] = field(default_factory=dict)
    """The results of read-only calls since the last call that changed something, keyed by call."""
    listings: dict[str, list[ServerTool]] = field(default_factory=dict)
    failed_models: list[ModelChoice] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.settings = self.book.settings
        self.deadline = time.monotonic() + self.settings.run_timeout
        self.owner = owner_of(self.token)

    def provider_of(self, server: Server) -> Connections | TokenMemory:
        return self.token_memory if server.transport == "notes" else self.connections

    @property
    def tool_seconds(self) -> float:
        return max(min(self.settings.tool_timeout, self.deadline - time.monotonic()), 0)

    def chat(self, choice: ModelChoice, temperature: float | None = None) -> Chat | None:
        """Return a chat client, or None if there is no model, it has failed or the run has timed out."""
        if time.monotonic() >= self.deadline:
            message = "The run's time ran out, so it ended with what it had. Raise SOURCEBOOK_RUN_TIMEOUT."
            self.gaps.append(Gap("timeout", "run", message))
            return None
        if any(
            (failed.provider, failed.name) == (choice.provider, choice.name) for failed in self.failed_models
        ):
            return None
        try:
            settings = chat_settings(choice, self.settings)
        except ChatError as error:
            self.give_up(choice, error)
            return None
        options: dict[str, Any] = {
            "temperature": choice.temperature if temperature is None else temperature,
            "max_tokens": choice.max_tokens,
            "extra_body": dict(choice.options) or None,
        }
        given = {key: value for key, value in options.items() if value is not None}
        return Chat(settings, self.gaps, given, self.deadline) if settings else None

    def model_name(self, choice: ModelChoice) -> str | None:
        return model_name(choice, self.settings)

    def reply(
        self,
        choice: ModelChoice,
        instructions: str,
        *turns: Turn,
        temperature: float | None = None,
        brief: bool = False,
    ) -> str | None:
        """Return the model's reply, or None if there is no model or it fails.

        A failure is added to `gaps`.
        """
        if not (chat := self.chat(choice, temperature)):
            return None
        self.model_calls += 1
        try:
            return chat.reply(instructions, turns, brief=brief)
        except ChatError as error:
            self.give_up(choice, error)
            return None

    def give_up(self, choice: ModelChoice, error: ChatError) -> None:
        """Stop using a model for this run, since every later step would wait for the same failure."""
        self.failed_models.append(choice)
        self.gaps.append(Gap(error.code, "chat model", f"Answered without the chat model. {error}"))
