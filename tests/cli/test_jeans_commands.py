import gzip
import json
import shlex
from pathlib import Path

from click.testing import CliRunner
from helpers import twins, write_files

from kgalign import links
from kgalign.cli import main


def kgalign(line, code=0):
    result = CliRunner().invoke(main, shlex.split(line), catch_exceptions=False)
    assert result.exit_code == code, result.stderr
    return result


def test_a_jeans_run_works_with_every_command(named, name, cypher, tmp_path, monkeypatch):
    files = twins()
    monkeypatch.chdir(write_files(tmp_path / "in", files).parent)
    names = {graph: [line.split("\t") for line in files[f"{graph}/entities.tsv"].splitlines()[1:31]] for graph in "ab"}
    texts = {
        "a.txt": "".join(f"We visit [[{key}|it]] in summer.\n" for key, _ in names["a"]),
        "b.txt.gz": gzip.compress("".join(f"Nous visitons {text} en été.\n" for _, text in names["b"]).encode()),
        "words.txt": "we nous\nvisit visitons\nin en\n",
        "q.tsv": f"task\tgraph\tid\targument\nentity\ta\t{names['a'][0][0]}\tb\n",
    }
    write_files(tmp_path, texts)
    kgalign(f"ingest in --name {name} --known-links 0.3 --known-relation-links 0 --split-facts")
    assert "--corpus GRAPH=FILE" in kgalign(f"train {name} --method jeans", 1).stderr
    given = "--corpus a=a.txt --corpus b=b.txt.gz --lexicon a,b=words.txt --set dimensions=32 --set max_epochs=3"
    assert "mentions 30 of a's 120 entities (25%)" in kgalign(f"train {name} --method jeans {given}").stderr

    assert "The corpus of b mentions 30 of 120 entities." in kgalign(f"evaluate {name}").stdout
    figures = json.loads(kgalign(f"evaluate {name} --json --detailed").stdout)
    assert figures["entity"]["among held-out entities"]["hits1"] >= figures["entity"]["all"]["hits1"] > 50
    assert figures["object"]["a, seen"]["n"] + figures["object"]["a, unseen"]["n"] == figures["object"]["a"]["n"]
    assert kgalign(f"predict {name} --queries q.tsv --top 3").stdout.count("\n") == 4
    kgalign(f"writeback {name}")
    written = dict(cypher("MATCH ({dataset: $d})-[p {run: $r}]->() RETURN type(p), count(*)", d=name, r=figures["run"]))
    assert written.keys() == {"PREDICTED_SAME_AS", "PREDICTED_FACT", "PREDICTED_IMPLIES"}

    kgalign(f"export {name} --format lexicon --output found.tsv")
    header, *rows = (line.split("\t")[:4] for line in Path("found.tsv").read_text("utf-8").splitlines())
    assert (header, rows) == (["graph", "word", "other_graph", "translation"], [["a", "summer", "b", "été"]])
    assert "will not overwrite" in kgalign(f"export {name} --format lexicon --output words.txt", 1).stderr
    kgalign(f"train {name} --method jeans --no-text --set dimensions=8 --set max_epochs=1")
    assert "has no lexicon" in kgalign(f"export {name} --format lexicon --output other.tsv", 1).stderr


def test_joint_takes_a_corpus_explains_by_it_and_says_when_it_is_left_out(named, name, tmp_path, monkeypatch):
    files = twins()
    monkeypatch.chdir(write_files(tmp_path / "in", files).parent)
    for graph in "ab":
        facts = (line.split("\t") for line in files[f"{graph}/facts.tsv"].splitlines()[1:])
        Path(f"{graph}.txt").write_text("".join(f"[[{s}]] is seen with [[{o}]].\n" for s, _, o in facts), "utf-8")
    kgalign(f"ingest in --name {name} --known-links 0.3")
    quickly = f"train {name} --no-text --set dimensions=4 --set max_epochs=1 --set without=reranker"
    kgalign(f"{quickly} --corpus a=a.txt --corpus b=b.txt")
    for graph in "ab":
        Path(f"{graph}.txt").unlink()

    assert "The corpus of b mentions" in kgalign(f"evaluate {name}").stdout
    link = links(name).query("status == 'predicted'").iloc[0]
    explained = kgalign(f"explain {name} {link.graph}:{link.id} {link.other_graph}:{link.other_id}").stdout
    assert "the texts say the same of them" in explained
    assert "give --corpus again" in kgalign(quickly).stderr
