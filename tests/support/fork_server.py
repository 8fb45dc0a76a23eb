"""A Python that imports some modules once, then forks for each request. `warm.py` runs it.

Its arguments are the descriptor of its socket, and the modules.
"""

import fcntl
import gc
import importlib
import json
import os
import random
import socket
import sys
import time


def next_request(requests):
    """It returns only in a fork. That is an orphan by then, and the test process has adopted it."""
    while True:
        message, descriptors, _, _ = socket.recv_fds(requests, 1 << 17, 32)
        if not message:
            os._exit(0)
        if not (go_between := os.fork()):
            go_between = os.getpid()
            if pid := os.fork():
                os.write(descriptors[0], str(pid).encode())
                os._exit(0)
            while os.getppid() == go_between:
                time.sleep(0.001)
            requests.close()
            os.close(descriptors[0])
            return json.loads(message), descriptors[1:]
        os.waitpid(go_between, 0)
        for descriptor in descriptors:
            os.close(descriptor)


def renumber(descriptors, numbers):
    out_of_the_way = [fcntl.fcntl(one, fcntl.F_DUPFD, max(numbers) + 1) for one in descriptors]
    for descriptor in descriptors:
        os.close(descriptor)
    for descriptor, number in zip(out_of_the_way, numbers, strict=True):
        os.dup2(descriptor, number)
        os.close(descriptor)


def draw_afresh():
    """Forks that shared their random numbers would hide a missing seed."""
    random.seed()
    importlib.import_module("numpy.random").seed()
    if torch := sys.modules.get("torch"):
        torch.seed()


if __name__ == "__main__":
    gc.disable()
    for module in sys.argv[2:]:
        importlib.import_module(module)
    importlib.import_module("sonic_agents.games.catalog").Catalog().games()  # It is cached.
    importlib.import_module("chardet").detect(b"Its first call loads its models.")
    gc.freeze()
    gc.enable()
    request, descriptors = next_request(socket.socket(fileno=int(sys.argv[1])))
    renumber(descriptors, request["descriptors"])
    os.chdir(request["folder"])
    os.environ.clear()
    os.environ.update(request["environment"])
    importlib.invalidate_caches()
    draw_afresh()
    sys.argv[:] = ["-c", *request["arguments"]]
    exec(request["code"], {"__name__": "__main__"})
