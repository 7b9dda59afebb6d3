"""Names and scores, with a text tower that knows single words."""

from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, strategies
from scripted_models import WIDTH, embedding, write_folder
from tokenizers import Tokenizer, models, pre_tokenizers

from fixseg_ros import InputError
from fixseg_ros.detector import words
from fixseg_ros.detector.folder import TOKENIZER
from fixseg_ros.detector.vocabulary import NAMES

KNOWN = ('?', 'padding', 'mug', 'book', 'hammer')
MUG, BOOK, TAP = map(embedding, ('mug', 'book', 'faucet'))


@pytest.fixture(scope='module')
def scripted(tmp_path_factory):
    folder = write_folder(tmp_path_factory.mktemp('models'))
    tokenizer = Tokenizer(models.WordLevel({word: n for n, word in enumerate(KNOWN)}, '?'))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.save(str(folder / TOKENIZER))
    table = np.array([*np.eye(WIDTH, dtype=np.float32)[-2:], *map(embedding, KNOWN[2:])])
    with patch.object(words, 'Session'):
        scripted = words.Words(folder, 'cpu', 1)
    scripted._tower = lambda tokens: [table[tokens.max(axis=1)]]
    return scripted


def test_no_name_is_listed_twice():
    assert len(set(NAMES)) == len(NAMES)


def test_a_name_needs_a_clear_lead_and_is_never_a_fittings(scripted):
    unsure = MUG + BOOK + embedding('hammer')
    embeddings = np.array([0.1 * MUG, 3 * BOOK + MUG, unsure, TAP, 0 * MUG, np.nan * MUG])
    assert scripted.names(embeddings) == ['mug', 'book', '', '', '', '']


def test_a_broader_name_is_given_when_its_kinds_cannot_be_told_apart(scripted):
    assert scripted.names(np.array([MUG + embedding('glass'), MUG])) == ['cup', 'mug']


def test_scores_rank_what_fits_and_are_zero_for_the_rest(scripted):
    embeddings = np.array([MUG, MUG + 1.01 * BOOK, BOOK, 0 * MUG, np.nan * MUG])
    scores = scripted.scores('the mug', embeddings)
    assert 1 >= scores[0] > scores[1] > 0 and not scores[2:].any()
    assert not scripted.scores('hammer', embeddings).any()


@pytest.mark.parametrize('text', ['', ' ', '\0', '\ud800', '{}', '?!', 'x' * 10**6], ids=len)
def test_odd_text_fits_nothing(scripted, text):
    assert scripted.scores(text, MUG[None]).tolist() == [0]


@given(strategies.text(strategies.characters(), max_size=40))
def test_no_text_hides_the_words_before_it(scripted, text):
    assert scripted.scores(f'mug {text}', MUG[None])[0] > 0


def test_no_embeddings_give_no_answers_and_wrong_ones_are_refused(scripted):
    assert scripted.names(np.array([])) == [] and scripted.scores('mug', np.array([])).shape == (0,)
    with pytest.raises(InputError, match=r'shape \(n, 512\)'):
        scripted.names(np.ones((2, 7)))
    with pytest.raises(InputError, match='takes text'):
        scripted.scores(b'mug', MUG[None])


def test_names_do_not_load_the_text_tower(tmp_path):
    with patch.object(words, 'Session'):
        unloadable = words.Words(write_folder(tmp_path), 'cpu', 1)
    assert unloadable.names(MUG[None]) == ['mug']
    with pytest.raises(InputError, match=r'cannot load .*text\.onnx'):
        unloadable.scores('mug', MUG[None])
