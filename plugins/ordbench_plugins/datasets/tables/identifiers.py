"""Finds columns that name or number the rows, or the subjects that the rows are about.

In a sorted file a row's number gives the target away. So does a subject's other row.
"""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ordbench_plugins.datasets.tables.spelling import USUAL_GAPS, is_word
from ordbench_plugins.datasets.tables.table import Cells, as_floats, is_text, sample_of

# In fewer rows, distinct or consecutive values can be chance.
LEAST_ROWS = 10

_INDEX_NAME = re.compile(
    r"unnamed: \d+(\.\d+)?|index|idx|level_0"
    r"|row[ _.]?(names?|no|num|number)?|(s\.? ?)?no\.?|nr\.?|#",
    re.IGNORECASE,
)
# The rest match `_words(name)`.
_SUBJECT = (
    r"(patient|subject|u?subj|participant|respondent|individual|user|customer|client|student|pupil"
    r"|employee|volunteer|proband|rater|annotator|speaker|player|donor|animal|mouse|rat)"
)
# Under these names a column may also be a count or a category, so it takes many values to tell.
_DOUBTFUL = (
    r"(person|household|hh|family|child|member|case|account|pat|pt|sub|cust|resp|record"
    r"|name|e ?mail|nhs|[psu]id)"
)
_SERIAL = r"(no|nr|num|nbr|number|nummer|code|key|ref|name|#)"
_ID = r"(id|uuid|guid|identifier)"
_ID_NAME = re.compile(
    rf"(.* )?{_ID}|id .*|(.* )?id ?{_SERIAL}|mrn|ssn"
    rf"|(q|doc|row|query|{_SUBJECT}|{_DOUBTFUL})id"
)
_SUBJECT_ID = re.compile(rf"({_SUBJECT}|{_DOUBTFUL}) ?{_ID}|id( {_SUBJECT})?|mrn|ssn")
_KIND_ID = re.compile(
    r"(.* )?(category|cat|type|kind|class|status|gender|sex|race|level|grade|genre|colou?r|language"
    r"|country|region|state|city|currency|channel|method|treatment|arm|condition|visit|wave) id"
)
_QUERY_ID = re.compile(r"q ?id|query ?id")
_TIME_NAME = re.compile(r"(.* )?(year|yr|age|month|week|day|hour|minute|second|time)s?( .*)?")


def _words(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+|#", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))


def is_id_name(name: str) -> bool:
    return bool(_ID_NAME.fullmatch(_words(name)))


def is_index_name(name: str) -> bool:
    """Whether distinct whole numbers under this name only number the rows."""
    return bool(_INDEX_NAME.fullmatch(name) or re.fullmatch(f"{_SUBJECT} ?{_SERIAL}", _words(name)))


def is_query_name(name: str) -> bool:
    return bool(_QUERY_ID.fullmatch(_words(name)))


def is_subject_name(name: str) -> bool:
    return bool(_SUBJECT_ID.fullmatch(_words(name)) or re.match(_SUBJECT, _words(name)))


def least_subjects(name: str, cells: Cells) -> int | None:
    """How many values make this column's repeats those of subjects; None if it names none."""
    words = _words(name)
    named = re.fullmatch(rf"(?:.* (?=\S+ {_SERIAL}))?({_SUBJECT}|{_DOUBTFUL}) ?{_SERIAL}?", words)
    if not (named or is_id_name(name)) or _KIND_ID.fullmatch(words) or has_fractions(cells):
        return None
    if _SUBJECT_ID.fullmatch(words) or is_query_name(name):
        return 2
    if not named:
        return 5
    if not re.search(rf"\b{_SUBJECT}", words):
        return 20
    # Numbers and codes such as P01 name subjects, while words may be `student: yes` or `maths`.
    if not is_text(cells) or all(re.search(r"\d", c) for c in filter(is_word, sample_of(cells))):
        return 5
    return 20 if words == "subject" else 10


def has_fractions(cells: Cells) -> bool:
    if not is_text(cells):
        return bool(pa.types.is_floating(cells.type)) and not are_whole(as_floats(cells))
    return any(re.fullmatch(r"\s*-?\d*[.,]\d*[1-9]\d*\s*", cell) for cell in sample_of(cells))


def are_whole(values: np.ndarray) -> bool:
    # A look at the first rows settles most columns of a large file.
    return all(
        np.array_equal(part, np.rint(part), equal_nan=True) for part in (values[:50], values)
    )


def are_distinct_whole(values: np.ndarray) -> bool:
    return are_whole(values) and all(
        (np.diff(np.sort(part)) > 0).all() for part in (values[:1000], values)
    )


def measures_time(name: str, values: np.ndarray) -> bool:
    return bool(_TIME_NAME.fullmatch(_words(name)) or 1800 <= values.min() <= values.max() <= 2100)


def count_rows(values: np.ndarray) -> bool:
    """Whether the values are consecutive whole numbers, in any order."""
    n_rows = len(values)
    return n_rows >= LEAST_ROWS and np.ptp(values) == n_rows - 1 and are_distinct_whole(values)


def may_be_ids(values: np.ndarray, leading: bool) -> bool:
    """Whether distinct whole numbers come first in the table, or in rising order."""
    placed = leading or bool((np.diff(values[:1000]) > 0).all())
    return len(values) >= LEAST_ROWS and placed and are_distinct_whole(values)


def distinct_share(cells: Cells) -> float:
    """The different texts over the filled cells; 0 where there are too few to tell."""
    sample = sample_of(cells)
    if len(sample) < LEAST_ROWS or len(set(sample)) < len(sample) / 4:
        return 0
    filled = cells.filter(pc.invert(pc.is_in(cells, pa.array(USUAL_GAPS)))).drop_null()
    return len(pc.unique(filled)) / len(filled)
