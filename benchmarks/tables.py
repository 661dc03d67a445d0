"""Times SQL and a computed answer over one large CSV file, first and then with the table in memory.

python benchmarks/tables.py WORK [ROWS]

WORK keeps the file and the store between runs.
"""

import random
import sys
import time
from collections.abc import Callable
from datetime import date, timedelta
from pathlib import Path

from sourcebook import Sourcebook

REGIONS = ("North", "South", "East", "West")
QUERY = "SELECT Region, SUM(Revenue) FROM orders GROUP BY 1"
QUESTIONS = ("What is the total revenue in the North in 2024?", "Which customer has the highest revenue?")


def write_orders(file: Path, rows: int) -> None:
    draw = random.Random(13)
    lines = (
        f"SO-{at},{date(2023, 1, 1) + timedelta(draw.randrange(900))},Customer {draw.randrange(5000)},"
        f'{draw.choice(REGIONS)},{draw.randint(1, 30)},"${draw.uniform(5, 9000):,.2f}"'
        for at in range(rows)
    )
    file.write_text("\n".join(["Order ID,Date,Customer,Region,Units,Revenue", *lines]), "utf-8")


def report(name: str, call: Callable[[str], object], text: str) -> None:
    for run in ("first", "again"):
        started = time.perf_counter()
        call(text)
        print(f"{name}, {run}: {time.perf_counter() - started:.2f} s  {text}")


def main(work: Path, rows: int) -> None:
    work.mkdir(exist_ok=True)
    if not (file := work / "orders.csv").exists():
        write_orders(file, rows)
    with Sourcebook(work / "store") as book:
        book.add(file, embed=False)
        report("sql", book.sql, QUERY)
        for question in QUESTIONS:
            report("ask", book.ask, question)
            assert book.ask(question).value is not None


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 200_000)
