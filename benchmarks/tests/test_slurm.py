"""Experiments through a real Slurm: one node on loopback, with a configuration and state of its own. Needs root."""

import os
import socket
import subprocess
from collections.abc import Iterator
from pathlib import Path

import pytest
from support import ODD_NAME, SAFE, THETA, UNSAFE, eventually, rows, run

CONFIGURATION = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthType=auth/none
CredType=cred/none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
DefMemPerCPU=100
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1
SlurmdParameters=config_overrides
MaxArraySize=4
MailProg=/bin/true
StateSaveLocation={folder}
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
NodeName=node NodeHostname={host} NodeAddr=127.0.0.1 CPUs=8 RealMemory=16000
PartitionName=usual Nodes=node Default=YES
PartitionName=chosen Nodes=node
"""


def free_ports() -> list[int]:
    with socket.create_server(("127.0.0.1", 0)) as first, socket.create_server(("127.0.0.1", 0)) as second:
        return [first.getsockname()[1], second.getsockname()[1]]


def queue(fields: str, states: str = "all") -> list[str]:
    return run("squeue", "--noheader", "--array", f"--states={states}", f"--format={fields}").splitlines()


@pytest.fixture(scope="module", autouse=True)
def cluster(tmp_path_factory: pytest.TempPathFactory) -> Iterator[None]:
    folder = tmp_path_factory.mktemp("slurm")
    host = socket.gethostname().split(".")[0]
    (folder / "slurm.conf").write_text(CONFIGURATION.format(host=host, ports=free_ports(), folder=folder))
    os.environ["SLURM_CONF"] = str(folder / "slurm.conf")
    daemons = [subprocess.Popen(words, cwd=folder) for words in (["slurmctld", "-D"], ["slurmd", "-D", "-N", "node"])]
    try:
        eventually(lambda: b"idle" in subprocess.run(["sinfo"], capture_output=True, check=False).stdout)
        yield
        run("scancel", "--user=root")
        eventually(lambda: not queue("%i", "pending,running,completing"))
    finally:
        for daemon in daemons:
            daemon.terminate()
        for daemon in daemons:
            daemon.wait(60)


def test_slurm_gives_the_results_of_a_local_run(tmp_path: Path) -> None:
    for name, text in {ODD_NAME: SAFE, "unsafe.aag": UNSAFE, "broken.aag": "aag"}.items():
        (tmp_path / name).write_text(text)
    (tmp_path / "e.toml").write_text("""
        version = 1
        validate = true
        limits = { cpu = 1, wall = 60, memory = 500 }
        slurm = { partition = "chosen", account = "overridden" }
        models = [{ files = ["*.aag"] }]
        columns = [{ matrix.domain = ["expl", "pred-cart"] }]
        programs = [{ name = "spin", command = ["sh", "-c", "while :; do :; done"], verdicts.holds.status = 0 }]
    """)
    out = "out %j '$(x) é"
    run(THETA, "bench", "e.toml", "--out=local", folder=tmp_path)
    said = run(THETA, "bench", "e.toml", "--out", out, "--executor=slurm", "--account=project", folder=tmp_path)

    fields = ["model", "column", "outcome", "verdict", "validation"]
    local, remote = ([[row[field] for field in fields] for row in rows(tmp_path / name)] for name in ("local", out))
    assert remote == local
    solved, refused = ["solved", "solved", "timeout"], ["refused", "refused", "timeout"]
    assert [row[2] for row in remote] == solved + refused + solved
    assert [line.split()[-2] for line in said.splitlines() if line.startswith("submitted")] == ["4", "4", "1"]
    assert queue("%P %a").count("chosen project") == 9
    scripts = list((tmp_path / out).glob("slurm/*/job.sh"))
    assert len(scripts) == 3
    assert not any("cmd" in script.read_text() for script in scripts)


def gated_experiment(folder: Path, count: int) -> list[str | Path]:
    """An experiment whose runs note their start, and then wait for the file `gate`."""
    for index in range(count):
        (folder / f"{index}.aag").write_text(SAFE)
    (folder / "e.toml").write_text("""
        version = 1
        limits.wall = 200
        slurm.runs_per_job = 2
        models = [{ files = ["*.aag"] }]
        [[programs]]
        name = "gated"
        command = ["sh", "-c", 'basename "$0" >> started; until [ -e gate ]; do sleep 0.1; done', "{model}"]
        verdicts.holds.status = 0
    """)
    return [THETA, "bench", "e.toml", "--executor=slurm"]


def test_jobs_survive_their_submitter_and_are_not_submitted_twice(tmp_path: Path) -> None:
    command = gated_experiment(tmp_path, 6)
    with subprocess.Popen(command, cwd=tmp_path) as first:
        eventually((tmp_path / "started").exists)
        first.kill()
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as second:
        assert second.stderr is not None
        lines = [second.stderr.readline(), second.stderr.readline()]
        (tmp_path / "gate").touch()
        assert lines[1] == "6 runs are in the queue already\n"
        assert second.wait(120) == 0
    assert sorted((tmp_path / "started").read_text().split()) == [f"{index}.aag" for index in range(6)]
    assert [row["outcome"] for row in rows(tmp_path / "results")] == ["solved"] * 6


def test_a_cancelled_job_leaves_no_result_and_is_submitted_again(tmp_path: Path) -> None:
    command = gated_experiment(tmp_path, 1)
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as submitter:
        eventually((tmp_path / "started").exists)
        run("scancel", "--user=root")
        assert "ended without a result" in submitter.communicate(timeout=120)[1]
    (tmp_path / "gate").touch()
    assert "1 solved" in run(*command, folder=tmp_path)


def test_a_refusal_of_sbatch_is_passed_on(tmp_path: Path) -> None:
    assert "invalid partition" in run(*gated_experiment(tmp_path, 1), "--partition=absent", folder=tmp_path, status=2)
