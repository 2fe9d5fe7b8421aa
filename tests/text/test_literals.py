import datetime
import random
from decimal import Decimal

import numpy as np
import pandas as pd
import phonenumbers
import pytest
from babel.dates import format_date
from babel.numbers import format_decimal
from hypothesis import given, settings
from hypothesis import strategies as st

from kgalign.text.literals import read_column, read_values

SEEDED = settings(derandomize=True, max_examples=60, deadline=None, database=None)


def texts(*cells):
    return [literal.text.replace(" ", "") for literal in read_column(list(cells))[0]]


def read_graphs(*columns):
    """Read each column as the one field of a graph, and return the texts and the format of each."""
    cells = [(field, str(cell)) for field, own in enumerate(columns) for cell in own]
    rows = [(entity, *cell) for entity, cell in enumerate(cells)]
    graphs = {field: field for field in range(len(columns))}
    table, formats = read_values(pd.DataFrame(rows, columns=["entity", "field", "value"]), graphs=graphs)
    return [table["text"][table["field"] == field].tolist() for field in graphs], formats


def random_days(count, seed=0, first=datetime.date(2010, 1, 1), span=4000):
    generator = random.Random(seed)
    return [first + datetime.timedelta(generator.randrange(span)) for _ in range(count)]


@pytest.mark.parametrize(
    ("kind", "column"),
    [
        ("date", ["1973", "1889", "2004"]),
        ("date", ["1995.", "(1996),", "1997"]),
        ("text", ["5 points", "12 points"]),
        ("date", ["19730225", "20011231"]),
        ("date", ["25/02/73", "01/12/05", "n/a"]),
        ("number", ["12", "(2.25)", "$1,200.50", "7%"]),
        ("number", ["45000", "52500", "61000"]),
        ("measure", ["2.5 mg", "1 g", "40"]),
        ("phone", ["310/246-1501", "+44 20 7946 0958", "2124845113"]),
        ("phone", ["+442079460958", "+13102461501"]),
        ("code", ["01067", "80331"]),
        ("code", ["SW1A 1AA", "M1 1AE"]),
        ("code", ["ann@example.org", "www.example.org/a", "DSC-W55"]),
        ("code", ["12A", "12B", "14C", "3D"]),
        ("code", ["123-45-6789", "223-45-6781"]),
        ("code", ["1.2.10", "3.14.0", "10.0.1"]),
        ("text", ["12 Main Street", "4 Rue Haute", "7 Broadway"]),
        ("text", ["Ada Lovelace", "Paris", "1984"]),
    ],
)
def test_a_column_has_the_kind_of_most_of_its_values(kind, column):
    assert read_column(column)[1].kind == kind


@pytest.mark.parametrize(
    "spellings",
    [
        ["1973-02-25", "25/02/73", "2/25/73", "73/02/25", "25-Feb-73", "19730225", "25021973", "19730225T101500Z"],
        ["1973-02-25", "Sun, 25 Feb 1973 10:15:00 GMT", "2/25/1973 3:04 PM", "Sun Feb 25 10:15:00 UTC 1973"],
        ["1973-02-25", "٢٥/٠٢/١٩٧٣", "１９７３年２月２５日", "昭和48年2月25日", "一九七三年二月二十五日"],
        ["1973-02-25", "1973년 2월 25일", "25 февраля 1973 г.", "1973. 02. 25.", "1973年2月25日 10時15分"],
        ["1973-02-25", "1973-02-25 10:00:00 Europe/London", "25FEB1973:10:00:00", "1973-02-25T23:00:00.1+0100"],
        ["1973", "1973.0", "(1973).", "1973年", "1973-00-00"],
        ["14:30", "2:30 PM", "14:30:00"],
        ["-2.25", "−2.25", "(2.25)", "2.25-", "-2,25", "-$2.25", "($2.25)", "$(2.25)", "-2,25 €", "-٢٫٢٥"],
        ["1234567.5", "1,234,567.50", "1.234.567,5", "1 234 567,5", "1'234'567.5", "12,34,567.5", "١٬٢٣٤٬٥٦٧٫٥"],
        ["12", "12 %", "USD 12", "12,- €", "12 zł", "१२", "+12", "1.2e1"],
        ["0.125", "0,125", ".125"],
        ["01067", "1067", "1067.0"],
        ["2.5 mg", "2,5mg", "0.0025 g", "2500 mcg", "2500 µg", "2.5 MG", "2.5 milligrams", "2,5 мг"],
        ["1 kg", "1000 g", "1,000g", "1 Kg.", "1公斤"],
        ["1.5 in", '1 1/2"', "1½ inches", "38.1 mm", "1.5-inch"],
        ["64 GB", "64gb", "64 Go"],
        ["100 °C", "212°F", "100℃"],
        ["50 m²", "50 sqm", "50 square meters"],
        ["5 mg/ml", "5 g/L"],
        ["+44 20 7946 0958", "020 7946 0958", "(020) 7946-0958", "+44 (0)20 7946 0958", "0044 20 7946 0958"],
        ["310/246-1501", "+1 310-246-1501", "1-310-246-1501", "310.246.1501", "3102461501", "tel:+1.310.246.1501"],
        ["+7 495 123-45-67", "8 (495) 123-45-67", "8495 123 45 67"],
        ["+36 30 234 5678", "06 30 234 5678"],
        ["+33 6 12 34 56 78", "06 12 34 56 78", "06.12.34.56.78"],
        ["584-555-9590", "(584) 555 9590", "+1 584 555 9590", "1 (584) 555-9590"],
        ["310-246-1501 x12", "+1 310 246 1501 ext. 12", "(310) 246-1501, extension 12"],
        ["0-306-40615-2", "0306406152"],
        ["https://www.example.org/a/", "example.org/a", "HTTP://Example.org/a", "www.example.org/a"],
        ["Ann.Lee@Example.org", "mailto:ann.lee@example.org"],
        ["AB-", "ab −"],
    ],
)
def test_spellings_of_one_value_have_one_text(spellings):
    found = {spelling: texts(spelling)[0] for spelling in spellings}
    assert found == dict.fromkeys(spellings, found[spellings[0]] or "not missing")


@pytest.mark.parametrize(
    "column",
    [
        ["2.5 mg", "25 mg", "2.5 g", "2.5 ml", "2.5", "2.5 mW", "2.5 MW"],
        ["A+", "A-", "A", "AB+", "C", "C++", "C#"],
        ["-5", "5", "0", "99", "1111", "0.5"],
        ["-5 dB", "5 dB", "Aspirin 2.5 mg", "Aspirin 25 mg", "Galaxy S9", "Galaxy S9+"],
        ["$5", "€5", "£5"],
        ["310-246-1501 x12", "310-246-1501 x13", "310-246-1501"],
        ["NA", "ZA", "BW"],
        ["Null", "Nan", "Na", "Smith", "Duran Duran"],
    ],
)
def test_different_values_keep_different_texts(column):
    assert len(set(texts(*column)) - {""}) == len(column)


@pytest.mark.parametrize(
    ("placeholders", "others"),
    [
        (["NA", "NaN", "null", "-", "?", "#N/A", "\\N", "999999999", "-999", "00000"], ["12", "7.5"]),
        (["NA", "nan", "Unknown Unknown", "tbd", "xxx", "(unknown)", "N.A.", "Inconnu", "不明"], ["Ada Lovelace"]),
        (["000-000-0000", "(999) 999-9999", "XXX-XXX-XXXX", "+1 000 000 0000", "123-456-7890"], ["310-246-1501"]),
        (["1900-01-01", "0001-01-01T00:00:00", "9999-12-31", "0000-00-00", "01/01/1900"], ["1973-02-25"]),
        (["19000101", "99991231", "00000000", "0"], [f"197302{day}" for day in range(10, 20)]),
        (["N/A", "--"], ["ZA", "BW"]),
    ],
)
def test_placeholders_are_missing(placeholders, others):
    found = texts(*placeholders, *others)
    assert [cell for cell, text in zip(placeholders + others, found, strict=True) if text] == others


def test_a_measure_among_words_equals_one_among_measures():
    assert texts("small", "large", "500 ml")[2] == texts("1 l", "0.5 l")[1]


@pytest.mark.parametrize("pattern", ["{}/1/2020", "1/{}/2020"])
def test_the_part_of_a_date_that_is_always_1_is_its_day(pattern):
    assert texts(*map(pattern.format, range(1, 10))) == [f"20200{month}01" for month in range(1, 10)]


def test_a_measure_has_its_number_in_the_base_unit():
    assert [literal.number for literal in read_column(["250 g", "2 t"])[0]] == [0.25, 2000]


@SEEDED
@given(
    st.dates(datetime.date(1940, 1, 1), datetime.date(2030, 1, 1)),
    st.sampled_from(["en_US", "en_GB", "de", "fr", "es", "it", "pt", "nl", "pl", "ru", "tr", "cs", "ja", "zh", "ko"]),
    st.sampled_from(["short", "medium", "long"]),
)
def test_dates_are_read_as_each_locale_writes_them(date, locale, width):
    column = [format_date(own, width, locale) for own in (date, datetime.date(1973, 2, 25))]
    assert texts(*column) == [f"{date:%Y%m%d}", "19730225"]


@SEEDED
@given(st.decimals(-(10**6), 10**6, places=3), st.sampled_from(["en", "de", "fr", "de_CH", "sv", "hi", "ar_EG", "fa"]))
def test_numbers_are_read_as_each_locale_writes_them(number, locale):
    column = [format_decimal(own, locale=locale, numbering_system="default") for own in (number, Decimal("1234.5"))]
    literal = read_column(column)[0][0]
    is_filler = not literal.text and set(str(abs(number.normalize()))) == {"9"}
    assert literal.number == float(number) or is_filler


@pytest.mark.parametrize("region", ["US", "GB", "DE", "FR", "IT", "ES", "NL", "RU", "HU", "CN", "JP", "IN", "BR", "AU"])
def test_a_phone_is_the_same_from_at_home_and_from_abroad(region):
    number = phonenumbers.example_number_for_type(region, phonenumbers.PhoneNumberType.MOBILE)
    styles = phonenumbers.PhoneNumberFormat
    spellings = [phonenumbers.format_number(number, style) for style in (styles.NATIONAL, styles.E164, styles.RFC3966)]
    assert {texts(spelling)[0] for spelling in spellings} == {str(number.national_number)}


@SEEDED
@given(st.lists(st.text("0123456789 .,-+/:()eE%$mgT年月十٣²½'\"", max_size=14) | st.text(max_size=8), max_size=6))
def test_any_cells_are_read_alike_in_any_order_and_in_their_saved_format(cells):
    literals, found = read_column(cells)
    assert read_column(cells[::-1])[1] == found
    assert [literal.text for literal in read_column(cells, found)[0]] == [literal.text for literal in literals]


@pytest.mark.parametrize("count", [12, 200, 20_000])
@pytest.mark.parametrize(
    ("origin", "units_per_day"), [((1899, 12, 30), 1), ((1904, 1, 1), 1), ((1970, 1, 1), 86400), ((1970, 1, 1), 864e5)]
)
def test_numbers_are_dates_if_another_graph_has_those_days(count, origin, units_per_day):
    days = random_days(count)
    counts = [int((day - datetime.date(*origin)).days * units_per_day) for day in days]
    (expected, found), formats = read_graphs(days, counts)
    assert found == expected
    assert formats[1].kind == "date"


@pytest.mark.parametrize("count", [12, 200, 5000])
@pytest.mark.parametrize("numbers", [range(40_000, 40_300), range(20_000, 90_000), range(10**9, 2 * 10**9)])
def test_numbers_that_coincide_with_days_by_accident_stay_numbers(count, numbers):
    _, formats = read_graphs(random_days(count), random.Random(1).choices(numbers, k=count))
    assert formats[1].date_encoding == ""


def test_another_graph_shows_the_century_of_two_digit_years():
    days = random_days(50, first=datetime.date(1905, 1, 1), span=25_000)
    short = [f"{day:%d/%m/%y}" for day in days]
    (expected, found), _ = read_graphs(days, short)
    assert found == expected
    assert all(literal.is_century_guessed for literal in read_column(short)[0])


def test_another_graph_shows_that_bare_numbers_are_phones_or_measures():
    endings = (958, 113, 407, 771)
    (expected, found), _ = read_graphs([f"020 7946 0{n}" for n in endings], [f"442079460{n}" for n in endings])
    assert found == expected
    (expected, found), _ = read_graphs([f"{n} mg" for n in endings], endings)
    assert found == expected
    (_, found, numbers), _ = read_graphs([f"{n} mg" for n in endings], endings, endings)
    assert found == numbers


def test_a_table_with_no_values_has_the_columns_of_a_literal():
    table, formats = read_values(pd.DataFrame({"entity": [], "field": [], "value": []}))
    assert table.empty
    assert not formats
    assert table["number"].dtype == table["day"].dtype == np.float64
