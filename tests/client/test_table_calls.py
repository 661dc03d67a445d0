import pytest

from sourcebook.errors import QueryError

pytestmark = pytest.mark.anyio


async def test_tables_are_listed_queried_and_asked(kb):
    await kb.put("parts", "| Part | Price |\n|---|---|\n| Valve | $4.50 |\n| Pump | $20 |")
    [table] = await kb.tables()
    assert (table.name, table.columns[1].examples) == ("parts", [4.5, 20])
    result = await kb.sql("SELECT Part, Price FROM parts ORDER BY 2")
    assert (result.rows, result.tables[0].revision) == ([["Valve", 4.5], ["Pump", 20]], table.revision)
    assert (await kb.ask("What is the total price of all parts?")).value == 24.5
    with pytest.raises(QueryError, match="no such table"):
        await kb.sql("SELECT * FROM absent")
