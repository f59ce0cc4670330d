"""An encoder that needs no download."""

import hashlib

import numpy as np


class HashingEncoder:
    name = "hashing"

    def encode(self, texts):
        digests = [hashlib.sha256(text.encode()).digest() for text in texts]
        vectors = np.array([list(digest) for digest in digests], float).reshape(-1, 32) - 127.5
        return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float16)
