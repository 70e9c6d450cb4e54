import re
import subprocess

from tests.support.docs import ROOT, code_blocks
from tests.support.process import BIN, clean_environment

PAGE = "docs/performance.md"


def test_the_example_reports_throughput_and_latency(shared_server):
    [example] = code_blocks(PAGE, "sh")
    program, *arguments = example.replace("127.0.0.1:50051", shared_server.grpc).split()
    assert shared_server.grpc in arguments
    output = subprocess.check_output(
        [BIN / program, *arguments], env=clean_environment(), text=True
    )
    assert re.match(r"10 races, .*\nThroughput .* moves/s\nLatency +p50 ", output)


def test_the_manual_names_every_benchmark():
    folder, text = ROOT / "tests/benchmarks", (ROOT / PAGE).read_text(encoding="utf-8")
    manual = "".join(page.read_text("utf-8") for page in (ROOT / "docs").glob("*.md"))
    runnable = {it.stem for it in folder.glob("*.py") if "__main__" in it.read_text("utf-8")}
    elsewhere = {name for name in runnable if f"-m tests.benchmarks.{name}" in manual}
    assert {name for name in runnable - elsewhere if f"`{name}`" not in text} == {"echo"}
