"""Commands that are killed midway, in processes of their own."""

import signal
import subprocess
import sys

# Runs a command, and kills it just after the statement, or the line of progress, that begins with the first argument.
KILLED = """
import logging, os, signal, sys
from kgalign.cli import main
from kgalign.graphdb.batching import Writer
from kgalign.graphdb.database import Transaction

def deadly(function, text):
    def call(*given, **named):
        found = function(*given, **named)
        if text(*given).startswith(sys.argv[1]):
            os.kill(os.getpid(), signal.SIGKILL)
        return found
    return call

Transaction.run = deadly(Transaction.run, lambda self, name: name)
logging.Handler.handle = deadly(logging.Handler.handle, lambda self, record: record.getMessage())
main(sys.argv[2:])
"""
QUICKLY = ["--no-text", "--device", "cpu", "--set", "dimensions=16", "--set", "max_epochs=3"]


def killed(after, *line):
    done = subprocess.run([sys.executable, "-c", KILLED, after, *map(str, line)], capture_output=True, text=True)
    assert done.returncode == -signal.SIGKILL, done.stderr
