from support.docs import block, blocks, write_files

PAGE = "docs/studies.md"


def test_the_commands(lab):
    write_files(PAGE, lab.folder)
    lab.shell("".join(blocks(PAGE, "bash")))
    assert len(lab.runs()) == 2 + 3 * 2
    names = {run.info.run_name for run in lab.runs("kernels")}
    assert names == {
        f"{solver} on {data}"
        for solver in ("svr C=3", "svr_linear", "lasso")
        for data in ("diabetes", "three_ranks")
    }


def test_the_python_example(lab):
    scope = {}
    exec(block(PAGE, "python", "run_study"), scope)
    errors = scope["results"].query("metric == 'mae'")
    assert errors.groupby("solver").size().to_dict() == {"ridge": 2, "trees": 2}
    assert errors.value.between(0.4, 0.9).all()
