"""The main jobs on one made-up row each, before and after."""

import pyarrow as pa

import textmill as tm


def show(job, text, verb, *arguments, **columns):
    table = pa.table({"id": [1], "text": [text], **columns})
    after = verb(table, *arguments, column="text", into="after")["after"][0].as_py()
    print(f"\n{job}\n  before: {text}\n  after:  {after}", flush=True)


spans = pa.table({"id": [1], "offset": [34], "length": [4], "content": ["Zork"]})
show("Replace whole words", "AS met the FAST team in NYC", tm.replace, {"AS": "Alan Sir", "NYC": "New York"})
show(
    "Mask by spans from another table (this one's offset is wrong)",
    "Lorem ipsum Zork dolor sit amet, consectetur",
    tm.mask,
    tm.spans(spans, on="id"),
)
show("Mask personal data", "Mail zork@example.org or call +44 20 7946 0958", tm.mask, tm.pii())
show("Decode HTML entities", "Fish &amp; chips &gt; salad: /menu?a=1&copy=2", tm.unescape_html)
show("Fill a template", "50% off %item until %day", tm.fill, item=["tea"], day=["Friday"])
show("Extract mentions", "RT @zork: ask @blip_2, not box@example.org", tm.extract, tm.mentions())
