"""Which files are code, and which say where imports start."""

from posixpath import splitext

from sourcebook.vault.code import go, java, javascript, python, rust

LANGUAGES = {
    f".{ending}": language
    for endings, language in (
        ("py pyi", python.PYTHON),
        ("js jsx mjs cjs", javascript.JAVASCRIPT),
        ("ts mts cts", javascript.TYPESCRIPT),
        ("tsx", javascript.TSX),
        ("go", go.GO),
        ("rs", rust.RUST),
        ("java", java.JAVA),
    )
    for ending in endings.split()
}
BUILD_FILES = {
    "go.mod": go.module_roots,
    "Cargo.toml": rust.crate_roots,
    "package.json": javascript.package_roots,
    "tsconfig.json": javascript.config_roots,
    "jsconfig.json": javascript.config_roots,
}


def ending_of(path: str) -> str:
    return splitext(path)[1].lower()


def language_of(path: str) -> str | None:
    language = LANGUAGES.get(ending_of(path))
    return language.name if language else None
