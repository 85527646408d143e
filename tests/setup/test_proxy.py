"""Downloads through a SOCKS proxy on loopback."""

import os
import select
import socket
import threading
from socketserver import BaseRequestHandler, ThreadingTCPServer

import pytest

import made_up
from mortaudit.sources import fetch


class Socks(BaseRequestHandler):
    """RFC 1928 with no password. Whatever is asked for, it connects to the test's own server."""

    def handle(self):
        client = self.request
        client.recv(512)
        client.sendall(self.server.greeting)
        if not (request := client.recv(512)):
            return
        self.server.ports.append(int.from_bytes(request[-2:]))
        with socket.create_connection(self.server.target) as target:
            client.sendall(b"\x05\x00\x00\x01" + bytes(6))
            while data := (sender := select.select([client, target], [], [])[0][0]).recv(65536):
                (target if sender is client else client).sendall(data)


@pytest.fixture
def who_server(home, monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setattr(fetch, "PAUSES", ())
    with made_up.serving(made_up.release([made_up.world(["DNK"])])) as server:
        yield server


@pytest.fixture
def proxy(who_server):
    with ThreadingTCPServer(("127.0.0.1", 0), Socks) as server:
        server.target, server.ports, server.greeting = who_server.server_address, [], b"\x05\x00"
        server.daemon_threads = True  # A client that gives up may leave its socket open.
        server.address = f"127.0.0.1:{server.server_address[1]}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize("scheme", ["socks5", "socks5h"])
def test_fetch_goes_through_the_proxy(cli, who_server, proxy, monkeypatch, scheme):
    monkeypatch.setenv("ALL_PROXY", f"{scheme}://{proxy.address}")
    assert cli("fetch", "--base-url", who_server.url).status == 0
    assert "morticd10_part1.zip" in who_server.sent
    assert set(proxy.ports) == {who_server.server_port}


def test_update_reads_the_live_site_through_the_proxy(
    cli, who_server, proxy, monkeypatch, tmp_path
):
    monkeypatch.setenv("ALL_PROXY", f"socks5://{proxy.address}")
    who_server.files["edition.json"] = b'{"format": 2}'
    places = ("--base-url", who_server.url, "--published", who_server.url, "--out", tmp_path / "a")
    assert "written by a later mortaudit" in cli("update", *places).err
    assert proxy.ports == [who_server.server_port]


@pytest.mark.parametrize("command", ["fetch", "update"])
@pytest.mark.parametrize(
    "address", ["socks://{}", "socks4://me:secret@{}", "http://{}x", "socks5://{}"]
)
def test_a_proxy_that_cannot_be_used_is_one_sentence(
    cli, who_server, proxy, monkeypatch, tmp_path, command, address
):
    proxy.greeting = b"HTTP/1.1 400 Bad Request\r\n\r\n"
    monkeypatch.setenv("ALL_PROXY", address.format(proxy.address))
    site = ("--published", who_server.url, "--out", tmp_path / "a") if command == "update" else ()
    run = cli(command, "--base-url", who_server.url, *site)
    assert run.status == 2
    assert "ALL_PROXY" in run.err
    assert "secret" not in run.err
