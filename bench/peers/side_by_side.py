"""Times Shrike and PyTorch alternately on the same cores, and prints a Markdown table.

    python bench/peers/side_by_side.py train yolov8n:640:8 yolov8n:320:16
    python bench/peers/side_by_side.py predict tea:640:1 --precision bf16

A case is model:size:batch. The Python that runs this needs torch and ultralytics.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent
PEER_ENVIRONMENT = {
    # Without these glibc hands every activation back to the system, which slows PyTorch a lot.
    "MALLOC_MMAP_MAX_": "0",
    "MALLOC_TRIM_THRESHOLD_": str(16 << 30),
    "YOLO_OFFLINE": "true",
    "YOLO_AUTOINSTALL": "false",
}


def measure(command: list[str], environment: dict[str, str]) -> dict[str, float]:
    output = subprocess.check_output(command, env=os.environ | environment, text=True)
    return json.loads(output[output.index("{") :])


def median(results: list[dict[str, float]], key: str) -> float:
    return statistics.median(result[key] for result in results)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("mode", choices=["train", "predict"])
    parser.add_argument("cases", nargs="+")
    parser.add_argument("--shrike", default=str(HERE.parents[1] / "build" / "shrike"))
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--precision", choices=["f32", "bf16"], default="f32", help="of both")
    parser.add_argument("--rounds", type=int, default=3, help="times that each side is run")
    parser.add_argument("--steps", type=int, help="timed in a round (default: 3, or 20 to predict)")
    args = parser.parse_args()
    steps = args.steps or (3 if args.mode == "train" else 20)

    print("| model | size | batch | Shrike, ms | PyTorch, ms | ratio | Shrike, MB | PyTorch, MB |")
    print("|---|---|---|---|---|---|---|---|")
    for case in args.cases:
        model, size, batch = case.split(":")
        options = ["--mode", args.mode, "--model", model, "--imgsz", size, "--batch", batch]
        options += ["--steps", str(steps), "--threads", str(args.threads)]
        options += ["--precision", args.precision]
        ours, theirs = [], []
        for _ in range(args.rounds):
            ours.append(measure([args.shrike, "bench", "--json", *options], {}))
            peer = [sys.executable, str(HERE / "torch_bench.py"), *options]
            theirs.append(measure(peer, PEER_ENVIRONMENT))
        our_ms, their_ms = (1e3 * int(batch) / median(r, "images_per_s") for r in (ours, theirs))
        our_mb, their_mb = (median(r, "peak_rss_mb") for r in (ours, theirs))
        print(
            f"| `{model}` | {size} | {batch} | {our_ms:.1f} | {their_ms:.1f} "
            f"| {their_ms / our_ms:.2f} | {our_mb:.0f} | {their_mb:.0f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
