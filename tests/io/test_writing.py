"""Tables are written whole, however pandas holds their columns."""

import pandas as pd

from kgalign.io.tables import delimited


def test_a_concatenated_table_is_written_across_several_blocks(tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "ROWS_PER_WRITE", 3)
    part = pd.DataFrame({"name": ["Ada", None], "number": [1, 2]})
    delimited.save_tsv(pd.concat([part, part]), tmp_path / "table.tsv")
    assert (tmp_path / "table.tsv").read_text() == "name\tnumber\n" + "Ada\t1\n\t2\n" * 2
