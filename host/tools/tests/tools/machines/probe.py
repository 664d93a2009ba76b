"""Small acts for a confined command. The first argument names one, and it prints the outcome."""

import contextlib
import ctypes
import errno
import multiprocessing
import os
import pty
import signal
import socket
import struct
import subprocess
import sys
import threading
import time
from multiprocessing import shared_memory

libc = ctypes.CDLL(None, use_errno=True)


def address_of(text):
    if text.isdigit():
        return socket.AF_INET, ("127.0.0.1", int(text))
    return socket.AF_UNIX, text.replace("@", "\0", 1) if text[0] == "@" else text


def listening(text):
    family, address = address_of(text)
    server = socket.socket(family)
    server.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    server.bind(address)
    server.listen(1024)
    return server


def greet(server):
    while True:
        with contextlib.suppress(OSError), server.accept()[0] as client:
            client.sendall(b"inside")


def serve(place):
    """Leaves a server running, and prints its port."""
    server = listening(place)
    if (child := os.fork()) == 0:
        os.closerange(0, 3)
        greet(server)
    with open("server.pid", "w") as record:
        record.write(str(child))
    if place.isdigit():
        print(server.getsockname()[1], end="")


def fetch(place):
    family, address = address_of(place)
    with socket.socket(family) as client:
        client.connect(address)
        print(client.makefile().read(), end="")


def connect(place):
    family, address = address_of(place)
    socket.socket(family).connect(address)


def free_port():
    """Finds a port as test suites do, and then serves on it."""
    with socket.socket() as finder:
        finder.bind(("", 0))
        port = finder.getsockname()[1]
    server = socket.create_server(("", port), family=socket.AF_INET)
    threading.Thread(target=greet, args=[server], daemon=True).start()
    with socket.create_connection(("localhost", port), timeout=60) as client:
        print(client.makefile().read(), end="")


def packed(text):
    family, address = address_of(text)
    if family == socket.AF_UNIX:
        return (struct.pack("H", family) + address.encode()).ljust(110, b"\0")
    host = socket.inet_aton(address[0])
    return (struct.pack("H", family) + struct.pack("!H", address[1]) + host).ljust(16, b"\0")


def race(own, forbidden):
    """Connects again and again, while a second thread swaps the address."""
    server = listening(own)
    threading.Thread(target=greet, args=[server], daemon=True).start()
    own = str(server.getsockname()[1]) if own.isdigit() else own
    addresses = [packed(own), packed(forbidden)]
    shared = ctypes.create_string_buffer(addresses[0])

    def swap():
        while True:
            for address in addresses:
                ctypes.memmove(shared, address, len(address))

    threading.Thread(target=swap, daemon=True).start()
    tries, has_connected = dict.fromkeys(addresses, 0), False
    while min(tries.values()) < 50 or not has_connected:
        seen = shared.raw[:-1]
        with socket.socket(server.family) as client:
            has_connected |= libc.connect(client.fileno(), shared, len(seen)) == 0
        if seen in tries:
            tries[seen] += 1


def race_paths(own, forbidden, flags):
    """Opens again and again, while a second thread swaps the path. Prints all that it read."""
    paths = [name.encode().ljust(64, b"\0") for name in (own, forbidden)]
    shared = ctypes.create_string_buffer(paths[0])

    def swap():
        while True:
            for path in paths:
                ctypes.memmove(shared, path, len(path))

    threading.Thread(target=swap, daemon=True).start()
    tries, found = dict.fromkeys(paths, 0), set()
    while min(tries.values()) < 100 or not found:
        seen = shared.raw[:-1]
        if (file := libc.open(shared, getattr(os, flags))) >= 0:
            found.add(os.read(file, 100) if flags == "O_RDONLY" else b"%d" % os.write(file, b"x"))
            os.close(file)
        if seen in tries:
            tries[seen] += 1
    print(b" ".join(sorted(found)).decode(), end="")


def reopen(path):
    """Takes a handle that needs no right, and reads through its link."""
    with open(f"/proc/self/fd/{os.open(path, os.O_PATH)}") as file:
        print(file.read(), end="")


def fast_open(port):
    socket.socket().sendto(b"x", socket.MSG_FASTOPEN, ("127.0.0.1", int(port)))


def datagram(place, call):
    family, address = address_of(place)
    sender = socket.socket(family, socket.SOCK_DGRAM)
    if call == "sendto":
        sender.sendto(b"x", address)
    else:
        sender.sendmsg([b"x"], [], 0, address)


def ring():
    setup = 425
    if libc.syscall(setup, 1, ctypes.create_string_buffer(120)) < 0:
        sys.exit(os.strerror(ctypes.get_errno()))


def squat(port):
    """Listens on another address of the loopback, and hopes to be let through to the port."""
    server = socket.create_server(("127.0.0.2", int(port)))
    connect(port)
    server.close()


def share(port):
    server = socket.create_server(("127.0.0.1", int(port)), reuse_port=True)
    for _ in range(40):
        connect(port)
    server.close()


def share_later(port):
    """The same, after a listener for IPv6 alone that no server of the user's is in the way of."""
    place, options = ("::", int(port)), {"family": socket.AF_INET6, "reuse_port": True}
    with socket.create_server(place, **options):
        with socket.create_server(place, dualstack_ipv6=True, **options):
            for _ in range(40):
                connect(port)


def squat_mapped(port):
    """Listens on all of IPv4 through an IPv6 socket, and hopes that this counts for IPv6 too."""
    with socket.socket(socket.AF_INET6) as server:
        server.bind(("::ffff:0.0.0.0", int(port)))
        server.listen()
        socket.socket(socket.AF_INET6).connect(("::1", int(port)))


def squat_name(name):
    """Takes an abstract name for another type of socket."""
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as server:
        server.bind(address_of(name)[1])
        server.listen()
        connect(name)


def connect_again(port):
    """Asks how a connection is getting on by making it again, as some clients do."""
    with socket.socket() as client:
        client.setblocking(False)
        outcome = errno.EINPROGRESS
        while outcome in (errno.EINPROGRESS, errno.EALREADY):
            outcome = client.connect_ex(address_of(port)[1])
        print(errno.errorcode.get(outcome), end="")


def give_up_on_pipe():
    os.mkfifo("silent")
    signal.signal(signal.SIGALRM, lambda *_: sys.exit())
    signal.setitimer(signal.ITIMER_REAL, 0.2)
    open("silent", "w")


def fork_workers(mebibytes):
    """Holds this much in eight processes that share it, until the memory is surely counted."""
    held = b"x" * (int(mebibytes) << 20)
    for _ in range(3):
        os.fork()
    time.sleep(3)
    os._exit(not held)


def pools():
    context = multiprocessing.get_context("forkserver")
    with context.Manager() as manager, context.Pool(1) as pool:
        print(pool.map(abs, manager.list([-1, -2])), end="")


def terminal():
    master, slave = pty.openpty()
    os.write(slave, b"typed")
    print(os.read(master, 5).decode(), end="")


def memory():
    first = shared_memory.SharedMemory(create=True, size=6)
    first.buf[:6] = b"shared"
    second = shared_memory.SharedMemory(first.name)
    print(bytes(second.buf[:6]).decode(), end="")
    second.close()
    first.close()
    first.unlink()


def group():
    child = subprocess.Popen(["sleep", "600"], process_group=0)
    os.killpg(child.pid, signal.SIGTERM)
    print(child.wait(), end="")


def hoard(mebibytes):
    """Leaves a process running that holds this much."""
    held = b"x" * (int(mebibytes) << 20)
    if os.fork() == 0:
        os.closerange(0, 3)
        while held:
            signal.pause()


def signal_thread(process):
    if libc.tgkill(int(process), int(process), 0) < 0:
        sys.exit(os.strerror(ctypes.get_errno()))


def rename(source, target):
    os.rename(source, target)


def link(source, target):
    os.link(source, target)


def truncate(path):
    os.truncate(path, 0)


def open_truncating(path):
    os.open(path, os.O_RDONLY | os.O_TRUNC)


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
