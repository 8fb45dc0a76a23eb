"""Bare gym-remote peers, written from the protocol's description and not from our code."""

import json
import socket

DESCRIPTION = {
    "ac": ["int_fold", "[2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2],", {"n": "12", "type": "MultiBinary"}],
    "ob": ["np", '(224, 320, 3), dtype("|u1")', {"type": "Box", "shape": "(224, 320, 3)"}],
    "reward": ["float", None, {}],
    "done": ["bool", None, {}],
    "reset": ["bool", None, {}],
}


def encode(kind, content):
    return json.dumps({"type": kind, "content": content}).encode() + b"\f"


class Peer:
    def __init__(self, stream):
        self.stream, self.buffer = stream, b""
        stream.settimeout(30)

    @classmethod
    def dial(cls, path):
        stream = socket.socket(socket.AF_UNIX)
        stream.connect(str(path))
        return cls(stream)

    def send(self, kind, content):
        self.stream.sendall(encode(kind, content))

    def receive(self):
        while b"\f" not in self.buffer:
            data = self.stream.recv(4096)
            assert data, "hung up"
            self.buffer += data
        text, _, self.buffer = self.buffer.partition(b"\f")
        message = json.loads(text)
        return message["type"], message["content"]

    def update(self, **content):
        self.send("update", content)
        return self.receive()
