"""Makes a computed answer again from the query that its text shows, so that the gate can compare the two."""

import re
from contextlib import suppress

from sourcebook.answers.tables.catalog import TableCatalog
from sourcebook.answers.tables.presentation import UsedRows, present
from sourcebook.answers.tables.questions.computing import compute
from sourcebook.answers.tables.questions.judge import Judge
from sourcebook.answers.tables.questions.mentions import UnclearError
from sourcebook.answers.tables.sql import words_of
from sourcebook.errors import ChangedFileError, InvalidArgumentError
from sourcebook.records import Answer
from sourcebook.search.engine import Engine
from sourcebook.search.request import Within

_QUERY = re.compile(r"(?s)```sql\s+(?:-- (?P<question>[^\n]+)\n)?(?P<sql>.+?)\s*```")
_TABLE = re.compile(r" FROM (\w+)")


def recompute(engine: Engine, block: str) -> Answer | None:
    """Return the answer that a block of SQL gives today, or None if it gives none."""
    if not (query := _QUERY.fullmatch(block.strip())):
        return None
    try:
        catalog = TableCatalog(engine, Within(), words_of(query["sql"]))
    except InvalidArgumentError:
        return None
    if not (question := query["question"]):
        from sourcebook.answers.tables.model_queries import answer_of_query

        with suppress(InvalidArgumentError, ChangedFileError):
            return answer_of_query(catalog, query["sql"])
        return None
    for name in catalog.tables.keys() & _TABLE.findall(query["sql"]):
        with suppress(UnclearError):
            table = catalog.tables[name]
            result = compute(question, table.data, name, Judge(engine.models)).result
            return present(engine.corpus, result, [UsedRows(table, result.used_rows)], question)
    return None
