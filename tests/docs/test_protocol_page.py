from support.docs import block


def test_the_commands_run(lab):
    output = lab.shell(block("docs/protocol.md", "bash", "ordbench run"))
    assert "ridge" in output
    assert "svc" in output
