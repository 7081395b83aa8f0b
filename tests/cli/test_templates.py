"""Templates over a CSV file, whose values are all text and whose headings people typed."""

import csv
import io

import pytest

HEADINGS = "t,First Name,N,On,E\n"
ROW = ",Zork, 1234 ,2030-01-31T23:30+09:00,\n"


@pytest.mark.parametrize(
    ("template", "options", "expected"),
    [
        ("%first name %{FIRST NAME} %{n:,} %{n:06} %{N:.1f}", "", "Zork Zork 1,234 001234 1234.0"),
        ("{ON:%d %H}|{e:d}", "--syntax {name}", "31 23|"),
        ("%{on:%H}", "--timezone UTC", "14"),
    ],
)
def test_text_is_typed_for_formats_and_named_in_any_case(cli, write, template, options, expected):
    write("in.csv", f'{HEADINGS}"{template}"{ROW}')
    assert next(csv.DictReader(io.StringIO(cli(f"fill in.csv --column t {options}").out)))["t"] == expected


def test_text_that_is_no_number_names_its_column(cli, write):
    write("in.csv", f"{HEADINGS}%{{first name:.2f}}{ROW}")
    assert "needs 'First Name' to be a plain number" in cli("fill in.csv --column t", status=1).err
