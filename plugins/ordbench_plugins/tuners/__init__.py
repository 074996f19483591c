"""The built-in options of `tuning=`."""

from collections.abc import Iterator
from importlib.util import find_spec

from ordbench import TunerSpec, hookimpl
from ordbench_plugins.tuners import auto, grids, optuna_search

OPTUNA = """@inproceedings{akiba2019optuna,
  author = {Akiba, Takuya and Sano, Shotaro and Yanase, Toshihiko and Ohta, Takeru and
            Koyama, Masanori},
  title = {Optuna: A Next-generation Hyperparameter Optimization Framework},
  booktitle = {Proceedings of the 25th ACM SIGKDD International Conference on Knowledge
               Discovery and Data Mining},
  year = {2019}
}"""


@hookimpl
def ordbench_tuners() -> Iterator[TunerSpec]:
    yield TunerSpec(
        "auto",
        auto.search,
        description="Bayesian optimisation with at most 60 fits, each to one inner fold",
        samples=True,
    )
    yield TunerSpec("none", None, description="No search: the solver's defaults")
    yield TunerSpec(
        "grid",
        grids.search_grid,
        description="Every point of a grid",
        space=grids.grid_space,
    )
    yield TunerSpec(
        "paper",
        grids.search_paper,
        description="The OCVM paper's 7 x 7 grid, then 9 x 9 around its best point",
        space=grids.paper_space,
    )
    yield TunerSpec(
        "optuna",
        optuna_search.search,
        description="A sampler of Optuna's, with each trial on all inner folds",
        space=optuna_search.checked,
        samples=True,
        unavailable=None if find_spec("optuna") else 'in a clone, run pip install ".[optuna]"',
        citation=OPTUNA,
    )
