"""`names`, with the real default model."""

import pyarrow as pa
import pytest

import textmill as tm
from tests.layouts import column
from textmill import plain
from textmill.finders.names import model
from textmill.finders.names.words import Token, names_in

SENTENCE = "Ada Lovelace moved to London."
LABEL = tm.styles.label()


def test_tokens_become_names_of_whole_words():
    text = "Dr Zor\u00adkina O'Blip-Gleep Ann Bo, 张三来了"

    def token(part, begins=False, label="PERSON"):
        return Token(text.index(part), text.index(part) + len(part), label, begins, 0.9)

    tokens = [token("kin", True), token("O"), token("Blip", True), token("eep"), token("Ann", True)]
    tokens += [token("Bo", label="LOCATION"), token(","), token("张", True), token("三")]
    assert [(text[start:end], label) for start, end, label in names_in(text, tokens)] == [
        ("Zor\u00adkina O'Blip-Gleep", "PERSON"),
        ("Ann", "PERSON"),
        ("Bo", "LOCATION"),
        ("张三", "PERSON"),
    ]


@pytest.mark.slow
def test_every_engine(door):
    table = {"id": [1, 2, 3, 4], "text": ["🙂 " + SENTENCE, None, "", "🙂 " + SENTENCE]}
    masked = "🙂 <PERSON> moved to <LOCATION>."
    assert door.call(tm.mask, table, tm.names(), style=LABEL) == [masked, None, "", masked]


@pytest.mark.slow
def test_long_text_is_covered_whole():
    text = "".join(
        f"It rained for {days} days. {'Then it stopped. ' * (days % 7)}{SENTENCE} " for days in range(150)
    )
    assert plain.extract(text, tm.names(labels="person")) == ["Ada Lovelace"] * 150


@pytest.mark.slow
def test_equal_texts_run_once(monkeypatch):
    seen, tag = [], model.Model.tag
    monkeypatch.setattr(model.Model, "tag", lambda self, texts: seen.extend(texts) or tag(self, texts))
    assert tm.count(pa.array([SENTENCE, "no one"] * 500), tm.names()).to_pylist() == [2, 0] * 500
    assert seen == [SENTENCE, "no one"]


@pytest.mark.slow
def test_invalid_bytes_and_escapes():
    masked = tm.mask(column([b"\xff\xc3 " + SENTENCE.encode()]), tm.names(), style="_")
    assert masked.view(pa.binary()).to_pylist() == [b"\xff\xc3 _ moved to _."]
    assert "Lovelace" not in plain.mask("/q?s=Ada%20Lovelace%20moved%20to%20London", tm.names())


@pytest.mark.slow
def test_a_folder_and_the_mistakes(tmp_path):
    import transformers

    for kind in (transformers.AutoTokenizer, transformers.AutoModelForTokenClassification):
        kind.from_pretrained("dslim/distilbert-NER").save_pretrained(tmp_path / "tagger")
    assert plain.extract(SENTENCE, tm.names(tmp_path / "tagger", labels=["LOCATION"])) == ["London"]
    transformers.DistilBertConfig().save_pretrained(tmp_path / "untrained")
    (tmp_path / "empty").mkdir()
    for call, message in [
        (lambda: tm.names(labels="PERSONS"), "Did you mean 'PERSON'"),
        (lambda: tm.names(tmp_path / "untrained"), "does not tag tokens"),
        (lambda: tm.names(tmp_path / "empty"), "cannot be loaded"),
    ]:
        with pytest.raises(tm.UsageError, match=message):
            call()
