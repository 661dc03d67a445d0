"""The base of the facade: its services, and the methods that return another handle on the same store."""

import copy
from dataclasses import replace
from typing import Self

from sourcebook.backends.models.registry import Models
from sourcebook.backends.store.focus import Viewpoint
from sourcebook.backends.store.rows import CorpusKey, scope_owner
from sourcebook.core.services import Services
from sourcebook.ingest.paths import PathLike, resolve
from sourcebook.records import Gap, Progress, Scope
from sourcebook.settings import Settings
from sourcebook.text.limits import check_name


class HandleMethods:
    """Holds the `services` that every method works on. Only Sourcebook's own packages use them directly."""

    def __init__(self, services: Services) -> None:
        self.services = services
        self._owns_store = True

    @property
    def key(self) -> CorpusKey:
        """The namespace, scope and collection that this handle reads and writes."""
        return self.services.key

    @property
    def settings(self) -> Settings:
        return self.services.settings

    @property
    def models(self) -> Models:
        return self.services.models

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the store. A handle that was made from another one leaves it open."""
        if self._owns_store:
            self.services.store.close()

    def with_services(self, services: Services) -> Self:
        """Return a handle that works on `services`, which must be a changed copy of this handle's."""
        other = copy.copy(self)
        other.services, other._owns_store = services, False
        return other

    def scope(
        self,
        name: Scope,
        *,
        session_id: str | None = None,
        actor_id: str | None = None,
        root_id: str | None = None,
    ) -> Self:
        """Return a handle on the corpus of another scope.

        Args:
            name: `global`, `session`, `actor` or `workflow`.
            session_id: The owner of a `session` scope.
            actor_id: The owner of an `actor` scope.
            root_id: The owner of a `workflow` scope.
        """
        owner = scope_owner(name, session_id=session_id, actor_id=actor_id, root_id=root_id)
        return self._on(self.key._replace(scope=name, owner=owner))

    def namespace(self, name: str) -> Self:
        """Return a handle on the namespace `name` of the same store."""
        return self._on(self.key._replace(namespace=check_name("namespace", name)))

    def collection(self, name: str) -> Self:
        """Return a handle on the collection `name` of the same scope."""
        return self._on(self.key._replace(collection=check_name("collection", name)))

    def focus(self, folder: PathLike, *, shared: bool = False) -> Self:
        """Return a handle on the same corpus that shows only one project's documents.

        Args:
            folder: The project's folder. What is added through a handle with this focus is shown too.
            shared: Leave out only the other followed folders, and show everything else.
        """
        store = self.services.store.focused(Viewpoint(str(resolve(folder)), shared))
        return self.with_services(replace(self.services, store=store))

    def handle(
        self, progress: Progress | None = None, *, wait_for_models: bool = True, reread: bool = True
    ) -> Self:
        """Return a copy for one request of a server.

        Args:
            progress: The copy's progress callback.
            wait_for_models: If false, a model that must first be downloaded counts as unavailable meanwhile.
            reread: If false, a question never reads a changed file again. The file's text is withheld.
        """
        services = self.services.for_request(progress, wait_for_models=wait_for_models, reread=reread)
        return self.with_services(services)

    def wait_for_sync(self) -> list[Gap]:
        """Wait briefly for this process's background sync, if it has one. Return what is unfinished."""
        return self.services.wait_for_sync()

    def _on(self, key: CorpusKey) -> Self:
        return self.with_services(self.services.on(key))
