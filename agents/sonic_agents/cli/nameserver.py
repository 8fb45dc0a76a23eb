import argparse
import signal

from sonic_agents.cli import options
from sonic_agents.config.workers import NAME_SERVER_PORT, Address
from sonic_agents.workers.pyro import names, wire
from sonic_agents.workers.pyro.credentials import Credentials

EXAMPLE = "sonic-agents nameserver --port 9090"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_listening_arguments(parser, NAME_SERVER_PORT)


def run(args: argparse.Namespace) -> None:
    credentials = Credentials.from_environment(serving=True)
    server = wire.Server(Address(args.host, args.port), credentials, names.NAME, names.NameServer())
    server.start()
    print(f"pyro://{server.address}", flush=True)
    while True:
        signal.pause()
