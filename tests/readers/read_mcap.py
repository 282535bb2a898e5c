"""Reads recordings with the `mcap` package, checking every CRC, and prints their metadata."""

import json
import sys

from mcap.reader import NonSeekingReader, SeekingReader

for path in sys.argv[1:]:
    with open(path, "rb") as file:
        scanned = list(NonSeekingReader(file, validate_crcs=True).iter_messages())
    with open(path, "rb") as file:
        reader = SeekingReader(file, validate_crcs=True)
        assert reader.get_header().profile.startswith("ipcscope/"), path
        assert len(list(reader.iter_messages())) == len(scanned), path
        metadata = {record.name: record.metadata for record in reader.iter_metadata()}
    (manifest,) = (message for _, channel, message in scanned if channel.topic == "manifest")
    assert json.loads(manifest.data).get("labels", {}) == metadata.get("labels", {}), path
    batches = [message.sequence for _, channel, message in scanned if channel.topic == "batches"]
    assert batches and batches == list(range(len(batches))), path
    print(json.dumps(metadata))
