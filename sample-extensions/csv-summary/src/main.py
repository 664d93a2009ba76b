"""Summarises a CSV file's columns, so that the model need not read its rows."""

import csv
import statistics
from collections import Counter
from typing import Annotated

import pinfold


@pinfold.tool
def csv_summary(
    path: Annotated[str, "The file, whose first row names the columns"],
    delimiter: Annotated[str, "What separates the fields, if not a comma"] = ",",
) -> str:
    """Summarise each column of a CSV file: the range of its numbers, or its commonest values"""
    with open(path, newline="", encoding="utf-8-sig") as file:
        rows = [[cell.strip() for cell in row] for row in csv.reader(file, delimiter=delimiter)]
    rows = [row for row in rows if any(row)]
    if not rows:
        raise ValueError(f"{path} is empty")
    header, *records = rows
    lines = [f"{len(records)} rows"]
    for index, name in enumerate(header):
        values = [record[index] for record in records if index < len(record) and record[index]]
        lines.append(f"{name}: {len(values)} values, {describe(values)}")
    return "\n".join(lines)


def describe(values: list[str]) -> str:
    try:
        numbers = [float(value) for value in values]
        mean = statistics.fmean(numbers)
        return f"from {min(numbers):.10g} to {max(numbers):.10g}, mean {mean:.10g}"
    except ValueError:
        counts = Counter(values)
        commonest = "".join(f", {value} ({count})" for value, count in counts.most_common(3))
        return f"{len(counts)} distinct{commonest}"
