"""What `shrike bench --json` measures, in PyTorch at its best. side_by_side.py runs this."""

import argparse
import copy
import importlib
import json
import resource
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

Step = Callable[[], object]
BOXES_PER_IMAGE = 50
WARM_UP_STEPS = 2


def random_labels(batch: int, classes: int) -> dict[str, torch.Tensor]:
    """Boxes with sides from 1/64 to 1/2 of the image, evenly in their logarithm."""
    count = batch * BOXES_PER_IMAGE
    size = 2 ** torch.empty(count, 2).uniform_(-6, -1)
    centre = size / 2 + (1 - size) * torch.rand(count, 2)
    return {
        "batch_idx": torch.arange(batch).repeat_interleave(BOXES_PER_IMAGE).float(),
        "cls": torch.randint(classes, (count, 1)).float(),
        "bboxes": torch.cat([centre, size], dim=1),
    }


class Ultralytics:
    """A YOLOv8 model with its own loss and its own folding of norms."""

    def __init__(self, name: str, batch: int) -> None:
        from ultralytics.cfg import get_cfg
        from ultralytics.nn.tasks import DetectionModel

        self.model = DetectionModel(f"{name}.yaml", verbose=False)
        self.model.args = get_cfg()
        self.labels = random_labels(batch, self.model.yaml["nc"])

    def loss(self, images: torch.Tensor) -> torch.Tensor:
        return self.model.loss(self.labels | {"img": images})[0].sum()

    def detector(self) -> Callable[[torch.Tensor], object]:
        return self.model.eval().fuse(verbose=False).to(memory_format=torch.channels_last)


class Restated:
    """A model that Ultralytics lacks. Its loss is only a mean, which favours PyTorch."""

    def __init__(self, name: str) -> None:
        sys.path.append(str(Path(__file__).parents[2] / "tests" / "reference"))
        self.detectors = importlib.import_module("detectors")
        self.model = self.detectors.build(name)

    def loss(self, images: torch.Tensor) -> torch.Tensor:
        return torch.stack([level.square().mean() for level in self.model(images)]).sum()

    def detector(self) -> Callable[[torch.Tensor], object]:
        model = copy.deepcopy(self.model).eval()
        for block in model.modules():
            if isinstance(block, self.detectors.Conv):
                block.conv = torch.nn.utils.fuse_conv_bn_eval(block.conv, block.bn)
                block.bn = torch.nn.Identity()
        model.to(memory_format=torch.channels_last)
        return lambda images: model.head.decode(model(images))


def training_step(peer: Any, pixels: torch.Tensor, autocast: torch.autocast) -> Step:
    model = peer.model.train().to(memory_format=torch.channels_last)
    optimizer = torch.optim.SGD(
        model.parameters(), lr=1e-6, momentum=0.937, nesterov=True, weight_decay=5e-4, fused=True
    )

    def step() -> None:
        with autocast:
            loss = peer.loss(pixels.float().div_(255))
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()

    return step


def prediction_step(peer: Any, pixels: torch.Tensor, autocast: torch.autocast) -> Step:
    detector = peer.detector()
    return torch.inference_mode()(autocast(lambda: detector(pixels.float().div_(255))))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", required=True)
    parser.add_argument("--mode", choices=["train", "predict"], required=True)
    parser.add_argument("--precision", choices=["f32", "bf16"], required=True)
    for name in ("--imgsz", "--batch", "--steps", "--threads"):
        parser.add_argument(name, type=int, required=True)
    args = parser.parse_args()

    torch.manual_seed(0)
    is_yolov8 = args.model.startswith("yolov8")
    peer = Ultralytics(args.model, args.batch) if is_yolov8 else Restated(args.model)
    torch.set_num_threads(args.threads)  # after the import of Ultralytics, which sets its own
    shape = (args.batch, args.imgsz, args.imgsz, 3)
    pixels = torch.randint(256, shape, dtype=torch.uint8).permute(0, 3, 1, 2)
    autocast = torch.autocast("cpu", torch.bfloat16, enabled=args.precision == "bf16")
    step = (training_step if args.mode == "train" else prediction_step)(peer, pixels, autocast)

    seconds = []
    for _ in range(WARM_UP_STEPS + args.steps):
        start = time.perf_counter()
        step()
        seconds.append(time.perf_counter() - start)
    rate = args.batch / statistics.median(seconds[WARM_UP_STEPS:])
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(json.dumps({"images_per_s": rate, "peak_rss_mb": peak}))


if __name__ == "__main__":
    main()
