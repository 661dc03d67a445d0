"""Makes up the business files that the everyday questions ask about, and computes values over their rows.

Nothing here uses Sourcebook, so the right values are independent of the code that they test.
"""

import csv
import random
from collections import defaultdict
from datetime import date, timedelta
from types import SimpleNamespace

import openpyxl

FIRST_NAMES = "Ana Ben Chloe Dev Elena Farid Grace Hugo Ines Jonas Keiko Liam Mara Noor Omar Priya"
LAST_NAMES = "Silva Okafor Novak Patel Weber Haddad Larsen Moreau Tanaka Reyes Kowalski Byrne"


class Rows(list):
    """Rows with named fields. Each method takes a field's name or a function of a row."""

    def where(self, test=lambda row: True, **equal):
        return Rows(r for r in self if test(r) and all(getattr(r, k) == v for k, v in equal.items()))

    def values(self, field):
        found = (field(row) if callable(field) else getattr(row, field) for row in self)
        return [value for value in found if value is not None]

    def total(self, field):
        return sum(self.values(field))

    def mean(self, field):
        return self.total(field) / len(self.values(field))

    def by(self, field, measure):
        groups = defaultdict(Rows)
        for key, row in zip(self.values(field), self, strict=True):
            groups[key].append(row)
        return {key: measure(rows) for key, rows in groups.items()}

    def best(self, label, field, pick=max):
        """Return the labels of the rows that have the greatest or least value."""
        return self.where(**{field: pick(self.values(field))}).values(label)


def summed(field):
    return lambda rows: rows.total(field)


def averaged(field):
    return lambda rows: rows.mean(field)


def winners(scores, pick=max):
    return [key for key, score in scores.items() if score == pick(scores.values())]


def top(scores, count):
    return sorted(scores, key=scores.get, reverse=True)[:count]


class Maker(random.Random):
    def rows(self, count, make):
        return Rows(SimpleNamespace(**make(at)) for at in range(count))

    def one_of(self, choices):
        return self.choice(choices.split(", "))

    def day(self, year, days):
        return date(year, 1, 1) + timedelta(self.randrange(days))

    def money(self, low, high):
        return round(self.uniform(low, high), 2)

    def people(self, count):
        return self.sample([f"{a} {b}" for a in FIRST_NAMES.split() for b in LAST_NAMES.split()], count)


def lines(header, rows, **written):
    """Return a header and rows as lists of cells. `written` gives a format for some fields."""
    cells = ([written.get(k, lambda v: v)(v) for k, v in vars(row).items()] for row in rows)
    return [header.split(", "), *cells]


def write_csv(path, lines, delimiter=","):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=delimiter).writerows(lines)


def write_workbook(path, sheets):
    workbook = openpyxl.Workbook()
    workbook.remove(workbook.active)
    for name, lines in sheets.items():
        sheet = workbook.create_sheet(name)
        for line in lines:
            sheet.append(line)
    workbook.save(path)
