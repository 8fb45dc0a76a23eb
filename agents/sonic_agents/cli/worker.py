import argparse
import logging

import psutil

from sonic_agents.cli import options
from sonic_agents.config.workers import NAME_SERVER_PORT, Address
from sonic_agents.errors import UserError
from sonic_agents.machine.processes import exit_unless
from sonic_agents.workers.pyro import wire, worker
from sonic_agents.workers.pyro.credentials import Credentials

logger = logging.getLogger(__name__)

EXAMPLE = "sonic-agents worker --ns-host 127.0.0.1 --ns-port 9090"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_listening_arguments(parser, 0)
    add, host, port = parser.add_argument, options.host, options.port
    add("--ns-host", type=host, default="127.0.0.1", metavar="H", help="the name server's host")
    add("--ns-port", type=port, default=NAME_SERVER_PORT, metavar="P", help="default: %(default)s")
    add("--nat-host", type=host, metavar="H", help="where the learner reaches it, if not --host")
    add("--nat-port", type=port, metavar="P", help="the same, if not --port")
    options.add_allow(parser, "a learner's tasks")
    add("--stop-with", type=options.count, help=argparse.SUPPRESS)  # A process id.


def run(args: argparse.Namespace) -> None:
    if not args.ns_port:
        raise UserError("--ns-port should be the port that the name server printed, not 0.")
    if args.stop_with:
        exit_unless(lambda: _is_running(args.stop_with))
    credentials, service = (
        Credentials.from_environment(serving=True),
        worker.WorkerService(args.allow),
    )
    address = Address(args.host, args.port)
    server = wire.Server(address, credentials, worker.NAME, service, args.nat_host, service.leave)
    server.start()
    print(server.address, flush=True)
    public = Address(args.nat_host or args.host, args.nat_port or server.address.port)
    if wire.is_loopback(public.host) and not wire.is_loopback(args.ns_host):
        logger.warning("Only a learner on this machine can reach %s. See --host.", public)
    worker.keep_registered(public, Address(args.ns_host, args.ns_port), credentials)


def _is_running(pid: int) -> bool:
    try:
        return bool(psutil.Process(pid).status() != psutil.STATUS_ZOMBIE)
    except psutil.NoSuchProcess:
        return False
