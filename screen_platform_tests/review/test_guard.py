"""Who may ask the review server for what."""

import json

import pytest
import yaml

from screen_platform.review.web import MOST_BYTES
from screen_platform_tests.review.reviewing import review_server
from screen_platform_tests.simulated import Folder, Lab

PAGE, SAVE = "/screens/pilot", "/screens/pilot/decisions"
NOTE = {"decisions": [{"plate": "P1", "action": "note"}], "by": "typed", "reason": "why"}
PROXY = {"url": "https://screening.example.org:8443/review/", "user_header": "X-Remote-User"}


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    root = tmp_path_factory.mktemp("guard")
    lab, folder = Lab(root / "home"), Folder(root / "pilot")
    lab.run(folder)
    with review_server(lab.home) as server:
        yield lab, folder, server, server.view("pilot")["version"]


@pytest.fixture
def site(running):
    lab, folder, server, version = running

    def configure(**review):
        (lab.home.root / "platform.yaml").write_text(yaml.safe_dump({"review": review}))

    configure()
    yield server, NOTE | {"version": version}, folder.path / "decisions.csv", configure
    (folder.path / "decisions.csv").unlink(missing_ok=True)


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "rebound.example:3001"},
        {"Host": "localhost.rebound.example"},
        {"Host": "localhost:1@rebound.example"},
        {"Host": ""},
        {"Host": "rebound.example", "X-Forwarded-Host": "localhost"},
        {"Origin": "https://other.example"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "navigate", "Sec-Fetch-Dest": "iframe"},
    ],
)
def test_another_site_can_neither_read_nor_decide(site, headers):
    server, note, file, _ = site
    for answer in (server.get(PAGE, headers), server.post(SAVE, note, headers)):
        assert answer.status == 403
        assert "pilot" not in answer.text
    assert not file.exists()


def test_a_link_from_another_site_opens_the_page_but_a_form_saves_nothing(site):
    server, note, file, _ = site
    link = {
        "Sec-Fetch-Site": "cross-site",
        "Sec-Fetch-Mode": "navigate",
        "Sec-Fetch-Dest": "document",
    }
    assert server.get(PAGE, link).status == 200
    assert server.post(SAVE, note, link).status == 403
    assert server.post(SAVE, note, {"Content-Type": "text/plain"}).status == 415
    assert server.get(SAVE).status == 405
    assert not file.exists()


@pytest.mark.parametrize("host", ["localhost:8001", "LOCALHOST", "[::1]:3001", "bench7:3001"])
def test_the_machines_own_names_answer_also_through_a_tunnel(site, host):
    server, *_, configure = site
    configure(hosts=["Bench7"])
    assert server.get(PAGE, {"Host": host, "Origin": f"http://{host.lower()}"}).status == 200


def test_no_answer_can_be_framed_or_run_other_scripts(site):
    server = site[0]
    for path in (PAGE, f"{PAGE}/waiting", "/nowhere"):
        headers = server.get(path).headers
        assert "frame-ancestors 'none'" in headers["Content-Security-Policy"]
        assert "default-src 'none'" in headers["Content-Security-Policy"]
        assert headers["X-Content-Type-Options"] == "nosniff"
        assert "Access-Control-Allow-Origin" not in headers


@pytest.mark.parametrize(
    "path",
    [
        *("/screens/..", "/screens/%2e%2e", "/screens/..%2Fscreens%2Fpilot", "/screens/pilot%00"),
        *("/platform.yaml", "/screens/pilot/screen.yaml", "/../warehouse.duckdb"),
        "/screens/pilot/blocks/{edition}/0/../../state.json",
    ],
)
def test_no_path_leads_to_a_file(site, path):
    server = site[0]
    assert server.get(path.format(**server.view("pilot"))).status == 404


def test_looking_and_previewing_change_no_file(site, running):
    server, note, file, _ = site

    def files():
        return {p: p.stat().st_mtime_ns for p in file.parents[1].rglob("*") if p.is_file()}

    before = files()
    for part in ("", "/waiting", "/limits", "/progress"):
        assert server.get(PAGE + part).status == 200
    assert server.post(f"{PAGE}/preview", {"decisions": note["decisions"]}).status == 200
    assert files() == before


@pytest.mark.parametrize("is_chunked", [False, True])
def test_a_request_over_the_limit_is_refused(site, is_chunked):
    server, note, file, _ = site
    body = json.dumps(note).encode().ljust(MOST_BYTES + 1)
    sent = iter([body[:1000], body[1000:]]) if is_chunked else body
    answer = server.send("POST", SAVE, sent, {"Content-Type": "application/json"})
    assert (answer.status, file.exists()) == (413, False)
    assert "1,048,576 bytes" in answer.text


def test_a_user_header_counts_for_nothing_unless_the_home_names_it(site):
    server, note, file, _ = site
    assert server.post(SAVE, note, {"X-Remote-User": "claimed"}).status == 200
    assert ",typed," in file.read_text()


def test_behind_the_proxy_the_logged_in_user_signs(site):
    server, note, file, configure = site
    configure(**PROXY, dagster_url="https://screening.example.org")
    proxied = {"Host": "screening.example.org", "Origin": "https://screening.example.org:8443"}
    assert server.post(SAVE, note, proxied).status == 403
    proxied["X-Remote-User"] = "zoë".encode()
    own_by = note | {"decisions": [{"plate": "P1", "action": "note", "by": "other"}]}
    assert server.post(SAVE, own_by, proxied).status == 400
    assert server.post(SAVE, note, proxied).status == 200
    assert [row.split(",")[6] for row in file.read_text().splitlines()] == ["by", "zoë"]

    page = server.get(PAGE, proxied).text
    assert 'href="https://screening.example.org/reports/pilot.html"' in page
    assert server.get("/pilot", proxied).headers["Location"] == "screens/pilot"
    assert 'href="/' not in page
    assert 'src="/' not in page


def test_a_broken_platform_yaml_does_not_lift_the_log_in(site, running):
    server, *_, configure = site
    configure(**PROXY)
    assert server.get(PAGE).status == 403
    (running[0].home.root / "platform.yaml").write_text("review: [")
    assert server.get(PAGE).status == 403


def test_the_offline_report_has_no_server_code(running):
    text = running[0].home.deliverables("pilot")["report"].read_text()
    for trace in ("review-bar", "saveDecisions", "connect-src", "data-pages"):
        assert trace not in text
