"""A sheet's cell is read as the sheet shows it, and goes back as it was."""

import json
import re
import zipfile
from datetime import datetime

import openpyxl
import pyarrow.parquet as pq
import pytest
from openpyxl.comments import Comment

from textmill.files.xlsx.number_formats import EPOCH, shown


def parts(name):
    with zipfile.ZipFile(name) as archive:
        return {each: archive.read(each) for each in archive.namelist()}


def edit_part(name, part, old, new):
    content = parts(name)
    assert old in content[part]
    with zipfile.ZipFile(name, "w") as archive:
        for each, data in content.items():
            archive.writestr(each, data.replace(old, new) if each == part else data)


def cells(name):
    sheet = openpyxl.load_workbook(name).worksheets[0]
    return [[(cell.value, cell.data_type, cell.number_format, cell.font.b) for cell in row] for row in sheet]


@pytest.fixture
def book():
    book = openpyxl.Workbook()
    sheet = book.active
    sheet.append(["text", "zip", "share", "sum", 2024, "at"])
    sheet.append(["Zork &lt;\r\n", 2134, 0.15, 0.75, "#N/A", datetime(2024, 1, 2)])
    sheet.append([42, 10001, 1, 1, True, datetime(2024, 1, 2, 3, 4, 5)])
    for row in (2, 3):
        sheet[f"B{row}"].number_format, sheet[f"C{row}"].number_format = "00000", "0%"
    sheet["A2"].font = openpyxl.styles.Font(bold=True)
    sheet.column_dimensions["B"].hidden = sheet.row_dimensions[3].hidden = True
    return book


def save(book):
    book.save("a.xlsx")
    edit_part("a.xlsx", "xl/worksheets/sheet1.xml", b"0.75", b"0.30000000000000004")


@pytest.mark.parametrize(
    ("line", "text"),
    [("unescape", "Zork <"), ("mask --keywords keys.txt", "**** &lt;")],
    ids=["unescape", "mask"],
)
def test_only_the_changed_cell_differs(cli, write, book, line, text):
    save(book)
    write("keys.txt", "Zork")
    cli(f"{line} a.xlsx -o b.xlsx --column text")
    expected = cells("a.xlsx")
    expected[1][0] = (text + expected[1][0][0].removeprefix("Zork &lt;"), *expected[1][0][1:])
    assert cells("b.xlsx") == expected
    sheet = openpyxl.load_workbook("b.xlsx").active
    assert sheet.column_dimensions["B"].hidden
    assert sheet.row_dimensions[3].hidden


def test_cells_become_text_as_they_are_shown(cli, book):
    book.active["A2"] = "a"
    save(book)
    assert cli("unescape a.xlsx --output-format csv").out.splitlines() == [
        "text,zip,share,sum,2024,at",
        "a,02134,15%,0.3,#N/A,2024-01-02 0:00:00",
        "42,10001,100%,1,TRUE,2024-01-02 3:04:05",
    ]
    cli("fill a.xlsx -o b.xlsx --template '%zip: %share' --into line")
    assert [row[-1][0] for row in cells("b.xlsx")] == ["line", "02134: 15%", "10001: 100%"]
    cli("unescape a.xlsx -o a.parquet")
    got = pq.read_table("a.parquet").to_pydict()
    assert got["at"] == [datetime(2024, 1, 2), datetime(2024, 1, 2, 3, 4, 5)]
    assert (got["zip"], got["sum"]) == (["02134", "10001"], [0.30000000000000004, 1])


def test_a_number_is_searched_as_its_text(cli, write, book):
    save(book)
    write("keys.txt", "42\n02134\n")
    cli("mask a.xlsx -o b.xlsx --keywords keys.txt --column text --column zip")
    got = cells("b.xlsx")
    assert (got[2][0][0], got[1][1][0], got[2][1][0]) == ("**", "*****", 10001)


def test_nothing_unsearched_travels_with_a_masked_workbook(cli, write, book):
    sheet = book.active
    sheet.insert_rows(1, 2)
    sheet["A1"] = "About Zork"
    sheet["A4"].comment = Comment("Zork again", "Zork")
    sheet["A4"].hyperlink = "https://example.org/Zork"
    sheet["D5"] = '=LEN("Zork")'
    sheet.oddHeader.center.text = book.properties.title = "Zork"
    sheet.auto_filter.ref = "A3:F5"
    sheet.auto_filter.add_filter_column(0, ["Zork"])
    book.create_sheet("Other")["A1"] = "Zork"
    save(book)
    edit_part("a.xlsx", "xl/worksheets/sheet1.xml", b"</f><v />", b"</f><v>4</v>")
    write("keys.txt", "Zork")
    assert "other sheets" in cli("mask a.xlsx -o b.xlsx --keywords keys.txt --column text").err
    assert [name for name, data in parts("b.xlsx").items() if b"Zork" in data] == []
    assert cells("b.xlsx")[4][3][0] == 4

    cli("unescape a.xlsx -o c.xlsx --column text")
    before, after = parts("a.xlsx"), parts("c.xlsx")
    assert {name for name in before if before[name] != after[name]} <= {
        "xl/workbook.xml",
        "xl/worksheets/sheet1.xml",
    }
    kept = openpyxl.load_workbook("c.xlsx").active
    assert (kept["A1"].value, kept["A4"].comment.text, kept["D5"].value) == (
        "About Zork",
        "Zork again",
        '=LEN("Zork")',
    )


@pytest.mark.parametrize(("title", "expected"), [("Zork's", "Sheet1"), ("Staff", "Staff")])
def test_names_and_number_formats_are_searched_too(cli, write, book, title, expected):
    sheet = book.active
    sheet.title, sheet["A2"].style = title, openpyxl.styles.NamedStyle("Zork")
    sheet["C2"].number_format, sheet["C3"].number_format = '"Zork" 0', '0 "USD"'
    save(book)
    write("keys.txt", "Zork")
    cli("mask a.xlsx -o b.xlsx --keywords keys.txt --column text")
    assert [name for name, data in parts("b.xlsx").items() if b"Zork" in data] == []
    assert openpyxl.load_workbook("b.xlsx").sheetnames == [expected]
    assert cells("b.xlsx")[2][2][2] == '0 "USD"'


@pytest.mark.parametrize("step", ["unescape", "mask --keywords keys.txt"])
@pytest.mark.parametrize(
    "respell",
    [
        lambda xml: re.sub(rb"<(/?)(\w+[ />])", rb"<\1x:\2", xml).replace(b"xmlns=", b"xmlns:x="),
        lambda xml: re.sub(rb"<(c|v|is|row)\b", rb"\r\n  <\1", xml).replace(b'"', b"'"),
        lambda xml: re.sub(rb' r="\w+"', b"", xml).replace(b"<v>", b"<!-- <v>Zork</v> --><v>"),
        lambda xml: re.sub(rb'( r="\w+")([^>]*)', rb"\2\1", xml).decode().encode("utf-16"),
    ],
    ids=["prefixes", "indented", "no places", "utf-16"],
)
def test_any_spelling_of_the_xml_gives_the_same(cli, write, book, step, respell):
    save(book)
    write("keys.txt", "Zork")
    cli(f"{step} a.xlsx -o expected.xlsx")
    xml = parts("a.xlsx")["xl/worksheets/sheet1.xml"]
    edit_part("a.xlsx", "xl/worksheets/sheet1.xml", xml, respell(xml))
    cli(f"{step} a.xlsx -o b.xlsx")
    assert cells("b.xlsx") == cells("expected.xlsx")


def test_json_gets_numbers_and_dates(cli, book):
    save(book)
    assert json.loads(cli("unescape a.xlsx --output-format jsonl").out.splitlines()[1]) == {
        "text": 42,
        "zip": 10001,
        "share": 1,
        "sum": 1,
        "2024": True,
        "at": "2024-01-02T03:04:05",
    }


def test_a_formula_with_no_saved_value_is_not_an_empty_cell(cli, book):
    book.active["D3"] = "=1+1"
    save(book)
    for line in ("unescape a.xlsx -o b.csv", "mask a.xlsx -o b.xlsx --find urls"):
        assert "formula with no saved value in D3" in cli(line, 1).err
    cli("unescape a.xlsx -o b.xlsx")
    assert cells("b.xlsx")[2][3][0] == "=1+1"


def test_a_stray_cell_costs_nothing(cli):
    book = openpyxl.Workbook()
    book.active.append(["text"])
    book.active.append(["&lt;"])
    book.active["Z1048576"] = "x"
    book.create_sheet("Other")["XFD1048576"] = "y"
    book.save("a.xlsx")
    assert cli("unescape a.xlsx --output-format csv").out == "text,\n<,\n,x\n"


@pytest.mark.parametrize(
    ("number", "code", "text"),
    [
        (1234.5, "#,##0.00", "1,234.50"),
        (-1234.5, '"$"#,##0_);[Red]\\("$"#,##0\\)', "($1,235)"),
        (0, '#,##0;-#,##0;"-"', "-"),
        (-0.001, "0.00", "0.00"),
        (1.005, "0.00", "1.01"),
        (0.5, "#.0#", ".5"),
        (12.5, "0.00\\ [$€-407]", "12.50 €"),
        (1234567, '0.0,,"M"', "1.2M"),
        (12345.6, "0.00E+00", "1.23E+04"),
        (12345678, "000-00-0000", "012-34-5678"),
        (2125550123, "[<=9999999]###\\-####;\\(###\\)\\ ###\\-####", "(212) 555-0123"),
        (5550123, "[<=9999999]###\\-####;\\(###\\)\\ ###\\-####", "555-0123"),
        (7, ";;;", "7"),
        (7, "@", "7"),
        (45293.5, "dd/mm/yyyy h:mm AM/PM", "02/01/2024 12:00 PM"),
        (45293, "dddd, mmm d, yy", "Tuesday, Jan 2, 24"),
        (1.5, "[h]:mm:ss", "36:00:00"),
        (-1, "yyyy-mm-dd", "-1"),
    ],
)
def test_number_formats(number, code, text):
    assert shown(float(number), code, EPOCH)[1] == text
