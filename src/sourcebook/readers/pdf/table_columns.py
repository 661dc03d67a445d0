"""Finds the horizontal extent of each column of a table."""

from dataclasses import dataclass

from sourcebook.readers.positioned_text import PageLine, TextRun


@dataclass(slots=True)
class Column:
    left: float
    right: float

    def distance(self, run: TextRun) -> float:
        """Return the gap between the column and a run, which is negative if they overlap."""
        return max(self.left, run.left) - min(self.right, run.right)

    def widen(self, left: float, right: float) -> None:
        self.left, self.right = min(self.left, left), max(self.right, right)


def find_columns(body: list[PageLine], names: list[PageLine]) -> list[Column]:
    """Find the columns, starting with the fullest rows so that a spanning cell cannot merge two."""
    columns: list[Column] = []
    for line in sorted(body, key=lambda line: -len(line.runs)):
        for run in line.runs:
            under = [column for column in columns if column.distance(run) < 0]
            if not under:
                columns.append(Column(run.left, run.right))
            elif len(under) == 1:
                under[0].widen(run.left, run.right)
    label_edge = min(column.right for column in columns)
    named = [run for line in names[-1:] for run in line.runs if run.left > label_edge]
    if len(named) >= len(columns):  # There are more names than columns of values, so some columns are empty.
        columns += [Column(r.left, r.right) for r in named if all(one.distance(r) > 0 for one in columns)]
    columns.sort(key=lambda column: column.left)
    # Neighbours that no line fills together are one column, aligned in two ways.
    filled = [{column_of(run, columns) for run in line.runs} for line in body + names]
    shared = [{at for at, used in enumerate(filled) if index in used} for index in range(len(columns))]
    merged, used_by = columns[:1], shared[0]
    for column, rows in zip(columns[1:], shared[1:], strict=True):
        if rows & used_by or column.left - merged[-1].right > 3 * body[0].size:
            merged.append(column)
            used_by = rows
        else:
            merged[-1].widen(column.left, column.right)
            used_by = used_by | rows
    return merged


def column_of(run: TextRun, columns: list[Column]) -> int:
    """Return the first column that a run overlaps (for a figure, overlaps most), else the nearest."""
    distances = [column.distance(run) for column in columns]
    under = [at for at, distance in enumerate(distances) if distance < 0]
    return under[0] if len(under) == 1 or (under and not run.is_amount) else distances.index(min(distances))
