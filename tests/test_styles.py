"""Styles, and the two formats of token that users store."""

import base64
import hmac
import json
import pickle
import re
import traceback

import pyarrow as pa
import pytest

import textmill as tm
from textmill import plain

KEY = "a key of sixteen bytes"
ENCRYPTED = tm.styles.encrypted(KEY)


def styled(text, style, label="P"):
    return plain.mask(text, tm.whole(label), style=style)


@pytest.mark.parametrize(
    ("key", "text", "token"),
    [
        (bytes([11] * 20), "Hi There", "b0344c61d8db3853"),
        (KEY, "Zork Blip", "a16d9bddceda5049"),
        (KEY, "ZORK  blip ", "b098456b5778bac7"),
        (KEY, "Jose\u0301 \u738b\U0001f642", "4b5722c2d4302804"),
        (KEY, "+1 555 0100", "cff5db9dc97c37de"),
        (KEY * 5, "Zork", "126d9d23438a9a34"),
        ("clé secrète très longue", "Zork", "80255d3cdbb039a4"),
    ],
)
def test_hashed_tokens_never_change(key, text, token):
    """As the release 694d33f wrote them. The first is RFC 4231's first test case."""
    assert styled(text, tm.styles.hashed(key)) == f"<P_{token}>"


def test_a_loose_match_is_hashed_as_it_is_written():
    masked = plain.mask(["Zork", "ZORK"], tm.keywords({"Zork": "P"}), style=tm.styles.hashed(KEY))
    assert masked == [styled(text, tm.styles.hashed(KEY)) for text in ("Zork", "ZORK")]
    assert masked[0] != masked[1]


@pytest.mark.parametrize(
    ("form", "spellings"),
    [
        (
            "jose o'zork",
            ["José O’Zork", " JOSE_O'ZORK", "Jos\\u00e9%20O&#39;Zork", "Ｊose\u0301-O'Zo\u00adrk"],
        ),
        ("strasse 12", ["Straße 12", "STRASSE-12"]),
        ("15550100199", ["+1 (555) 010-0199", "1.555.010.0199", "１５５５０１００１９９"]),
        ("10.1.11.1", ["10.1.11.1"]),
        ("2001::1", ["2001::1"]),
    ],
)
def test_folded_tokens_never_change(form, spellings):
    token = hmac.digest(KEY.encode(), form.encode(), "sha256").hex()[:16]
    assert styled(spellings, tm.styles.hashed(KEY, fold=True)) == [f"<P_{token}>"] * len(spellings)


def test_numbers_go_by_the_loose_form_and_run_through_nested_text(engine):
    frame = {"a": ["Zork, BLIP"], "b": [["blip", "Grue", "Zörk"]]}
    finder = tm.keywords(["Zork", "Blip", "Grue"], label="P")
    assert engine.rows(tm.mask(engine.frame(frame), finder, style=tm.styles.numbered())) == [
        {"a": "<P_1>, <P_2>", "b": ["<P_2>", "<P_3>", "<P_1>"]}
    ]


@pytest.mark.parametrize(
    "style", ["hashed", "label", "stars()", "encrypted(key)", {"P": "numbered"}], ids=str
)
def test_the_name_of_a_style_is_no_constant(style):
    with pytest.raises(tm.UsageError, match=r"pass textmill\.styles\.\w+\("):
        styled("Zork", style)


@pytest.mark.parametrize(
    ("text", "style", "expected"),
    [
        ('{"a": 1234, "b": "1234", "c": [5, -1234.5]}', "X", '{"a": "X", "b": "X", "c": [5, "-X.5"]}'),
        ('["\\"", "\\\\", 1234,1234]\n', tm.styles.stars(keep_last=1), '["\\"", "\\\\", "***4","***4"]\n'),
        ("[1234]", "0", "[0]"),
        ("[call 1234]", "X", "[call X]"),
        ("1234", "X", "X"),
    ],
)
def test_a_hidden_number_in_json_becomes_a_string(text, style, expected):
    finder = tm.pattern("1234")
    assert plain.mask(['"', text], finder, style=style) == ['"', expected]
    assert plain.unmask(plain.mask(text, finder, style=ENCRYPTED), KEY) == text


def test_what_stars_keep_cuts_no_escape():
    text = json.dumps("Zörk Blé")
    for count in range(1, 12):
        masked = plain.mask(
            text, tm.keywords(["Zörk Blé"]), style=tm.styles.stars(keep_first=count, keep_last=2)
        )
        assert "*" in json.loads(masked)


@pytest.mark.parametrize(
    ("key", "text", "token"),
    [
        (KEY, "Zork", "<P:VszNojzn9I30jumjEZUJMn5QRHs>"),
        (bytes(range(16)), "Z", "<P:fiypi5PUENRh6BcxjsU62Sw>"),
        (
            bytes(range(64)),
            "José 王 is longer than a block",
            "<P:UybOT8omIW6lwWQ-ca_tp5186zVPuURR8eLxX1OHBrkvigdS1fnNvOEwmxtUyeBC>",
        ),
    ],
)
def test_encrypted_tokens_never_change(key, text, token):
    assert styled(text, tm.styles.encrypted(key)) == token
    assert plain.unmask(token, key) == text


def test_a_token_can_be_read_without_textmill():
    from cryptography.hazmat.primitives.ciphers.aead import AESSIV

    seed = hmac.digest(bytes(32), KEY.encode(), "sha256")
    first = hmac.digest(seed, b"textmill.styles.encrypted\x01", "sha256")
    second = hmac.digest(seed, first + b"textmill.styles.encrypted\x02", "sha256")
    body = styled("Zörk", ENCRYPTED).removeprefix("<P:").removesuffix(">")
    assert AESSIV(first + second).decrypt(base64.urlsafe_b64decode(body + "=="), None) == "Zörk".encode()


def test_unmask_restores_a_frame(engine):
    frame = {"id": [1, 2], "a": ["Zork <b> ZORK<Zork", None], "b": [["é Zork>"], []]}
    safe = tm.mask(engine.frame(frame), tm.keywords(["Zork"]), style=ENCRYPTED)
    assert "zork" not in str(engine.rows(safe)).lower()
    assert engine.rows(tm.unmask(safe, KEY)) == pa.table(frame).to_pylist()


@pytest.mark.parametrize("label", ["a b", "a:b", "<a>", 'a"\\\n', "人名", "x" * 999], ids=range(6))
def test_any_label_makes_a_token_that_can_be_found(label):
    token = styled("Zork", ENCRYPTED, label)
    assert token.rpartition(":")[2] == styled("Zork", ENCRYPTED).rpartition(":")[2]
    assert json.loads(plain.unmask(f'"<a {token}>"', KEY)) == "<a Zork>"


@pytest.mark.parametrize("text", ["Zork", "Zorky", "Zorked"])
def test_any_change_to_a_token_is_an_error(text):
    token = styled(text, ENCRYPTED)
    changed = [token[:at] + other + token[at + 1 :] for at in (3, 20, len(token) - 2) for other in "ABCDEQ-"]
    for damaged in {*changed, token[:-2] + ">", token[:-1] + "A>"} - {token}:
        with pytest.raises(tm.DataError, match=r"fails its check.*row index 1"):
            tm.unmask(pa.array([token, damaged]), KEY)
        assert plain.unmask(token + damaged, KEY, on_bad="keep") == text + damaged
    with pytest.raises(tm.DataError, match="another key"):
        plain.unmask(token, KEY + "!")


def test_markup_is_not_taken_for_tokens():
    text = "<xs:nonNegativeIntegerValue> <urn:uuid:123e4567-e89b-12d3-a456-426614174000> Zork"
    assert plain.unmask(plain.mask(text, tm.keywords(["Zork"]), style=ENCRYPTED), KEY) == text


def test_a_second_mask_loses_no_token():
    once = plain.mask("Zork met Blip", tm.keywords({"Zork": "PERSON"}), style=ENCRYPTED)
    inside = tm.keywords(["PERSON", once[12:18]], whole_words=False)
    assert plain.mask(once, inside, style=ENCRYPTED) == once
    for finder in (tm.whole(), tm.keywords([once[20:]], whole_words=False), tm.keywords(["Blip"])):
        assert plain.unmask(plain.mask(once, finder, style=ENCRYPTED), KEY) == "Zork met Blip"
    other = KEY.upper()
    twice = plain.mask(once, inside, style=tm.styles.encrypted(other))
    assert plain.unmask(twice, other) == once


@pytest.mark.parametrize("make", [tm.styles.encrypted, tm.styles.hashed, lambda key: plain.unmask("", key)])
def test_a_key_is_long_enough_and_never_shown(make):
    with pytest.raises(tm.UsageError, match="at least 16 bytes"):
        make("fifteen letters")
    assert KEY not in repr(make(KEY))


def test_a_custom_style(door):
    style = tm.styles.custom(lambda text, label: f"{label[0]}{len(text)}")
    table = {"id": [1, 2], "text": ["@zork #é", None]}
    assert door.call(tm.mask, table, [tm.mentions(), tm.hashtags()], style=style) == ["M5 H2", None]


def test_a_custom_function_sees_each_pair_once_in_all_batches():
    seen = []
    style = tm.styles.custom(lambda *pair: seen.append(pair) or str(len(seen)))
    masked = tm.mask(pa.array(["@zork and @blip, in a longer row"] * 300_000), tm.mentions(), style=style)
    assert sorted(seen) == [("@blip", "MENTION"), ("@zork", "MENTION")]
    assert len(masked.unique()) == 1


def test_a_custom_style_shows_no_text():
    with pytest.raises(tm.DataError, match=r"KeyError, at line \d+ of .*test_styles") as caught:
        styled("Zork".upper(), tm.styles.custom(lambda text, label: {}[text]))
    assert caught.value.__context__ is None
    assert "ZORK" not in "".join(traceback.format_exception(caught.value))
    with pytest.raises(tm.UsageError, match="must return a str, not NoneType"):
        styled("Zork", tm.styles.custom(lambda text, label: None))
    used = tm.styles.custom(min)
    assert styled("Zork", used) == "P"
    assert not re.search(b"Zork", pickle.dumps(used))
