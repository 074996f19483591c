"""The public data sets: their shapes, published split sizes, credit and sources."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True)
class OpenML:
    """`features` picks, orders and spells the columns; `scales` numbers text ones from 1."""

    id: int
    features: Sequence[str] = ()
    target: str | None = None
    scales: Mapping[str, Sequence[str]] = field(default_factory=dict)

    def __str__(self) -> str:
        return f"OpenML data set {self.id}"


@dataclass(frozen=True)
class Archive:
    """A zip file whose `members`, joined, are the data set."""

    url: str
    members: Sequence[str]

    def __str__(self) -> str:
        return self.url


@dataclass(frozen=True)
class WebTable:
    """A CSV file, of which `columns` are the data set."""

    url: str
    columns: Sequence[str]

    def __str__(self) -> str:
        return self.url


@dataclass(frozen=True)
class PublicSet:
    """`classes` are given for a naturally ordinal target, and `bins` for one cut by default.

    `cited` is the key of its entry in published/citations.bib.
    """

    name: str
    about: str
    shape: tuple[int, int]
    target: str
    source: OpenML | Archive | WebTable
    makers: str
    cited: str | None = None
    classes: Sequence[int] | None = None
    bins: int | None = None
    train_size: int | None = None
    tune_size: int | None = None
    notes: Sequence[str] = ()

    @property
    def file_name(self) -> str:
        return self.name + (".svmlight" if isinstance(self.source, Archive) else ".csv")


_ABALONE = OpenML(
    183,
    features=(
        *("Sex", "Length", "Diameter", "Height"),
        *("Whole weight", "Shucked weight", "Viscera weight", "Shell weight"),
    ),
)
_CALIFORNIA = OpenML(
    537,
    features=(
        *("longitude", "latitude", "housingMedianAge", "totalRooms", "totalBedrooms"),
        *("population", "households", "medianIncome"),
    ),
    target="median_house_value",
)
_DIAMONDS = OpenML(
    42225,
    features=("carat", "color", "clarity", "depth", "table", "price", "x", "y", "z"),
    target="cut",
    scales={
        "cut": ("Fair", "Good", "Very Good", "Premium", "Ideal"),
        "color": ("J", "I", "H", "G", "F", "E", "D"),
        "clarity": ("I1", "SI2", "SI1", "VS2", "VS1", "VVS2", "VVS1", "IF"),
    },
)
_OHSUMED = Archive(
    "https://download.microsoft.com/download/E/7/E/E7EABEF1-4C7B-4E31-ACE5-73927950ED5E/Letor.zip",
    [f"OHSUMED/Data/Fold1/{part}set.txt" for part in ("training", "validation", "test")],
)
_MQ2008 = Archive(
    "https://s3-us-west-2.amazonaws.com/xgboost-examples/MQ2008.zip",
    [f"MQ2008/Fold1/{part}.txt" for part in ("train", "vali", "test")],
)
_MCYCLE = WebTable(
    "https://vincentarelbundock.github.io/Rdatasets/csv/MASS/mcycle.csv", ("times", "accel")
)
_RACE = ["column B is derived from race; it is kept only to reproduce published results"]
_LETOR = ["LETOR is licensed for non-commercial use only"]

# fmt: off
PUBLIC_SETS = (
    PublicSet("pyrimidines", "Drug activity", (74, 27), "activity", OpenML(217),
              "King, Muggleton, Lewis and Sternberg", "king1992",
              bins=10, train_size=50, tune_size=20),
    PublicSet("machine_cpu", "CPU performance", (209, 6), "performance", OpenML(230),
              "Ein-Dor and Feldmesser", "eindor1987", bins=10, train_size=150, tune_size=100),
    PublicSet("boston", "Boston house values", (506, 13), "MEDV", OpenML(531),
              "Harrison and Rubinfeld", "harrison1978",
              bins=10, train_size=300, tune_size=200, notes=_RACE),
    PublicSet("abalone", "Age of abalone", (4177, 8), "rings", _ABALONE,
              "Nash and others", "nash1994", bins=10, train_size=1000, tune_size=1000),
    PublicSet("bank", "Simulated bank queues", (8192, 32), "rej", OpenML(558),
              "DELVE (bank32nh)", bins=10, train_size=3000, tune_size=1500),
    PublicSet("computer", "Computer activity", (8192, 21), "usr", OpenML(197),
              "DELVE (cpu_act)", bins=10, train_size=4000, tune_size=2000),
    PublicSet("california", "California house values", (20640, 8), "medianHouseValue", _CALIFORNIA,
              "Pace and Barry", "pace1997", bins=10, train_size=5000, tune_size=2000),
    PublicSet("census", "US census house prices", (22784, 16), "price", OpenML(574),
              "DELVE (house_16H)", bins=10, train_size=6000, tune_size=4000),
    PublicSet("era", "Job applicants' acceptance", (1000, 4), "acceptance", OpenML(1030),
              "Ben-David", classes=range(1, 10)),
    PublicSet("esl", "Job applicants' fitness", (488, 4), "fitness", OpenML(1027),
              "Ben-David", classes=range(1, 10)),
    PublicSet("lev", "Lecturers' evaluations", (1000, 4), "evaluation", OpenML(1029),
              "Ben-David", classes=range(5)),
    PublicSet("swd", "Social workers' risk ratings", (1000, 10), "risk", OpenML(1028),
              "Ben-David", classes=range(2, 6)),
    PublicSet("wine_red", "Red wine quality", (1599, 11), "quality", OpenML(40691),
              "Cortez and others", "cortez2009", classes=range(3, 9)),
    PublicSet("diamonds", "Cut of diamonds", (53940, 9), "cut", _DIAMONDS,
              "ggplot2", "wickham2016", classes=range(1, 6)),
    PublicSet("mcycle", "Head acceleration in a crash", (133, 1), "accel", _MCYCLE,
              "Silverman", "silverman1985"),
    PublicSet("ohsumed", "Relevance to 106 queries", (16140, 25), "relevance", _OHSUMED,
              "Liu, Xu, Qin, Xiong and Li", "liu2007", classes=range(3), notes=_LETOR),
    PublicSet("mq2008", "Relevance to 784 queries", (15211, 46), "relevance", _MQ2008,
              "Qin and Liu", "qin2013", classes=range(3), notes=_LETOR),
)
# fmt: on
