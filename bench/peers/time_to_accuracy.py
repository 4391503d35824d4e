"""Times a whole `shrike train` command against Ultralytics' tuned recipe, both with yolov8n.

    python bench/peers/time_to_accuracy.py DATASET --imgsz 320 --epochs 14 --peer-epochs 30

The peer runs three epochs, without validation, and the mean of the last two is scaled to
--peer-epochs. Its AP after those is in docs/performance.md; Shrike's is measured here.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from side_by_side import HERE, PEER_ENVIRONMENT

TIMED_EPOCHS = 3
TUNED = {"nbs": 16, "optimizer": "AdamW", "lr0": 0.002, "momentum": 0.9, "warmup_bias_lr": 0}


def run(*command: object, environment: dict[str, str] | None = None) -> tuple[Any, float, float]:
    """The JSON on the command's last line, its seconds, and its peak memory in MB."""
    start = time.perf_counter()
    child = subprocess.Popen(
        list(map(str, command)), stdout=subprocess.PIPE, env=os.environ | (environment or {})
    )
    assert child.stdout is not None
    output = child.stdout.read()
    _, status, usage = os.wait4(child.pid, 0)
    if status != 0:
        raise RuntimeError(f"{command[0]} failed")
    return json.loads(output.splitlines()[-1]), time.perf_counter() - start, usage.ru_maxrss / 1024


def train_peer(folder: Path, imgsz: int, threads: int) -> None:
    import torch
    from ultralytics import YOLO
    from ultralytics.utils import USER_CONFIG_DIR

    if not (USER_CONFIG_DIR / "Arial.ttf").exists():  # or it would try to download one
        shutil.copy(next(Path("/usr/share/fonts").rglob("*.ttf")), USER_CONFIG_DIR / "Arial.ttf")
    ends: list[float] = []

    def end_epoch(_: object) -> None:
        ends.append(time.perf_counter())
        if len(ends) == TIMED_EPOCHS:
            print(f"\n{(ends[-1] - ends[0]) / (TIMED_EPOCHS - 1)}", flush=True)
            sys.exit()

    def start(trainer: Any) -> None:
        torch.set_num_threads(threads)
        trainer.model.to(memory_format=torch.channels_last)

    model = YOLO("yolov8n.yaml")
    model.add_callback("on_train_start", start)
    model.add_callback("on_train_epoch_end", end_epoch)
    quiet = {"pretrained": False, "amp": False, "plots": False, "val": False, "save": False}
    model.train(
        data=folder / "data.yaml", imgsz=imgsz, cache="ram", project=folder, **quiet, **TUNED
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("--imgsz", type=int, required=True)
    parser.add_argument("--epochs", type=int, default=14)
    parser.add_argument("--peer-epochs", type=int, default=30)
    parser.add_argument("--seeds", type=int, default=1, help="runs of Shrike, whose mean counts")
    parser.add_argument("--precision", default="auto", help="Shrike's; the peer has only f32")
    parser.add_argument("--split", default="test")
    parser.add_argument("--shrike", default=HERE.parents[1] / "build" / "shrike")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--as-peer", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.as_peer:
        train_peer(args.data, args.imgsz, args.threads)
        return

    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(scratch, "yolo")
        common = ["--data", args.data, "--threads", args.threads, "--json"]
        recipe = ["--imgsz", args.imgsz, "--epochs", args.epochs, "--precision", args.precision]
        times = []
        for seed in range(args.seeds):
            folder = Path(scratch, f"seed{seed}")
            train = ["train", *common, *recipe, "--seed", seed, "--out", folder]
            _, seconds, memory = run(args.shrike, *train)
            val = ["val", *common, "--weights", folder / "best.safetensors", "--split", args.split]
            ap, ap50 = map(run(args.shrike, *val)[0].get, ("ap", "ap50"))
            print(f"Shrike: AP {ap:.3f}, AP50 {ap50:.3f}, {seconds:.0f} s, {memory:.0f} MB")
            times.append(seconds)
        run(args.shrike, "data", "convert", *common, "--to", "yolo", "--out", copy)
        peer = [__file__, copy, "--as-peer", "--imgsz", args.imgsz, "--threads", args.threads]
        epoch, _, peer_memory = run(sys.executable, *peer, environment=PEER_ENVIRONMENT)

    peer_seconds = epoch * args.peer_epochs
    print(f"Ultralytics: {args.peer_epochs} epochs, {peer_seconds:.0f} s, {peer_memory:.0f} MB")
    print(f"Ratio {peer_seconds / statistics.mean(times):.1f}")


if __name__ == "__main__":
    main()
