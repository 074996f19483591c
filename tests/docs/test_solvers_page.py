from support.docs import blocks


def test_the_examples_run_and_learn():
    names = {}
    for code in blocks("docs/solvers.md", "python"):
        exec(code, names)
    X, y = names["X"], names["y"]
    assert names["model"].score(X[400:], y[400:]) > 0.5
    assert names["fit"](gamma=3, C=1).score(X[300:], y[300:]) > 0.5
    assert (names["held_out"].argmax(axis=1) == names["ranks"]).mean() > 0.5


def test_the_scorers_example_runs():
    names = {}
    exec(blocks("docs/metrics.md", "python")[0], names)
    assert -0.6 < names["search"].best_score_ < 0
