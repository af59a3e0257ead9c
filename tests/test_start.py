"""What start.py and the GPU advice say on computers that the tests only pretend to be."""

import subprocess
import sys

import pytest

import start
from fsdash import gpu_advice
from fsdash.gpu_advice import Card

TAGS = {"AMD64": "win-amd64", "ARM64": "win-arm64"}


def pretend(monkeypatch, system="Linux", machine="x86_64", python="3.12", mac="14.2", libc=("glibc", "2.36")):
    facts = {"system": system, "machine": machine, "mac_ver": (mac,), "libc_ver": libc}
    for name, value in (facts | {"python_version_tuple": (*python.split("."), "0")}).items():
        monkeypatch.setattr(start.platform, name, lambda value=value: value)
    monkeypatch.setattr(start.sysconfig, "get_platform", lambda: TAGS.get(machine))


@pytest.mark.parametrize(
    ("computer", "words"),
    [
        ({}, None),
        ({"system": "Darwin", "machine": "arm64", "python": "3.14"}, None),
        ({"system": "Windows", "machine": "AMD64"}, None),
        ({"python": "3.15"}, "3.11 to 3.14, and found only 3.15"),
        ({"python": "3.9"}, "Install Python 3.14"),
        ({"system": "Darwin"}, "Intel Macs"),
        ({"system": "Darwin", "machine": "arm64", "mac": "13.6"}, "macOS 14"),
        ({"system": "Windows", "machine": "ARM64"}, "64-bit Python for Intel"),
        ({"libc": ("musl", "1.2")}, "glibc 2.28"),
        ({"libc": ("glibc", "2.17")}, "glibc 2.28"),
    ],
)
def test_a_computer_that_the_pins_do_not_cover_is_told_what_it_needs(monkeypatch, computer, words):
    pretend(monkeypatch, **computer)
    assert words in start.python_problem() if words else start.python_problem() is None


@pytest.mark.parametrize("present", [True, False])
def test_on_too_new_a_python_another_is_used_or_nothing_is_run(monkeypatch, present):
    ran = []
    pretend(monkeypatch, python="3.15")
    monkeypatch.setattr(start, "succeeds", lambda *command: present and command[0] == "python3.12")
    monkeypatch.setattr(start.subprocess, "run", lambda command, **_: ran.append(command[:3]))
    if present:
        start.create_environment()
    else:
        with pytest.raises(SystemExit, match="Install Python"):
            start.create_environment()
    assert ran == [["python3.12", "-m", "venv"]] * present


def answers(monkeypatch, line):
    monkeypatch.setattr(gpu_advice, "_QUERY", [sys.executable, "-c", f"print({line!r})"])


@pytest.mark.parametrize(
    ("line", "build"), [("RTX 4060, 581.15, 8.9", "cu130"), ("GTX 1080, 581.15, 6.1", "cu126")]
)
def test_start_installs_the_pinned_torch_for_the_card(monkeypatch, line, build):
    answers(monkeypatch, f"NVIDIA GeForce {line}")
    monkeypatch.setattr(subprocess, "call", (ran := []).append)
    start.install_cuda_torch()
    pin, _, named = ran[0][4].partition("+")
    assert pin in (start.ROOT / "requirements.txt").read_text().splitlines()
    assert named == build and ran[0][6].endswith(build)


@pytest.mark.parametrize(
    ("card", "cuda", "reason", "build"),
    [
        (None, None, None, None),
        (Card("RTX 4060", 581, 8.9), "13.0", None, None),
        (Card("RTX 4060", 581, 8.9), "12.6", None, None),
        (Card("RTX 5090", 581, 12.0), "12.9", None, None),
        (Card("RTX 4060", 581, 8.9), None, "without CUDA", "cu130"),
        (Card("RTX 4060", 550, 8.9), "13.0", "for CUDA 13.0", "cu126"),
        (Card("GTX 1080", 581, 6.1), "13.0", "for CUDA 13.0", "cu126"),
        (Card("RTX 5090", 581, 12.0), "12.6", "for CUDA 12.6", "cu130"),
        (Card("RTX 5090", 572, 12.0), "13.0", "driver, version 572", None),
        (Card("Tesla K80", 470, 3.7), "13.0", "too old for PyTorch", None),
    ],
)
def test_an_unusable_card_gets_its_reason_and_command(monkeypatch, card, cuda, reason, build):
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setattr(gpu_advice, "nvidia_card", lambda: card)
    monkeypatch.setattr(gpu_advice, "_has_nvidia_hardware", lambda: False)
    monkeypatch.setattr(gpu_advice, "_installed_torch", lambda: ("2.13.0", cuda))
    advice = gpu_advice.gpu_advice.__wrapped__()
    assert reason in advice[0] if reason else advice is None
    if advice:
        assert f"torch==2.13.0+{build} " in advice[1] if build else not advice[1]


def test_a_card_whose_driver_fails_is_noticed(monkeypatch, tmp_path):
    (tmp_path / "card").mkdir()
    (tmp_path / "card/vendor").write_text("0x10de\n")
    (tmp_path / "card/class").write_text("0x030000\n")
    monkeypatch.setattr(gpu_advice, "_PCI", tmp_path)
    answers(monkeypatch, "Failed to initialize NVML: Driver/library version mismatch")
    assert "driver is missing" in gpu_advice.gpu_advice.__wrapped__()[0]


def test_the_advice_does_not_import_torch():
    script = "import sys, fsdash.gpu_advice as g; g._installed_torch(); assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", script], check=True, cwd=start.ROOT)
