"""Each producer's own output shape. The text starts with an emoji that every unit counts differently."""

from types import SimpleNamespace

import pandas as pd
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
    finder = tm.finder(lambda texts: [recogniser.analyze(text, ["P"]) for text in texts])
    assert tm.plain.mask(TEXT, finder, style=tm.styles.label()) == MASKED
    assert masked_objects(recogniser.analyze(TEXT, ["P"]), producer="presidio") == MASKED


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
    for function in (language.pipe, lambda texts: [each.ents for each in language.pipe(texts)]):
        assert tm.plain.mask(TEXT, tm.finder(function), style=tm.styles.label()) == MASKED
    assert masked_objects(document.ents, producer="spacy") == MASKED


def masked_objects(spans, **options):
    frame = pd.DataFrame({"t": [TEXT, "nobody"], "s": [spans, []]})
    masked = tm.mask(frame, tm.spans("s", **options), column="t", style=tm.styles.label())
    assert "Zork" not in str(masked["s"].tolist())
    return masked["t"][0]


@pytest.mark.parametrize(
    "span",
    [
        [4, 8, "P"],
        (4, 8, "P"),
        {"start_offset": 4, "end_offset": 8, "label": "P"},
        {"start": 4, "end": 8, "text": "Zork", "labels": ["P", "Q"]},
        {"type": "labels", "value": {"start": 4, "end": 8, "text": "Zork", "labels": ["P"]}},
        SimpleNamespace(offset=4, length=4, text="Zork", category="P", _private=object()),
    ],
    ids=["doccano", "tuple", "doccano's objects", "Label Studio", "Label Studio's result", "an object"],
)
def test_python_objects_in_pandas(span):
    assert masked_objects([span], unit="codepoint") == MASKED


@pytest.mark.slow
def test_the_real_sdks():
    azure = pytest.importorskip("azure.ai.textanalytics")
    dlp = pytest.importorskip("google.cloud.dlp_v2")
    entity = azure.PiiEntity(text="Zork", category="P", offset=4, length=4, confidence_score=0.9)
    assert masked_objects([entity], producer="azure-python") == MASKED
    finding = dlp.Finding(
        quote="Zork", info_type={"name": "P"}, location={"codepoint_range": {"start": 4, "end": 8}}
    )
    assert masked_objects(dlp.InspectResult(findings=[finding]).findings, producer="dlp") == MASKED
    results = [{"findings": [finding]}, {}, {"findings": [finding], "findings_truncated": True}]
    frame = pd.DataFrame({"t": TEXT, "s": [dlp.InspectContentResponse(result=each) for each in results]})
    masked = tm.mask(frame, tm.spans("s", producer="dlp"), column="t", on_bad="hide", style=tm.styles.label())
    assert masked["t"].tolist() == [MASKED, TEXT, "*" * len(TEXT)]
    assert "Zork" not in str(masked["s"].tolist())


@pytest.mark.parametrize(
    ("producer", "span"),
    [
        ("huggingface", {"entity_group": "P", "word": "Zork", "start": 4, "end": 8}),
        ("comprehend", {"Type": "P", "Text": "Zork", "BeginOffset": 4, "EndOffset": 8}),
        (None, {"label": "P", "text": "Zork", "content": "Zork", "start": 4, "end": 8}),
    ],
)
def test_a_text_that_checks_no_span_is_hidden_too(producer, span):
    assert masked_objects([span], producer=producer) == MASKED


FINDING = {"quote": "Zork", "location": {"codepointRange": {"end": "4"}}}


@pytest.mark.parametrize("name", ["reply", "reply.result", "reply.result.findings"])
def test_dlps_whole_reply(engine, name):
    results = [{"findings": [FINDING]}, {}, {"findings": [FINDING], "findingsTruncated": True}, None]
    frame = engine.frame(
        {"id": range(4), "t": ["Zork!"] * 4, "reply": [{"result": each} for each in results]}
    )
    rows = engine.rows(tm.mask(frame, tm.spans(name, producer="dlp"), column="t", on_bad="null"))
    assert [row["t"] for row in rows] == ["****!", "Zork!", None, None]
    assert "Zork" not in str([row["reply"] for row in rows])


@pytest.mark.parametrize("name", ["reply", "reply.result.findings"])
def test_dlps_replies_when_all_are_clean(name):
    frame = pa.table({"t": ["nobody"], "reply": [{"result": {}}]})
    assert tm.mask(frame, tm.spans(name, producer="dlp"), column="t") == frame
    with pytest.raises(tm.UsageError, match="no column"):
        tm.mask(
            frame.set_column(1, "reply", [[{"error": "quota"}]]), tm.spans(name, producer="dlp"), column="t"
        )


def test_dlps_replies_once_flattened():
    replies = [{"result": {}}, {"result": {"findings": [FINDING], "findingsTruncated": True}}]
    frame = pd.json_normalize(replies).assign(t="Zork!", id=[1, 2])
    table = pd.json_normalize(replies[1]["result"], "findings", ["findingsTruncated"]).assign(id=2)
    for finder in (tm.spans("result.findings", producer="dlp"), tm.spans(table, on="id", producer="dlp")):
        with pytest.raises(tm.DataError, match=r"cut short.*row index 1"):
            tm.mask(frame, finder, column="t")


def test_only_azure_parts_a_conjunct():
    assert masked_by("azure", "लक्ष्मी Zork", [{"offset": 5, "length": 4, "text": "Zork"}]) == [
        "लक्ष्मी <REDACTED>"
    ]
    frame = pa.table({"t": ["लक्ष्मी Zork"], "s": [[[3, 7]]]})
    assert tm.mask(frame, tm.spans("s", unit="grapheme"), column="t")["t"].to_pylist() == ["लक्ष्मी ****"]
