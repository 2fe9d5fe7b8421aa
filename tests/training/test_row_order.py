import pytest
from helpers import QUICK, SMALL_MODEL, read, same_tensors, training_graph, twins, write_files
from worlds import train


@pytest.mark.parametrize("text", [False, True])
@pytest.mark.parametrize(("method", "epochs"), [("soft", 3), ("joint", 6)])
def test_other_ids_and_another_row_order_give_the_very_same_model(tmp_path, method, epochs, text):
    chosen = {"method": method, "max_epochs": epochs, "text": text, "text_model": SMALL_MODEL}
    runs = []
    for seed in (1, 2):
        files = twins(seed)
        files["links/a-b.tsv"] = "".join(files["links/a-b.tsv"].splitlines(keepends=True)[:40])
        graph = training_graph(read(write_files(tmp_path / str(seed), files)))
        runs.append(train(graph, QUICK.model_copy(update=chosen)))
    assert runs[0].entities["id"].tolist() != runs[1].entities["id"].tolist()
    assert runs[0].entities["name"].tolist() == runs[1].entities["name"].tolist()
    assert same_tensors(*runs)
