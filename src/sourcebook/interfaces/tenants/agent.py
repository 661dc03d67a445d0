"""A remote caller's runs of the agent that the server was started with."""

from collections.abc import Sequence

from sourcebook.agent.callers import owner_of
from sourcebook.agent.logs import RunLog
from sourcebook.agent.records import Exchange, LoggedRun, Pending, Run
from sourcebook.agent.runner import Runner
from sourcebook.interfaces.tenants.access_control import LOCAL, AccessGuard


class TenantAgent:
    """The runner is given the token, from which it takes the namespace and the tools that may be used."""

    def __init__(self, guard: AccessGuard, runner: Runner) -> None:
        self._guard, self._runner = guard, runner
        self._token = None if guard.token is LOCAL else guard.token
        self._log = RunLog(runner.book.path, owner_of(self._token))

    def run(self, question: str, history: Sequence[Exchange]) -> Run:
        with self._guard.reading() as sanitize:
            return sanitize.answer(self._runner.run(question, history, token=self._token))

    def confirm(self, confirmation_id: str) -> Run:
        with self._guard.reading() as sanitize:
            return sanitize.answer(self._runner.confirm(confirmation_id, token=self._token))

    def decline(self, confirmation_id: str) -> Run:
        with self._guard.reading() as sanitize:
            return sanitize.answer(self._runner.decline(confirmation_id, token=self._token))

    def outcome(self, confirmation_id: str) -> Run:
        with self._guard.reading() as sanitize:
            return sanitize.answer(self._runner.outcome(confirmation_id, token=self._token))

    def pending(self) -> list[Pending]:
        with self._guard.reading():
            return self._runner.pending(token=self._token)

    def last_runs(self, count: int) -> list[LoggedRun]:
        with self._guard.reading():
            return self._log.last(count)

    def logged_run(self, run_id: str) -> LoggedRun:
        with self._guard.reading():
            return self._log.get(run_id)
