"""`python -m benchmarks` prints the table of ratios in docs/speed.md. Name topics to run those instead."""

import subprocess
import sys

from benchmarks.measuring import ratio_table

RATIOS = ("training", "whole_job", "targets", "embedding")

# A process each, so that none inherits another's warm pool or memory.
for topic in sys.argv[1:]:
    subprocess.run([sys.executable, "-m", f"benchmarks.{topic}"], check=True)
if not sys.argv[1:]:
    ratio_table()
    for topic in RATIOS:
        subprocess.run(
            [sys.executable, "-c", f"import benchmarks.{topic} as topic; topic.ratios()"], check=True
        )
