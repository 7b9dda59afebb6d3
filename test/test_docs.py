"""The manual's examples run, and its links lead somewhere."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / 'README.md', *sorted((ROOT / 'docs').glob('*.md'))]


@pytest.mark.parametrize('page', ['api.md', 'mishra.md', 'rendered-scenes.md'])
def test_the_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    examples = re.findall(r'```python\n(.*?)```', (ROOT / 'docs' / page).read_text('utf-8'), re.S)
    assert examples
    for example in examples:
        exec(example, {})


@pytest.mark.parametrize('page', PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    for path, heading in re.findall(r'\]\((?!http)([^)#]*)#?([^)]*)\)', page.read_text('utf-8')):
        target = page.parent / path if path else page
        assert target.exists(), path
        if heading:
            titles = re.findall(r'^#+ (.*)', target.read_text('utf-8'), re.M)
            assert heading in [re.sub(r'[^\w -]', '', t).lower().replace(' ', '-') for t in titles]


@pytest.mark.parametrize('page', PAGES, ids=lambda page: page.name)
def test_each_source_file_that_a_page_names_exists(page):
    folders = [ROOT, *(path.parent for path in (ROOT / 'fixseg_ros').rglob('__init__.py'))]
    sources = re.findall(r'`([\w/]+\.py)`', page.read_text('utf-8'))
    assert not [name for name in sources if not any((each / name).exists() for each in folders)]
