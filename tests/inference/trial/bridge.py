"""Stands where the proxy expects a stdio server, and joins it to the relay in the trial's own process.

Its arguments are the real server's command. It has no use for them, but the proxy may: they name the server's roots.
"""

import os
import socket
import sys
import threading

relay = socket.create_connection(("127.0.0.1", int(os.environ["TRIAL_RELAY_PORT"])))
relay.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)


def answer():
    for line in relay.makefile("rb"):
        sys.stdout.buffer.write(line)
        sys.stdout.buffer.flush()


answering = threading.Thread(target=answer)
answering.start()
for request in sys.stdin.buffer:
    relay.sendall(request)
relay.shutdown(socket.SHUT_WR)
answering.join()
