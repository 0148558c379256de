import pytest

from scripts.layers import violations


def found(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return [line.removeprefix(f"{root}/") for line in violations(root)]


def test_own_folder_earlier_rows_and_libraries_are_allowed(tmp_path):
    text = '#include "query/query.h"\n#include "base/str.h"\n#include <sys/types.h>\n'
    assert found(tmp_path, {"query/text/match.c": text}) == []


@pytest.mark.parametrize("line, complaint", [
    ('#include "shard/view.h"', "json may not include shard/view.h"),
    ("# include <shard/view.h>", "json may not include shard/view.h"),
    ('#include "codec/wire.h"', "json may not include codec/wire.h"),
    ('#include "../shard/view.h"', "write ../shard/view.h as a path from src/"),
    ('#include "base/../shard/view.h"', "write base/../shard/view.h as a path from src/"),
])
def test_other_includes_are_reported(tmp_path, line, complaint):
    files = {"shard/view.h": "", "json/parse.cpp": f"\n{line}\n"}
    assert found(tmp_path / "src", files) == [f"json/parse.cpp:2: {complaint}"]


def test_a_folder_must_be_in_the_table(tmp_path):
    assert found(tmp_path, {"misc/util.c": ""}) == ["misc/util.c: misc is not a layer"]
