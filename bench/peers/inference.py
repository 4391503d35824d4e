"""Times Shrike's inference and its peers alternately, and prints a Markdown table.

    python bench/peers/inference.py network yolov8n:640 tea:320    the dense network at batch 1
    python bench/peers/inference.py network                        six models at three sizes
    python bench/peers/inference.py folder WEIGHTS FOLDER          JPEGs to boxes
    python bench/peers/inference.py start WEIGHTS IMAGE            process start to first boxes

The peers run Shrike's ONNX exports, which are kept in build/peers/. `network` needs openvino,
onnxruntime, and ncnn with pnnx; `folder` and `start` need ultralytics too. With
--precision bf16, OpenVINO is the only peer, and the CPU must have bf16 instructions.
"""

import argparse
import hashlib
import importlib.util
import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

# Before the peers are imported: none of them may reach for the network.
os.environ.update(
    CI="true", ORT_DISABLE_TELEMETRY="1", YOLO_OFFLINE="true", YOLO_AUTOINSTALL="false"
)

BUILD = Path(__file__).resolve().parents[2] / "build"
MODELS = ["yolov8n", "yolov8s", "yolov5s", "uav", "tea", "sf-yolov5"]
SIZES = [320, 640, 1280]
LEAST_STEPS = 2
SETTLE_SECONDS = 0.1  # for idle threads to stop spinning before the next side starts

Options = argparse.Namespace
Network = Callable[[], Any]


def output_of(*command: object, cwd: Path | None = None) -> str:
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, cwd=cwd)
    if done.returncode != 0:
        raise RuntimeError(f"{command[0]} failed:\n{done.stderr[-2000:]}")
    return done.stdout


def shrike(options: Options, *arguments: object) -> list[Any]:
    output = output_of(options.shrike, *arguments, "--json", "--threads", options.threads)
    return [json.loads(line) for line in output.splitlines()]


def exported(options: Options, source: str, size: str) -> Path:
    """`source` is a built-in name or a model file."""
    is_file = Path(source).is_file()
    name = hashlib.sha256(Path(source).read_bytes()).hexdigest()[:16] if is_file else source
    path = options.cache / f"{name}_{size}".replace("-", "_").replace(",", "x") / "model.onnx"
    if not path.exists():
        kind = "--weights" if is_file else "--model"
        shrike(options, "export", kind, source, "--imgsz", size, "--out", path)
    return path


def timed(step: Callable[[], object]) -> float:
    start = time.perf_counter()
    step()
    return time.perf_counter() - start


def print_table_head(options: Options, *columns: str) -> None:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    cpu = next((line.split(": ")[1] for line in lines if line.startswith("model name")), "CPU")
    print(f"{cpu}, {options.threads} threads, {options.precision}, {options.rounds} rounds\n")
    print_row(*columns)
    print("|---" * len(columns) + "|")


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def openvino_config(options: Options) -> dict[str, object]:
    return {
        "PERFORMANCE_HINT": "LATENCY",
        "INFERENCE_PRECISION_HINT": options.precision,
        "INFERENCE_NUM_THREADS": options.threads,
        "ENABLE_HYPER_THREADING": True,  # or it would leave some of those threads out
    }


def load_openvino(path: Path, images: Any, options: Options) -> Network:
    import openvino

    compiled = openvino.Core().compile_model(path, "CPU", openvino_config(options))
    request = compiled.create_infer_request()
    return lambda: request.infer(images, share_inputs=True, share_outputs=True)[0]


def load_onnxruntime(path: Path, images: Any, options: Options) -> Network:
    import onnxruntime

    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = options.threads
    session = onnxruntime.InferenceSession(path, settings, ["CPUExecutionProvider"])
    return lambda: session.run(None, {"images": images})[0]


def load_ncnn(path: Path, images: Any, options: Options) -> Network:
    import ncnn

    layers, weights = path.with_suffix(".ncnn.param"), path.with_suffix(".ncnn.bin")
    if not layers.exists():
        package = importlib.util.find_spec("pnnx")  # importing it would load PyTorch
        if package is None or package.origin is None:
            raise RuntimeError("pnnx is not installed")
        output_of(Path(package.origin).with_name("pnnx"), path.name, "fp16=0", cwd=path.parent)
        for other in set(path.parent.iterdir()) - {path, layers, weights}:
            other.unlink()
    net = ncnn.Net()
    net.opt.num_threads = options.threads
    net.opt.use_vulkan_compute = net.opt.use_bf16_storage = False
    net.opt.use_fp16_packed = net.opt.use_fp16_storage = net.opt.use_fp16_arithmetic = False
    if net.load_param(str(layers)) != 0 or net.load_model(str(weights)) != 0:
        raise RuntimeError("it cannot load what pnnx made")
    pixels = ncnn.Mat(images[0]).clone()

    def run() -> Any:
        with net.create_extractor() as extractor:
            extractor.input("in0", pixels)
            status, result = extractor.extract("out0")
        if status != 0:
            raise RuntimeError("it cannot run what pnnx made")
        return result

    return run


PEERS = {
    "openvino": ("OpenVINO", load_openvino),
    "onnxruntime": ("ONNX Runtime", load_onnxruntime),
    "ncnn": ("ncnn", load_ncnn),
}


def load_peers(options: Options, model: str, size: int) -> dict[str, Network]:
    """Those that can run the model, and give the first one's output."""
    path = exported(options, model, str(size))
    images = np.random.default_rng(0).random((1, 3, size, size), np.float32)
    networks: dict[str, Network] = {}
    first = None
    for peer in options.peers:
        try:
            network = PEERS[peer][1](path, images, options)
            output = np.array(network()).ravel()
            first = output if first is None else first
            if output.shape != first.shape or not np.allclose(output, first, 1e-3, 1e-2):
                raise RuntimeError("its output differs")
            networks[peer] = network
        except (ImportError, RuntimeError) as error:
            print(f"{peer} is left out of {model}:{size}: {error}", file=sys.stderr)
    return networks


def median_ms(network: Network, seconds: float) -> float:
    network()
    times: list[float] = []
    while len(times) < LEAST_STEPS or sum(times) < seconds:
        times.append(timed(network))
    return 1e3 * statistics.median(times)


def time_case(options: Options, model: str, size: int) -> dict[str, float]:
    networks = load_peers(options, model, size)
    seconds = options.seconds / options.rounds
    bench = ["bench", "--mode", "predict", "--imgsz", size, "--precision", options.precision]
    bench += ["--weights" if Path(model).is_file() else "--model", model]
    times: dict[str, list[float]] = {side: [] for side in [*networks, "shrike"]}
    for _ in range(options.rounds):
        for peer, network in networks.items():
            times[peer].append(median_ms(network, seconds))
            time.sleep(SETTLE_SECONDS)
        latest = min(ms[-1] for ms in times.values() if ms)
        steps = max(LEAST_STEPS, round(1e3 * seconds / latest))
        times["shrike"].append(shrike(options, *bench, "--steps", steps)[0]["ms"])
    return {side: statistics.median(ms) for side, ms in times.items()}


def time_networks(options: Options) -> None:
    cases = options.inputs or [f"{model}:{size}" for model in MODELS for size in SIZES]
    names = [f"{PEERS[peer][0]}, ms" for peer in options.peers]
    print_table_head(options, "model", "size", "Shrike, ms", *names, "fastest peer / Shrike")
    ratios = []
    for case in cases:
        model, size = case.rsplit(":", 1)
        ms = time_case(options, model, int(size))
        ours = ms.pop("shrike")
        ratios.append(min(ms.values()) / ours)
        cells = [f"{ms[peer]:.1f}" if peer in ms else "-" for peer in options.peers]
        print_row(f"`{model}`", size, f"{ours:.1f}", *cells, f"{ratios[-1]:.2f}")
    print(f"\nGeometric mean {statistics.geometric_mean(ratios):.2f}, least {min(ratios):.2f}")


def ultralytics_on_openvino(options: Options, path: Path) -> Any:
    """The folder that `yolo export format=openvino` would make, loaded at our precision."""
    import onnx
    import openvino
    import torch
    from ultralytics import YOLO

    folder = path.with_name("model_openvino_model")
    core = openvino.Core()
    openvino.save_model(core.read_model(path), folder / "model.xml", compress_to_fp16=False)
    metadata = {entry.key: entry.value for entry in onnx.load(path).metadata_props}
    (folder / "metadata.yaml").write_text(json.dumps(metadata))
    peer = YOLO(folder, task="detect")
    peer.predict(np.zeros((32, 32, 3), np.uint8), verbose=False)
    peer.predictor.model.backend.ov_compiled_model = core.compile_model(
        path, "CPU", openvino_config(options)
    )
    torch.set_num_threads(1)  # its idle threads would spin on the cores that OpenVINO needs
    return peer


def time_folder(options: Options) -> None:
    """Shrike's time is that of its whole process. The peer's is of a loaded, warm model."""
    weights, folder = options.inputs
    found: dict[str, list[Any]] = {}

    def ours() -> None:
        settings = ["--weights", weights, "--imgsz", size, "--precision", options.precision]
        found["ours"] = shrike(options, "predict", *settings, folder)

    def theirs() -> None:
        results = peer.predict(folder, stream=True, max_det=1000, verbose=False)
        found["theirs"] = [len(result.boxes) for result in results]

    size = options.imgsz
    ours()
    # An export has one shape. The commonest among the images spares the peer needless padding.
    sides = statistics.mode((line["height"], line["width"]) for line in found["ours"])
    shape = ",".join(str(round(side * size / max(sides))) for side in sides)
    peer = ultralytics_on_openvino(options, exported(options, weights, shape))
    rounds = [(timed(ours), timed(theirs)) for _ in range(options.rounds)]
    images = len(found["ours"])
    if images != len(found["theirs"]):
        raise RuntimeError(f"Shrike read {images} images, and the peer {len(found['theirs'])}")
    our_rate, their_rate = (images / statistics.median(side) for side in zip(*rounds, strict=True))
    print_table_head(options, f"{images} images at {size}", "images/s", "boxes")
    print_row("Shrike", f"{our_rate:.1f}", sum(len(line["detections"]) for line in found["ours"]))
    print_row("Ultralytics on OpenVINO", f"{their_rate:.1f}", sum(found["theirs"]))
    print(f"\nRatio {our_rate / their_rate:.2f}")


def time_start(options: Options) -> None:
    """The peer runs the export, which spares it the building of a PyTorch model."""
    weights, image = options.inputs
    size = options.imgsz
    yolo = [Path(sys.executable).with_name("yolo"), "detect", "predict", "save=False"]
    yolo += [f"model={exported(options, weights, str(size))}", f"source={image}", f"imgsz={size}"]

    def ours() -> None:
        shrike(options, "predict", "--weights", weights, "--imgsz", size, image)

    def theirs() -> None:
        output_of(*yolo)

    rounds = [(timed(ours), timed(theirs)) for _ in range(1 + options.rounds)]
    warm = rounds[1:]  # the first brings the files into the page cache
    our_ms, their_ms = (1e3 * statistics.median(side) for side in zip(*warm, strict=True))
    print_table_head(options, "`shrike predict`, ms", "`yolo predict`, ms", "ratio")
    print_row(f"{our_ms:.0f}", f"{their_ms:.0f}", f"{their_ms / our_ms:.1f}")


def main() -> None:
    modes = {"network": time_networks, "folder": time_folder, "start": time_start}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("mode", choices=modes)
    parser.add_argument("inputs", nargs="*")
    parser.add_argument("--shrike", type=Path, default=BUILD / "shrike")
    parser.add_argument("--cache", type=Path, default=BUILD / "peers", help="where exports go")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--rounds", type=int, default=3, help="times that each side is run")
    parser.add_argument("--seconds", type=float, default=1.5, help="network: for a side and case")
    parser.add_argument("--peers", nargs="+", choices=PEERS, default=list(PEERS), help="network")
    parser.add_argument("--imgsz", type=int, default=640, help="folder and start")
    parser.add_argument("--precision", choices=["f32", "bf16"], default="f32", help="of both sides")
    options = parser.parse_args()
    if options.precision == "bf16":
        options.peers = ["openvino"]
        if options.mode == "start" or "avx512_bf16" not in Path("/proc/cpuinfo").read_text():
            parser.error("bf16 is for network and folder, on a CPU with avx512_bf16")
    if options.mode != "network" and len(options.inputs) != 2:
        parser.error(f"{options.mode} needs a model file and its input")
    modes[options.mode](options)


if __name__ == "__main__":
    main()
