"""What a harness starts as its hook and as its MCP server: a pipe to the runner, which does the thinking.

It is run by its path in an isolated interpreter, and imports as little as it can, as every tool call waits for it.
"""

import _socket
import _thread
import os
import sys


def _send_input(connection: _socket.socket) -> None:
    while chunk := os.read(0, 2**16):
        connection.sendall(chunk)
    connection.shutdown(_socket.SHUT_WR)


def main(desk: str, step: str) -> int:
    with open(desk, "rb") as file:
        port, token = file.read().split()
    connection = _socket.socket()
    connection.connect(("127.0.0.1", int(port)))
    connection.sendall(b"%s %s\n" % (token, step.encode()))
    _thread.start_new_thread(_send_input, (connection,))
    if step == "tools":
        while chunk := connection.recv(2**16):
            sys.stdout.buffer.write(chunk)
            sys.stdout.flush()
        return 0
    answer = b"".join(iter(lambda: connection.recv(2**16), b""))
    status, out, err = (answer or b"2\0\0the runner gave no answer").split(b"\0")
    sys.stdout.buffer.write(out)
    sys.stderr.buffer.write(err)
    return int(status)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
