"""A walk picks the files that Git lists, checked against Git itself."""

import os
import random
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from support.folders import write

from sourcebook.ingest.walk import walk

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="needs Git")

SEEDS = int(os.environ.get("IGNORE_SEEDS", "2"))
FOLDERS = ["a", "b", "k", "K", "a b", "1", "[x]", "d ", "é"]
STEMS = ["a", "b", "ab", "B", "1", "é", "#a", "!a", "a b", "*", "]", "-", "\\", "^"]
CLASSES = [
    *(
        "[ab]",
        "[!a]",
        "[^a]",
        "[a-k]",
        "[k-a]",
        "[]a]",
        "[!]]",
        "[a-]",
        "[\\]a]",
        "[a/b]",
        "[*-\\^]",
        "[a-c-k]",
    ),
    *("[[:digit:]]", "[[:alpha:]1]", "[![:upper:]]", "[[:punct:]-a]", "[[:nope:]]", "[[:a]", "[a", "[[:]a]"),
]


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith("GIT_")] + ["XDG_CONFIG_HOME"]:
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    return write(tmp_path / "home", {".gitconfig": "[user]\nname = A\nemail = a@example.org\n"})


@pytest.fixture
def repo(docs):
    git(docs, "init", "-q", "-b", "main")
    return docs


def git(folder, *arguments):
    command = ["git", "--literal-pathspecs", *map(str, arguments)]
    return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout


def listed(folder):
    paths = git(folder, "ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0")
    return {path for path in paths if path.endswith((".txt", ".md"))}


def walked(folder):
    listing = walk(str(folder), None, (), "")
    assert listing.failed == []
    return {str(Path(path).relative_to(folder)) for path in listing.files}


def texts(*names):
    return dict.fromkeys(names, "text")


def random_pattern(chance, files):
    """A stretch of a real path, with some characters and names turned into wildcards."""

    def glob(name):
        if chance.random() < 0.3:
            return chance.choice(["*", "**", "**", "*.md", "*.txt"])
        forms = [(c, f"\\{c}", "?", "*", chance.choice(CLASSES)) for c in name]
        # Git versions disagree about two stars that are only part of a name.
        return re.sub(r"\*+", "*", "".join(chance.choices(form, [12, 2, 2, 2, 3])[0] for form in forms))

    names = chance.choice(files).split("/")
    start = chance.randrange(len(names))
    path = "/".join(map(glob, names[start : chance.randint(start + 1, len(names))]))
    if not path.strip("*/"):  # Ignoring everything would hide what the other patterns do.
        return random_pattern(chance, files)
    opening = chance.choice(["", "", "", "", "!", "!", "/", "!/", "**/", "#"])
    return opening + path + chance.choice(["", "", "", "", "", "/", "/**", "  ", "\r", "\\"])


def random_rules(chance, files):
    allow_list = chance.choice([["/*"], ["*", "!*/"]]) if chance.random() < 0.1 else []
    return "\n".join(allow_list + [random_pattern(chance, files) for _ in range(chance.randint(0, 5))])


@pytest.mark.parametrize("seed", range(SEEDS))
def test_random_rules_pick_what_git_lists(repo, home, seed):
    chance = random.Random(seed)
    folders = sorted({"/".join(chance.choices(FOLDERS, k=chance.randint(1, 3))) + "/" for _ in range(25)})
    files = sorted(
        {
            chance.choice(["", "", *folders]) + chance.choice(STEMS) + chance.choice([".txt", ".md"])
            for _ in range(100)
        }
    )
    git(write(repo, texts(*files)), "add", "--", *chance.sample(files, 10))
    places = [".gitignore", ".git/info/exclude", *(f"{name}/.gitignore" for name in FOLDERS[:4])]
    outcomes = set()
    for _ in range(30):
        rules = {place: random_rules(chance, files) for place in places}
        write(repo, rules)
        write(home, {".config/git/ignore": random_rules(chance, files)})
        expected = listed(repo)
        assert walked(repo) == expected, rules
        outcomes.add(frozenset(expected))
    assert len(outcomes) > 20


@pytest.mark.parametrize(
    ("creation", "change"),
    [
        ([], ["update-index", "--index-version=4"]),
        ([], ["update-index", "--skip-worktree", "a.txt"]),
        ([], ["update-index", "--split-index"]),
        (["--object-format=sha256"], ["status"]),
    ],
)
def test_tracked_files_are_read_from_every_form_of_index(docs, monkeypatch, creation, change):
    tracked = {"a.txt", f"build/{'long' * 40}.txt", *(f"build/{number:03}.txt" for number in range(200))}
    git(docs, "init", "-q", *creation)
    git(docs, "config", "splitIndex.maxPercentChange", "100")
    git(
        write(docs, texts(*tracked, "b.txt", "build/new.txt") | {".gitignore": "*.txt\nbuild/"}),
        "add",
        "-f",
        *tracked,
    )
    git(docs, *change)
    dropped = {f"build/{number:03}.txt" for number in range(10, 150)}
    git(docs, "rm", "-q", "--cached", *dropped)
    assert listed(docs) == tracked - dropped
    monkeypatch.setenv("PATH", "")
    assert walked(docs) == tracked - dropped


@pytest.mark.parametrize(
    ("config", "applies"),
    [
        ('[Core] excludesFile = "~/my rules" ; a comment', True),
        ("[include]\n\tpath = more", True),
        ('[includeIf "gitdir:docs/"]\npath = ~/more', True),
        ('[includeIf "gitdir:~/work/"]\npath = more', False),
        ('[includeIf "gitdir/i:/**/DOCS/"]\npath = more', True),
        ('[includeIf "onbranch:ma*"]\npath = more', True),
        ('[includeIf "hasconfig:remote.*.url:https://example.org/**"]\npath = more', True),
        ("[core]\n# excludesfile = ~/my rules", False),
    ],
)
def test_the_users_excludes_file_is_found_as_git_finds_it(repo, home, config, applies):
    git(write(repo, texts("a.txt", "b.txt")), "remote", "add", "origin", "https://example.org/a/b")
    write(home, {".gitconfig": config, "more": "[core]\nexcludesfile = ~/my \\\nrules", "my rules": "a.txt"})
    write(home, {".config/git/ignore": "b.txt"})
    assert walked(repo) == listed(repo) == {"b.txt" if applies else "a.txt"}


def test_letter_case_follows_the_repositorys_setting(repo):
    git(write(repo, texts("A.txt", "b.txt") | {".gitignore": "a.TXT"}), "config", "core.ignoreCase", "true")
    assert walked(repo) == listed(repo) == {"b.txt"}


def test_a_linked_work_tree_and_a_submodule_each_have_their_own_rules(repo, tmp_path):
    git(write(repo, texts("kept.txt")), "add", ".")
    git(repo, "commit", "-qm", "First")
    linked = tmp_path / "linked"
    git(repo, "worktree", "add", "-q", linked)
    git(linked, "-c", "protocol.file.allow=always", "submodule", "add", "-q", repo, "vendor/module")
    write(repo, {".git/info/exclude": "*.txt\nvendor/"})
    write(linked, texts("new.txt", "vendor/other.md", "vendor/module/new.txt", "vendor/module/secret.md"))
    module = linked / "vendor" / "module"
    write(module / git(module, "rev-parse", "--git-dir").strip(), {"info/exclude": "secret.md"})
    assert walked(module) == listed(module) == {"kept.txt", "new.txt"}
    assert walked(linked) == {"kept.txt", "vendor/module/kept.txt", "vendor/module/new.txt"}


def test_our_own_ignore_file_outranks_git(repo):
    git(write(repo, texts("tracked.md", "sub/a.md", "b.txt", "c.txt")), "add", "tracked.md")
    write(
        repo,
        {".gitignore": "*.txt", "sub/.gitignore": "!a.md", ".sourcebookignore": "*.md\n![[:lower:]].txt\nc*"},
    )
    assert walked(repo) == {"b.txt"}


def test_a_folder_added_by_name_keeps_the_rule_files_that_do_not_hide_it(repo):
    write(repo, texts("out/a.txt", "out/mine.txt") | {".gitignore": "*", ".git/info/exclude": "mine.txt"})
    assert walked(repo / "out") == {"a.txt"}


def test_a_hostile_repository_runs_nothing_and_holds_nothing_up(repo, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    config = f"[core]\nfsmonitor = touch {tmp_path}/ran\nexcludesFile = {tmp_path}/pipe"
    name = "a/" * 40 + "a" * 200 + ".txt"
    rules = "\n".join(["*a" * 50 + "b", "**/a/" * 20 + "b", "b.txt"])
    write(repo, texts(name, "b.txt") | {".git/config": config, ".gitignore": rules})
    assert walked(repo) == {name}
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    "damage", [{".git/index": "DIRC\0\0\0\2\0\0\0\7"}, {".git/config": "[include]\npath=config"}]
)
def test_what_git_cannot_tell_is_a_failure_and_not_a_deletion(repo, damage):
    write(repo, texts("a.txt") | {".gitignore": "a.txt"} | damage)
    (failure,) = walk(str(repo), None, (), "").failed
    assert next(iter(damage)) in failure.reason
