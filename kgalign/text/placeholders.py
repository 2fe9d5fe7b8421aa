"""Values that show by their very form that they stand for no value, and so prove nothing about a link."""

import re

from kgalign.text import missing

UNKNOWN = (
    *("unknown", "not known", "not available", "not applicable", "not specified", "not provided", "not given"),
    *("not stated", "not set", "unspecified", "undefined", "unavailable", "missing", "no data", "no name", "none"),
    *("to be determined", "to be announced", "to be confirmed", "n/a", "n.a", "n. a", "n a", "n/k", "n/d", "<na>"),
    *("unbekannt", "keine angabe", "keine angaben", "k.a", "k. a", "nicht bekannt", "nicht verfügbar", "#nv"),
    *("inconnu", "inconnue", "non renseigné", "non renseignée", "non disponible", "non communiqué"),
    *("desconocido", "desconocida", "sin datos", "no disponible", "no consta", "sin especificar"),
    *("desconhecido", "desconhecida", "não informado", "não disponível", "sconosciuto", "sconosciuta"),
    *("non disponibile", "onbekend", "n.v.t", "okänd", "okänt", "ukendt", "ukjent", "tuntematon", "ismeretlen"),
    *("nieznany", "nieznana", "brak danych", "neznámý", "neuvedeno", "necunoscut", "bilinmiyor", "άγνωστο", "άγνωστος"),
    *("неизвестно", "неизвестен", "нет данных", "не указано", "не указан", "н/д", "невідомо"),
    *("不明", "不詳", "未定", "なし", "該当なし", "未知", "不详", "暂无", "미상", "알 수 없음", "없음"),
    *("غير معروف", "غير متوفر", "نامشخص", "לא ידוע", "अज्ञात", "ไม่ทราบ", "không rõ", "tidak diketahui"),
)
"""These mean no value in any column and in any case."""

ALSO_CODES = frozenset(("na", "xx", "nan", "nat", "nil", "null", "tba", "tbc", "tbd", "unk", "xxx"))
"""These are real values among codes of their own length: NA is Namibia."""

ALSO_NAMES = ("Na", "Nan", "Nat", "Nil", "Null", "NAN", "NAT", "nat")
"""Written in just this way, these are real values among names."""

PLACEHOLDER_DATES = ("00010101", "17530101", "18991230", "18991231", "19000101", "29991231", "99990101", "99991231")
"""Databases and spreadsheets have these as their first or last day."""

MAX_CHARACTERS = 50
BRACKETS_AND_MARKS = " ()[]<>.-_*?!"

_ALWAYS = {text.casefold().strip(BRACKETS_AND_MARKS) for text in (*UNKNOWN, *missing.SPREADSHEET_ERRORS, "\\N")} - {
    "na"
}
_CROSSES = re.compile(r"x{3,}|x+(?:[ ()./-]+x+){2,}")
_ZEROS = re.compile(r"\+?0{4,}|\(?0+(?:[ ()/.-]+0+){2,}(?:[ T]00:00(?::00)?)?|0{2,}[ -]0{2,}")
_FILLER_DIGITS = re.compile(r"-?9{5,}|-9{3,}|(\d)\1{6,}|0?1234567890?|9876543210|" + "|".join(PLACEHOLDER_DATES))


def is_placeholder(cell: str, code_length: int = 0, could_be_name: bool = False) -> bool:
    """Return whether a cell says that there is no value. Its column may hold names, or codes of `code_length`."""
    if len(cell) > MAX_CHARACTERS:
        return False
    folded = cell.casefold().strip(BRACKETS_AND_MARKS)
    if folded in ALSO_CODES:
        is_code = len(cell) == code_length and (cell.isupper() or code_length == 2)
        return not is_code and not (could_be_name and cell in ALSO_NAMES)
    if not folded or folded in _ALWAYS or _CROSSES.fullmatch(folded) or _ZEROS.fullmatch(cell):
        return True
    words = cell.replace(",", " ").split()
    is_one_word_repeated = len(words) > 1 and words[0].casefold() == words[1].casefold() == words[-1].casefold()
    return is_one_word_repeated and is_placeholder(words[0], could_be_name=could_be_name)


def is_filler(digits: str) -> bool:
    """Return whether a number, a date or a telephone number, spelled as a Literal, was typed only to fill a field."""
    return bool(_FILLER_DIGITS.fullmatch(digits))
