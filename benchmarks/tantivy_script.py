"""The plain script that `bm25` is timed against: KG PAIRS INDEX_FOLDER OUT. It keeps its index on disk."""

import gzip
import json
import re
import sys
from pathlib import Path

import tantivy

kg, pairs, folder, output = map(Path, sys.argv[1:])
schema = tantivy.SchemaBuilder().add_text_field("text", stored=True, tokenizer_name="en_stem").build()
is_new = not folder.exists()
folder.mkdir(parents=True, exist_ok=True)
index = tantivy.Index(schema, str(folder))
if is_new:
    writer = index.writer()
    for line in gzip.open(kg, "rt", encoding="utf-8"):  # noqa: SIM115
        relation, head, tail = (uri.split("/") for uri in line.split("\t", 4)[1:4])
        writer.add_document(tantivy.Document(text=f"{head[3]} {relation[2]} {tail[3]}".replace("_", " ")))
    writer.commit()
    writer.wait_merging_threads()
    index.reload()
searcher = index.searcher()
with output.open("w") as file:
    for line in gzip.open(pairs, "rt", encoding="utf-8"):  # noqa: SIM115
        query = index.parse_query(" ".join(re.findall(r"\w+", line.rpartition("\t")[0].lower())), ["text"])
        hits = searcher.search(query, 10, count=False).hits
        print(json.dumps([searcher.doc(address)["text"][0] for _, address in hits]), file=file)
