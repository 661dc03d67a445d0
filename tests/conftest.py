import gc
import os
from pathlib import Path

import pytest
from hypothesis import settings
from support.repeats import each_model_input_runs_once, new_stores_copy_the_first, read_here  # noqa: F401

pytest.register_assert_rewrite("support.index_contract", "support.source_contract")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

ROOT = Path(__file__).parent.parent
SHARED_DATA = ROOT.parent / "shared" / "data"
SHARE_A_SERVER = ("mcp", "server", "client")
# To these, files are only input. The other folders read them in worker processes, as users do.
READ_HERE = ("agent", "answers", "gate", "release", "search", "tables", "vault")
# These start or kill many processes, or read much with a model. `make test-slow` runs them.
SLOW = (
    "agent/run/test_callers.py",
    "agent/run/test_examples.py",
    "agent/run/test_hostile.py",
    "answers/test_quoted.py",
    "answers/test_real_documents.py",
    "answers/test_second_opinion.py",
    "cli/test_manual.py",
    "cli/test_process.py",
    "client/test_examples.py",
    "gate/test_accuracy.py",
    "ingest/test_allowance.py",
    "ingest/test_convergence.py",
    "ingest/test_git_sources.py",
    "ingest/test_project_life.py",
    "ingest/test_variants.py",
    "ingest/test_watch.py",
    "ingest/test_workers.py",
    "mcp/test_concurrency.py",
    "mcp/test_roots.py",
    "mcp/test_setup.py",
    "mcp/test_sharing.py",
    "models/test_reference.py",
    "release/test_old_stores.py",
    "server/test_closed_store.py",
    "server/test_completions.py",
    "server/test_limited_tokens.py",
    "server/test_workers.py",
    "server/test_openapi.py",
    "server/test_operating.py",
    "server/test_operator.py",
    "server/test_site.py",
    "store/test_concurrency.py",
)

gc.set_threshold(50_000)  # As the command line does: most collections would only walk the imports.


def pytest_itemcollected(item):
    """With `--dist loadgroup`, one worker runs a whole file, or a whole folder that shares a server."""
    path = item.path.relative_to(ROOT / "tests")
    item.add_marker(pytest.mark.xdist_group(path.parts[0] if path.parts[0] in SHARE_A_SERVER else str(path)))
    if path.as_posix() in SLOW:
        item.add_marker(pytest.mark.slow)


@pytest.fixture(autouse=True)
def _workers_only_where_they_matter(request):
    if request.path.relative_to(ROOT / "tests").parts[0] in READ_HERE:
        request.getfixturevalue("read_here")


@pytest.fixture(scope="session", autouse=True)
def _no_outside_settings(tmp_path_factory):
    """Keep the developer's variables, sourcebook.toml and store away from the tests."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("SOURCEBOOK_")]:
            patch.delenv(name)
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        patch.chdir(tmp_path_factory.mktemp("cwd"))
        yield


@pytest.fixture(scope="session")
def shared_data():
    """The public evaluation sets and files, which are not part of the repository."""
    if not SHARED_DATA.is_dir():
        pytest.skip("the public evaluation data is not beside this checkout")
    return SHARED_DATA


@pytest.fixture(scope="session")
def handbook_folder():
    return ROOT / "examples" / "handbook"
