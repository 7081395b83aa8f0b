"""Each producer's own output shape. The text starts with an emoji that every unit counts differently."""

import pyarrow as pa
import pytest

import textmill as tm

TEXT = "👩‍🔬 Zork left"
MASKED = "👩‍🔬 <P> left"
SHAPES = [
    (
        "azure",
        {
            "text": "Zork",
            "category": "P",
            "subcategory": "",
            "offset": 2,
            "length": 4,
            "confidenceScore": 0.9,
        },
    ),
    ("azure-python", {"text": "Zork", "category": "P", "length": 4, "offset": 4, "confidence_score": 0.9}),
    ("azure-dotnet", {"Text": "Zork", "Category": "P", "Offset": 6, "Length": 4, "ConfidenceScore": 0.9}),
    ("comprehend", {"Score": 0.9, "Type": "P", "BeginOffset": 4, "EndOffset": 8}),
    (
        "dlp",
        {
            "quote": "Zork",
            "infoType": {"name": "P"},
            "location": {
                "byteRange": {"start": "12", "end": "16"},
                "codepointRange": {"start": "4", "end": "8"},
            },
        },
    ),
    (
        "dlp",
        {"quote": "", "info_type": {"name": "P"}, "location": {"codepoint_range": {"start": 4, "end": 8}}},
    ),
    ("dlp", {"infoType": {"name": "P"}, "location": {"byteRange": {"start": "12", "end": "16"}}}),
    ("presidio", {"entity_type": "P", "start": 4, "end": 8, "score": 0.85}),
    (
        "spacy",
        {"text": "Zork", "start": 1, "end": 2, "start_char": 4, "end_char": 8, "label": 380, "label_": "P"},
    ),
    ("spacy", {"start": 4, "end": 8, "label": "P"}),
    ("huggingface", {"entity_group": "P", "score": 0.9, "word": "zo ##rk", "start": 4, "end": 8}),
    ("huggingface", {"entity": "P", "score": 0.9, "index": 2, "word": "ĠZork", "start": 4, "end": 8}),
    (
        "spark-nlp",
        {
            "annotatorType": "chunk",
            "begin": 6,
            "end": 9,
            "result": "Zork",
            "metadata": {"sentence": "0", "entity": "P"},
        },
    ),
]


@pytest.mark.parametrize(("producer", "span"), SHAPES, ids=[producer for producer, _ in SHAPES])
def test_shape(engine, producer, span):
    options = {"producer": producer, "relocate": False}
    table = engine.frame(pa.Table.from_pylist([{"id": 1, **span}]))
    for finder in (tm.spans("spans", **options), tm.spans(table, on="id", **options)):
        assert engine.call(
            tm.mask, {"id": [1], "text": [TEXT], "spans": [[span]]}, finder, style=tm.styles.label()
        ) == [MASKED]


def test_spark_nlp_keeps_its_label_in_a_map(engine):
    kind = pa.struct(
        {
            "begin": pa.int32(),
            "end": pa.int32(),
            "result": pa.string(),
            "metadata": pa.map_(pa.string(), pa.string()),
        }
    )
    spans = pa.array(
        [[{"begin": 6, "end": 9, "result": "Zork", "metadata": [("sentence", "0"), ("entity", "P")]}]],
        pa.list_(kind),
    )
    assert engine.call(
        tm.mask,
        {"text": [TEXT], "spans": spans},
        tm.spans("spans", producer="spark-nlp"),
        style=tm.styles.label(),
    ) == [MASKED]


def test_dlp_falls_back_to_bytes_span_by_span():
    spans = [
        {"location": {"codepointRange": {"end": "3"}}},
        {"location": {"byteRange": {"start": "12", "end": "16"}}},
    ]
    frame = pa.table({"t": [TEXT, TEXT], "s": [spans, [{"location": None}]]})
    assert tm.mask(frame, tm.spans("s", producer="dlp"), column="t", on_bad="null")["t"].to_pylist() == [
        "*** **** left",
        None,
    ]


def masked_by(producer, text, spans):
    frame = pa.table({"t": [text], "s": [spans]})
    return tm.mask(
        frame, tm.spans("s", producer=producer, relocate=False), column="t", style=tm.styles.label()
    )["t"].to_pylist()


def test_the_real_presidio():
    presidio = pytest.importorskip("presidio_analyzer")
    recogniser = presidio.PatternRecognizer("P", deny_list=["Zork"])
    assert masked_by(
        "presidio",
        TEXT,
        [result.to_dict() | {"analysis_explanation": None} for result in recogniser.analyze(TEXT, ["P"])],
    ) == [MASKED]


def test_the_real_spacy():
    language = pytest.importorskip("spacy").blank("en")
    language.add_pipe("entity_ruler").add_patterns([{"label": "P", "pattern": "Zork"}])
    document = language(TEXT)
    attributes = ["text", "start", "end", "start_char", "end_char", "label", "label_"]
    entities = [
        {
            name: str(value) if (value := getattr(entity, name)) and name == "label" else value
            for name in attributes
        }
        for entity in document.ents
    ]
    assert (
        masked_by("spacy", TEXT, entities) == masked_by("spacy", TEXT, document.to_json()["ents"]) == [MASKED]
    )
