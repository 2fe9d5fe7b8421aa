import gzip
import random
import re
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from helpers import write_files

from kgalign import KgalignError, Settings
from kgalign.io.corpora import counting
from kgalign.io.corpora.grounding import Grounder
from kgalign.io.corpora.loading import TextFiles, read_texts
from kgalign.io.corpora.words import read_lexicon, read_vectors
from kgalign.io.streams import lines

NAMES = [
    *("New York", "New York Times", "York", "Springfield", "Springfield", "Paris Hilton (singer)", "To Be (song)"),
    *("東京", "東京大学", "パリ", "กรุงเทพ", "서울", "Côte d’Ivoire", "C++", "दिल्ली", ""),
]
ENTITIES = pd.DataFrame({"graph": "a", "id": [f"Q{n}" for n in range(len(NAMES))], "name": NAMES})


def grounded(line, words=()):
    tokens = Grounder(ENTITIES, words).tokens(line)
    return " ".join(f"<{NAMES[token] or token}>" if isinstance(token, int) else token for token in tokens)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("The New York Times, of NEW  YORK.", "the <New York Times> of <New York>"),
        ("New Yorkers in New York Town, York", "new yorkers in <New York> town <York>"),
        ("Springfield is two places", "springfield is two places"),
        ("Paris Hilton wants to be", "<Paris Hilton (singer)> wants to be"),
        ("la Co\u0302te d' Ivoire", "la <Côte d’Ivoire>"),
        ("C and C++", "c and <C++>"),
        ("東京大学は東京にある", "<東京大学> は <東京> に あ る"),
        ("パリのパリティ", "<パリ> の パリティ"),
        ("ไปกรุงเทพ", "ไ ป <กรุงเทพ>"),
        ("서울은", "<서울> 은"),
        ("दिल्ली में", "<दिल्ली> में"),
        ("[[Q3|the town]] and [[Q15]] near [[Q2|New York]]", "<Springfield> and <15> near <York>"),
        ("[[Q99|New York]] is not ours, [[ is York", "new york is not ours is <York>"),
    ],
)
def test_a_line_is_cut_into_entities_and_words(line, expected):
    assert grounded(line) == expected


def test_a_lexicon_cuts_a_script_without_spaces_into_words():
    assert grounded("首都は東京", ["首都", "東京"]) == "首都 は <東京>"


def random_lines(count):
    rng = random.Random(0)
    return [" ".join(rng.choices(["york", *"abcdefgh"], range(1, 10), k=rng.randrange(12))) for _ in range(count)]


def read(path):
    return counting.read_corpus(path, Grounder(ENTITIES), "utf-8")


def test_contexts_are_the_windows_of_each_line_however_the_file_is_cut(tmp_path, monkeypatch):
    monkeypatch.setattr(counting, "CHUNK_TOKENS", 7)
    monkeypatch.setattr(counting, "SUBSAMPLING_THRESHOLD", 1)
    text, expected = random_lines(60), Counter()
    for line in map(str.split, text):
        for i, left in enumerate(line):
            for j, right in enumerate(line):
                expected[left, right] += (left != right) * max(0, 6 - abs(i - j)) / 5
    found = read(write_files(tmp_path, {"c.txt": "\n".join(text)}) / "c.txt")
    tokens = ["york", *found.words]
    assert np.allclose(
        (found.following + found.following.T).toarray(),
        [[expected[left, right] for right in tokens] for left in tokens],
    )
    assert (found.entities.tolist(), found.mentions) == ([2], " ".join(text).count("york"))


def test_two_mentions_on_a_line_are_together_however_many_words_lie_between(tmp_path):
    text = "York a a a a a a a a 東京\n서울 a\nYork a\n"
    found = read(write_files(tmp_path, {"c.txt": text}) / "c.txt")
    assert [NAMES[row] for row in found.entities] == ["York", "東京", "서울"]
    assert (found.co_mentions.toarray() > 0).tolist() == [[0, 1, 0], [1, 0, 0], [0, 0, 0]]
    assert found.following[0, 1] == 0
    assert found.following[2, 3] > 0 == found.following[3, 2]


def test_compression_case_line_ends_and_line_order_change_nothing(tmp_path):
    text = random_lines(200)
    other = "\ufeff" + "\r\n\r\n".join(reversed(text)).upper()
    write_files(tmp_path, {"c.txt": "\n".join(text), "c.txt.gz": gzip.compress(other.encode())})
    plain, compressed = read(tmp_path / "c.txt"), read(tmp_path / "c.txt.gz")
    assert plain.words == compressed.words
    assert np.array_equal(plain.following.toarray(), compressed.following.toarray())


def test_a_long_corpus_is_sampled_fairly_and_a_rare_entity_loses_nothing(tmp_path, monkeypatch):
    path = write_files(tmp_path, {"c.txt": "\n".join([*random_lines(6000), "a 東京 h g"])}) / "c.txt"
    whole = read(path).following.toarray()
    monkeypatch.setattr(counting, "MAX_COUNTED_USES", 8000)
    sampled = read(path).following.toarray()
    assert not np.array_equal(whole, sampled)
    assert np.array_equal(whole[1], sampled[1])
    assert np.allclose(whole.sum(1), sampled.sum(1), rtol=0.05)


def test_a_file_of_one_line_comes_in_parts(tmp_path):
    path = write_files(tmp_path, {"c.txt": "abcdef\ngh"}) / "c.txt"
    assert list(lines.lines(path, "utf-8", cut_at=4)) == [(1, "abcd"), (1, "ef\n"), (2, "gh")]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("c.txt", "", "c.txt: the corpus is empty"),
        ("c.txt", "\n ... \n", "c.txt: the corpus is empty"),
        ("c.txt", "nothing of ours, nor [[Q99|York]]\n", "c.txt: mentions no entity of a"),
        ("c.txt", b"York\n" * 5000 + b"caf\xe9 \n", "c.txt, line 5001: not utf-8 text"),
        ("c.txt", "York\n".encode("utf-16-le"), "c.txt, line 1: a NUL character"),
        ("c.txt", gzip.compress(b"York", mtime=0), "end a gzip file's name in .gz"),
        ("c.gz", "York", "c.gz: Not a gzipped file"),
        ("c.gz", gzip.compress(b"York " * 99, mtime=0)[:20], "c.gz: Compressed file ended"),
    ],
    ids=range(8),
)
def test_a_useless_corpus_is_refused(tmp_path, name, content, message):
    files = TextFiles({"a": write_files(tmp_path, {name: content}) / name}, {}, {})
    with pytest.raises(KgalignError, match=re.escape(message)):
        read_texts(files, ENTITIES, "utf-8")


def test_files_that_do_not_fit_are_refused_before_any_is_read(tmp_path):
    path, jeans = write_files(tmp_path, {"c.txt": "York"}) / "c.txt", Settings(method="jeans")
    for files, settings, message in (
        (TextFiles({}, {}, {}), jeans, "give --corpus GRAPH=FILE"),
        (TextFiles({"a": tmp_path / "gone.txt"}, {}, {}), jeans, "gone.txt: no such file"),
        (TextFiles({"a": path}, {("a", "b"): path}, {}), jeans, "two graphs that each have a --corpus"),
        (TextFiles({"a": path}, {}, {"b": path}), jeans, "'b', which has no --corpus"),
        (TextFiles({"a": path}, {}, {}), Settings(method="soft"), "soft reads no corpus"),
        (TextFiles({"a": path}, {}, {"a": path}), Settings(), "joint reads no word vectors"),
    ):
        with pytest.raises(KgalignError, match=message):
            files.check(settings)
    with pytest.raises(KgalignError, match="given for 'b', and the graphs are a"):
        read_texts(TextFiles({"b": path}, {}, {}), ENTITIES, "utf-8")


@pytest.mark.parametrize(
    "text",
    [
        "chien dog\nété summer\n",
        "\ufeffChien\tDog\r\n\r\nÉTÉ\tSummer",
        '"chien","dog"\n"été","summer"\n',
        "My words\n\nEN;FR\ndog;chien\nsummer;été\n;\n",
        "fr en\n  chien   dog \nété summer\n",
    ],
)
def test_a_lexicon_reads_the_same_however_it_was_saved(tmp_path, text):
    found = read_lexicon(write_files(tmp_path, {"l": text}) / "l", ("fr", "en"), "utf-8")
    assert found.to_dict("list") == {"fr": ["chien", "été"], "en": ["dog", "summer"]}


@pytest.mark.parametrize(
    ("text", "message"), [("", "no pairs"), ("a b\nc\n", "line 2: 1 column"), ("a b\npomme de terre potato", "line 2")]
)
def test_a_bad_lexicon_is_refused(tmp_path, text, message):
    with pytest.raises(KgalignError, match=message):
        read_lexicon(write_files(tmp_path, {"l": text}) / "l", ("fr", "en"), "utf-8")


@pytest.mark.parametrize("header", ["", "4 2\n"])
def test_word_vectors_are_read_for_the_words_of_the_corpus(tmp_path, header):
    path = write_files(tmp_path, {"v": header + "the 9 9\nDog 1 2 \ndog 3 4\ncat -5e-1 6\n"}) / "v"
    assert read_vectors(path, ["cat", "cow", "dog"], "utf-8").tolist() == [[-0.5, 6], [0, 0], [1, 2]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("cat 1 2\ndog 1\n", "line 2: expected a word and 2 numbers"),
        ("cat 1 nan\n", "line 1: expected"),
        ("cat 1,5 2,5\n", "line 1: expected"),
        ("cow 1 2\n", "no word of the corpus"),
        ("", "no word of the corpus"),
    ],
)
def test_bad_word_vectors_are_refused(tmp_path, text, message):
    with pytest.raises(KgalignError, match=message):
        read_vectors(write_files(tmp_path, {"v": text}) / "v", ["cat", "dog"], "utf-8")
