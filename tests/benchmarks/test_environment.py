from benchmarks.environment import own_environment


def test_a_benchmarks_commands_do_not_learn_of_the_users_server(monkeypatch, tmp_path):
    monkeypatch.setenv("NEO4J_PASSWORD", "theirs")
    found = own_environment(KGALIGN_HOME=tmp_path)
    assert ("NEO4J_PASSWORD" in found, "PATH" in found, found["KGALIGN_HOME"]) == (False, True, str(tmp_path))
