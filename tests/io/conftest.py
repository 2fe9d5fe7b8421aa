import pytest
from helpers import write_files


@pytest.fixture
def file(tmp_path):
    return lambda name, content: write_files(tmp_path, {name: content}) / name
