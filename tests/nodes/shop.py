"""The service in the rig's pods. It takes one request at a time, and spends CPU on each."""

import signal
import socket
import time

PORT = 8080
WORK_S = 0.01
# A longer gap between two readings of the clock was spent off the CPU.
LONGEST_STEP_S = 0.0005

stopping = False


def stop(*_):
    global stopping
    stopping = True


def work():
    """Reading the thread's CPU clock would make the kernel charge its quota sooner."""
    done, last = 0, time.monotonic()
    while done < WORK_S:
        now = time.monotonic()
        done += min(now - last, LONGEST_STEP_S)
        last = now


def answer(link):
    link.settimeout(5)
    request = b""
    while b"\r\n\r\n" not in request:
        part = link.recv(4096)
        if not part:  # The kubelet's probe only connects.
            return
        request += part
    work()
    link.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 3\r\nConnection: close\r\n\r\nok\n")


def main():
    signal.signal(signal.SIGTERM, stop)
    listener = socket.create_server(("", PORT), backlog=50)
    listener.settimeout(0.5)
    while True:
        try:
            link, _ = listener.accept()
        except TimeoutError:
            if stopping:  # Only now is the queue empty.
                return
            continue
        with link:
            try:
                answer(link)
            except OSError as error:
                print(error, flush=True)


if __name__ == "__main__":
    main()
