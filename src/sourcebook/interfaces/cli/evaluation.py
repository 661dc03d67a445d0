"""`sourcebook eval`."""

from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from sourcebook.interfaces.cli import options, output
from sourcebook.interfaces.cli.progress import Bars


def evaluate(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A labelled set; see docs/evaluation.md.")],
    mode: Annotated[
        list[str] | None,
        typer.Option(
            help="lexical, semantic, hybrid or reranked. May be repeated. Default: the first three."
        ),
    ] = None,
    answers: Annotated[bool, typer.Option("--answers", help="Score `ask` instead of search.")] = False,
    docs: Annotated[
        Path | None, typer.Option(metavar="DIR", help="With --answers: ask these files, not corpus.jsonl.")
    ] = None,
    limit: Annotated[int | None, typer.Option(min=1, help="Use only so many queries, evenly spread.")] = None,
    store: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Keep the set's vectors here for the next run.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Measure search, answers or the gate on labelled data."""
    from sourcebook.interfaces.evaluation.runs import evaluate

    with closing(Bars()) as bars:
        report = evaluate(
            folder, modes=mode, answers=answers, docs=docs, limit=limit, store=store, progress=bars
        )
    if as_json:
        output.print_json(report)
        return
    names = list(next(iter(report.scores.values())))
    table = [
        [f"{report.kind} ({report.items:,})", *names],
        *([row, *(_shown(name, scores[name]) for name in names)] for row, scores in report.scores.items()),
    ]
    # Only the measures of search are few and short enough to stand side by side.
    header, *rows = table if report.kind == "search" else map(list, zip(*table, strict=True))
    output.print_table(header, rows)


def _shown(name: str, value: float | None) -> str:
    if value is None or isinstance(value, int):
        return "-" if value is None else str(value)
    return f"{value:.1f}" if name.endswith(("_ms", "_chars")) else f"{value:.3f}"
