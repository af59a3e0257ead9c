"""`python -m benchmarks` prints every speed ratio beside its baseline. Name topics to run only those."""

import subprocess
import sys

RATIOS = ("training", "contribution", "whole_job", "embedding", "genetic", "loading", "browser")

for topic in sys.argv[1:] or RATIOS:
    print(f"\n## {topic}", flush=True)
    # A process each, so that none inherits another's warm pool or memory.
    subprocess.run([sys.executable, "-m", f"benchmarks.{topic}"], check=True)
