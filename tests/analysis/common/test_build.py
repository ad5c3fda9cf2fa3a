import pytest

from volteface.analysis.common import build


@pytest.mark.parametrize(
    "name",
    ["analysis/inference/numerics.py", "experiment/tasks/wager/rules.py", "config/tasks/wager/__init__.py"],
)
def test_an_edit_to_any_source_of_a_kept_result_renews_it(tmp_path, monkeypatch, name):
    assert (build._PACKAGES / name).is_file()
    monkeypatch.setattr(build, "_PACKAGES", tmp_path)
    (tmp_path / name).parent.mkdir(parents=True)
    stamps = set()
    for text in ("before", "after"):
        (tmp_path / name).write_text(text)
        stamps.add(build.build_stamp.__wrapped__())
    assert len(stamps) == 2
