import os
import signal
import time

import psutil
import pytest


def test_needs_the_token_and_its_own_host_and_origin(make_cli, dashboard):
    cli = make_cli("usage")
    site = dashboard(cli)
    port = site.origin.rpartition(":")[2]
    listening = psutil.Process(site.process.pid).net_connections()
    assert {each.laddr.ip for each in listening} == {"127.0.0.1"}
    assert site.get("/api/about", Origin=site.origin)[0] == 200
    assert site.get("/api/about", Host=f"localhost:{port}")[0] == 200
    for name in ("about", "state", "usage", "panel", "model"):
        for shown in ("", "Bearer ", "Bearer é", f"Bearer {site.token[:-1]}"):
            assert site.get(f"/api/{name}", Authorization=shown)[0] == 401
    for path in ("/", "/api/usage"):
        for host in (f"example.invalid:{port}", "localhost.example.invalid"):
            assert site.get(path, Host=host)[0] == 403
        for origin in ("null", "http://example.invalid", "http://127.0.0.1:1"):
            assert site.get(path, Origin=origin)[0] == 403

    assert site.get("/api/usage?period=eon") == (
        400,
        {"error": "period is one of hour, day, week, all."},
    )
    assert site.get("/api/panel?name=Nothing")[0] == 404
    assert site.get("/api/panel?name=Tasks&project=/elsewhere")[0] == 404
    taken = cli("dashboard", "--port", port)
    assert taken.returncode == 1
    assert "Choose another --port" in taken.stderr


@pytest.mark.skipif(os.name == "nt", reason="needs SIGINT")
def test_ctrl_c_stops_it(make_cli, dashboard):
    site = dashboard(make_cli("usage"))
    assert site.get("/api/about")[0] == 200
    site.process.send_signal(signal.SIGINT)
    assert site.process.wait(30) == 0


def test_figures_over_time(make_cli, make_app, dashboard, monkeypatch):
    now = time.time()
    with make_app("usage") as app, monkeypatch.context() as patch:
        for hours in (50, 3, 3, 0.5):
            patch.setattr(time, "time", lambda hours=hours: now - hours * 3600)
            app.call("health_check")
    site = dashboard(make_cli("usage"))
    for period, calls in {"hour": [1], "day": [2, 1], "week": [1, 2, 1], "all": [1, 2, 1]}.items():
        data = site.get(f"/api/usage?period={period}")[1]
        buckets = data["timeline"]["buckets"]
        assert len(buckets) <= 61
        assert sum(each["calls"] for each in buckets) == data["totals"]["calls"] == sum(calls)
        assert [each["calls"] for each in buckets if each["p50"] is not None] == calls
        times = sorted(call["ms"] for call in data["recent"])
        assert data["timeline"]["p50"] == pytest.approx(times[(len(times) - 1) // 2], abs=0.01)
        assert data["timeline"]["p95"] == pytest.approx(times[-1], abs=0.01)
    assert site.get("/api/usage?project='+OR+1+--")[1]["totals"]["calls"] == 0


def test_looking_is_no_usage_and_loads_no_model(make_cli, dashboard):
    cli = make_cli("usage", "search", "files", "tracker")
    site = dashboard(cli)
    assert site.get("/api/model") == (200, "model: none, keywords only")
    assert "No tasks yet" in site.get("/api/panel?name=Tasks")[1]["empty"]
    assert "No calls yet" in cli("call", "usage_report", "scope=all").stdout
    if psutil.LINUX:
        mapped = [each.path for each in psutil.Process(site.process.pid).memory_maps()]
        assert not [path for path in mapped if "onnxruntime" in path]


def test_panels_work_with_the_daemon_turned_off(make_cli, dashboard):
    cli = make_cli("usage", "search", "files", "tracker", env={"AGENT_EMBEDDING_DAEMON": "0"})
    site = dashboard(cli)
    assert site.get("/api/state")[1]["daemon"] == "off"
    assert "No tasks yet" in site.get("/api/panel?name=Tasks")[1]["empty"]
    assert cli.daemon_pid() is None
