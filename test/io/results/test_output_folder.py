import pytest

from fixseg_ros import InputError
from fixseg_ros.io.results.output_folder import MANIFEST, OutputFolder


def output(folder, command='demo', **options):
    return OutputFolder(folder, command, r'data/[0-9]\.txt', **options)


@pytest.fixture
def folder(tmp_path):
    out = output(tmp_path / 'out')
    out.write('data/1.txt', b'one')
    out.write('data/2.txt', b'two')
    return out.path


def test_nothing_is_replaced_unless_told(folder):
    with pytest.raises(InputError, match='--overwrite'):
        output(folder)


def test_overwriting_removes_its_own_old_files_and_no_others(folder):
    (folder / 'data/notes.txt').write_text('mine')
    output(folder, overwrite=True).write('data/1.txt', b'new')
    left = {path.name: path.read_text() for path in (folder / 'data').iterdir()}
    assert left == {'1.txt': 'new', 'notes.txt': 'mine'}


def test_nothing_changes_before_the_first_write(folder):
    output(folder, overwrite=True)
    output(folder / 'new')
    assert (folder / 'data/2.txt').read_text() == 'two'
    assert not (folder / 'new').exists()


def test_a_users_file_is_safe_even_from_overwrite(folder):
    (folder / 'data/3.txt').write_text('mine')
    with pytest.raises(InputError, match=r'3\.txt is in the way'):
        output(folder, overwrite=True)


@pytest.mark.parametrize('when', ['before', 'after the check'])
def test_a_corrected_result_is_safe_even_from_overwrite(folder, when):
    early = output(folder, overwrite=True) if when == 'after the check' else None
    (folder / 'data/2.txt').write_text('TWO')
    with pytest.raises(InputError, match=r'2\.txt has been changed'):
        (early or output(folder, overwrite=True)).write('data/1.txt', b'new')
    assert [file.read_text() for file in sorted(folder.glob('data/*'))] == ['one', 'TWO']


def test_a_file_that_appears_during_a_run_is_safe(folder):
    out = output(folder, overwrite=True)
    out.write('data/1.txt', b'new')
    (folder / 'data/2.txt').write_text('mine')
    with pytest.raises(InputError, match='in the way'):
        out.write('data/2.txt', b'new')
    out.remove('data/2.txt')
    assert (folder / 'data/2.txt').read_text() == 'mine'


def test_a_killed_runs_growing_file_is_replaced_unless_edited(tmp_path):
    killed = output(tmp_path)
    for line in (b'a', b'b'):
        killed.append('data/1.txt', line)
    assert (tmp_path / 'data/1.txt').read_text() == 'ab'
    output(tmp_path, overwrite=True)
    (tmp_path / 'data/1.txt').write_text('a')
    with pytest.raises(InputError, match='has been changed'):
        output(tmp_path, overwrite=True)


def test_an_input_is_safe_even_from_overwrite(folder):
    for source in (folder / 'data', folder / 'data/1.txt'):
        with pytest.raises(InputError, match='input of this run'):
            output(folder, overwrite=True, inputs=[source])
    output(folder, overwrite=True, inputs=[folder])


def test_a_repeat_replaces_only_the_same_commands_untouched_files(folder):
    output(folder, repeatable=True).write('data/1.txt', b'again')
    with pytest.raises(InputError, match='already exists'):
        output(folder, 'run', repeatable=True)
    (folder / 'data/1.txt').write_text('edited')
    with pytest.raises(InputError, match='has been changed'):
        output(folder, repeatable=True)


def test_a_repeat_spares_another_commands_files_after_a_third_has_written(folder):
    OutputFolder(folder, 'run', 'other').write('other', b'')
    with pytest.raises(InputError, match='already exists'):
        output(folder, 'run', repeatable=True)


def test_the_manifest_cannot_reach_other_files(folder):
    (folder.parent / 'precious').write_text('mine')
    with (folder / MANIFEST).open('a') as manifest:
        manifest.write('demo - ../precious\n')
    output(folder, overwrite=True).write('data/1.txt', b'new')
    assert (folder.parent / 'precious').read_text() == 'mine'


def test_a_file_is_not_a_folder(folder):
    with pytest.raises(InputError, match='is a file'):
        output(folder / 'data/1.txt')


def test_what_a_killed_run_was_writing_is_removed(folder):
    for name in ('.3.txt.4242.part', '.notes.txt.4242.part', 'film.part'):
        (folder / 'data' / name).touch()
    (folder / 'data/.4.txt.a_b1.part/inner').mkdir(parents=True)
    output(folder, overwrite=True)
    left = sorted(file.name for file in folder.glob('data/*.part'))
    assert left == ['.notes.txt.4242.part', 'film.part']
