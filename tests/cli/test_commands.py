import json
import re
import shlex
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import SMALL_MODEL, TINY, write_files
from terminal import kgalign, succeeds

from kgalign import Settings
from kgalign.api.results import LINK_FORMATS
from kgalign.cli import main
from kgalign.graphdb.local import LocalServer
from kgalign.store.run import read_manifest

ROOT = Path(__file__).parents[2]
# This runs each of its arguments as a command, and then prints the names of all modules that are loaded.
IMPORTS = """
import sys
from kgalign.cli import main

for line in sys.argv[1:]:
    main(line.split(), standalone_mode=False)
print(*sys.modules)
"""


def test_help_imports_no_heavy_library():
    line = [sys.executable, "-X", "importtime", "-m", "kgalign", "--help"]
    done = subprocess.run(line, capture_output=True, text=True, check=True)
    assert "writeback" in done.stdout
    assert not re.search(r"\| +(torch|pandas|neo4j|numpy)$", done.stderr, re.MULTILINE)


def test_reading_the_links_of_a_joint_run_imports_no_torch(shop, tmp_path):
    lines = [f"export {shop} --format {kind} --output links.{kind}" for kind in LINK_FORMATS]
    lines += [
        f"export {shop} --format tsv --relations --min-confidence 0.2 --output relations.tsv",
        f"review {shop} --reject a6 b6",
        f"review {shop} --output cases.csv",
        f"explain {shop} a5",
        f"explain {shop} a5 like a6",
        f"explain {shop} like",
    ]
    done = subprocess.run([sys.executable, "-c", IMPORTS, *lines], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("Wrote") == len(LINK_FORMATS) + 2
    modules = done.stdout.splitlines()[-1].split()
    assert "kgalign.results.links" in modules
    assert not {"torch", "kgalign.complete.reranker"} & set(modules)


def test_a_command_that_needs_no_database_starts_none(folder, monkeypatch):
    monkeypatch.setattr(LocalServer, "start", lambda self: pytest.fail("a server was started"))
    monkeypatch.chdir(ROOT / "tests" / "stored" / "0.4.0-released")
    succeeds("query")
    succeeds(f"ingest {folder} --name x --dry-run")
    succeeds("evaluate --predictions run-soft.links.parquet --reference run.links.parquet")
    succeeds("predict ./export --run run --queries queries.tsv")


def test_a_dotted_setting_reaches_its_group_and_is_saved_with_the_run(tmp_path):
    export = ROOT / "tests" / "stored" / "0.4.0-released" / "export"
    settings = "--set dimensions=4 --set max_epochs=1 --set matching.blocking.nearest=8"
    succeeds(f"train {export} --no-text {settings} --output {tmp_path / 'run'}")
    saved = read_manifest(tmp_path / "run").settings.matching
    assert (
        saved.blocking == Settings().matching.blocking.model_copy(update={"nearest": 8}) != Settings().matching.blocking
    )


def test_the_commands_go_from_files_to_edges(named, server, name, tmp_path, monkeypatch):
    monkeypatch.chdir(write_files(tmp_path, {f"in/{path}": text for path, text in TINY.items()}))
    write_files(tmp_path, {"q.tsv": "task\tgraph\tid\targument\nentity\tfr\t1\ten\nobject\tfr\t1\tr\n"})
    ingested = succeeds(f"ingest in --name {name}")
    assert server.uri in ingested.stderr
    assert "Entity links: 2 known, 0 held out." in ingested.stdout
    assert "nothing changed" in succeeds(f"ingest in --name {name}").stdout
    assert "joint with names" in succeeds(f"train {name} --text-model {SMALL_MODEL} --set dimensions=8").stderr
    assert "no link accuracy" in succeeds(f"evaluate {name}").stdout
    assert "0 entity links" in succeeds(f"writeback {name} --min-confidence 1").stdout
    trained = succeeds(f"train {name} --method asymmetric --no-text --seed 2 --device cpu")
    assert "asymmetric without names on cpu\nEpoch 1" in trained.stderr
    assert json.loads(succeeds(f"evaluate {name} --json").stdout)["run"] in trained.stdout
    assert "holds nothing out" in succeeds(f"evaluate {name}").stdout

    succeeds(f"predict {name} --queries q.tsv --top 2 --output out.tsv")
    header, *rows = (line.split("\t") for line in Path("out.tsv").read_text("utf-8").splitlines())
    assert header == ["task", "graph", "id", "argument", "candidate", "score", "confidence", "name", "candidate_name"]
    assert (len(rows), rows[0][:7], rows[2][4]) == (3, ["entity", "fr", "1", "en", "paris", "1", ""], "1")
    assert succeeds(f"predict {name} --queries q.tsv --top 2").stdout == Path("out.tsv").read_text("utf-8")
    assert kgalign(f"predict {name} --queries q.tsv --output q.tsv").exit_code

    assert "1 new facts" in succeeds(f"writeback {name} --facts 1").stdout
    counted = f"query 'MATCH ({{dataset: $d}})-[:PREDICTED_FACT]->() RETURN count(*) AS n' --param d={name}"
    assert succeeds(counted).stdout == "n\n1\n"
    succeeds(f"export {name} --format dgl --output out")
    assert kgalign(f"drop {name}", input="n\n").exit_code
    assert succeeds(counted).stdout == "n\n1\n"
    succeeds(f"drop {name} --yes")
    assert succeeds(counted).stdout == "n\n0\n"
    succeeds(
        f"ingest --name {name} --graph en=in/en/facts.tsv --graph fr=in/fr/facts.tsv --links en,fr=in/links/en-fr.tsv"
    )


def test_a_piped_query_has_one_line_for_each_row(named):
    line = r"""query "RETURN 'a\tb\n\u001b' AS text, null AS none, ['é', 1] AS list, true AS yes" """
    assert succeeds(line).stdout == 'text\tnone\tlist\tyes\na\\tb\\n\\x1b\t\t["é", 1]\ttrue\n'


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("ingest nowhere --name x", "nowhere: no such folder"),
        ("ingest --name x", "give either a folder"),
        ("ingest . --name ''", "cannot name a dataset"),
        ("train never-ingested", "no dataset 'never-ingested'"),
        ("train x --method best", "method: Input should be 'mono'"),
        ("train x --set without=feedback,luck", "without: Input should be 'teaching'"),
        ("train x --set epocs=3", "epocs"),
        ("train x --set matching.blocking.nearst=8", "matching.blocking.nearst: "),
        ("train x --set matching.blocking.nearest=many", "matching.blocking.nearest: Input should be a valid integer"),
        ("train x --set matching.min_link_evidence=2", "matching.min_link_evidence: Input should be less than"),
        ("train x --set matching=8 --set matching.max_rounds=2", "matching.max_rounds: matching is set as a whole"),
        ("query 'RETURN'", "Invalid input"),
    ],
)
def test_a_failure_is_a_message_on_stderr(named, line, message):
    result = kgalign(line)
    assert (result.exit_code, result.stdout) == (1, "")
    assert message in result.stderr


def test_the_demo_ignores_a_named_server_and_shows_a_query_that_works(monkeypatch):
    with socket.socket() as dead:
        dead.bind(("127.0.0.1", 0))
        monkeypatch.setenv("NEO4J_URI", f"bolt://127.0.0.1:{dead.getsockname()[1]}")
        shown = succeeds(f"demo --text-model {SMALL_MODEL}").stdout
        assert kgalign("demo --use-neo4j-uri").exit_code == 1
    monkeypatch.delenv("NEO4J_URI")
    links, facts = map(float, re.findall(r"([\d.]+)% of them are right", shown))
    assert links > 50
    assert facts > 50
    assert succeeds("db status").stdout in shown
    query = shown[shown.index("MATCH") :].partition("\n\n")[0]
    assert succeeds("query " + shlex.quote(query)).stdout.count("\n") > 2
    assert shown.endswith("kgalign serve kgalign-demo\n")


def test_the_docs_cover_every_command_option_and_setting():
    text = "".join(path.read_text("utf-8") for path in (ROOT / "docs").glob("*.md"))
    wanted = [f"kgalign {name}" for name in main.commands] + [f"`{name}`" for name in Settings.model_fields]
    wanted += [flag for command in main.commands.values() for option in command.params for flag in option.opts]
    assert [word for word in wanted if word not in text] == []
