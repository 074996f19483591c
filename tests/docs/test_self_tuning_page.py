from support.docs import blocks


def test_the_example_runs_and_learns():
    names = {}
    exec(blocks("docs/self-tuning-solvers.md", "python")[0], names)
    for model in (names["model"], names["rising"]):
        assert model.score(names["X"][400:], names["y"][400:]) > 0.5
