"""The embedding model.

`build` downloads a BERT encoder and has `graph` write it as int8 ONNX, once and in a process of its
own. `encoder` runs what was built. `embedder` ties the two together, caches vectors on disk and
embeds passages in the background.
"""
