#include <nlohmann/json.hpp>

#include <shrike/core/system.h>
#include <shrike/tests/cli/program.h>

namespace shrike::test {
namespace {

constexpr const char* kCheckpoint = SHRIKE_SOURCE_DIR "/tests/import/checkpoints/v5-old.pt";

nlohmann::json info(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), {"info", "--json"});
  const Outcome outcome = run_program(arguments);
  REQUIRE(outcome.status == 0);
  return nlohmann::json::parse(outcome.out);
}

TEST_CASE("info counts a model") {
  const nlohmann::json counts =
      info({"--model", "yolov8", "--scale", "n", "--nc", "3", "--imgsz", "320"});
  CHECK(counts["params"] == 3'011'433);
  CHECK(counts["params_fused"] == 3'006'233);
  CHECK(counts["gflops"].get<double>() == doctest::Approx(8.08 / 4).epsilon(1e-3));
  CHECK(counts["layers"].size() == 23);

  const std::string table = run_program({"info", "--model", "uav"}).out;
  CHECK(contains(table, "160 x 160 x 64"));
  CHECK(contains(table, "5,558,438 parameters (5,552,358 fused), 17.11 GFLOPs"));
}

TEST_CASE("info without a model lists them all") {
  const std::string list = run_program({"info"}).out;
  CHECK(contains(list, "tea-faster-ema"));
  CHECK(contains(list, "86,749,405"));
  CHECK(info({})["models"].size() == 22);
}

TEST_CASE("info refuses options that contradict each other") {
  CHECK(run_program({"info", "--model", "tea", "--weights", kCheckpoint}).status == 2);
  CHECK(run_program({"info", "--nc", "3", "--weights", kCheckpoint}).status == 2);
  CHECK(run_program({"info", "--model", "tea", "--nc", "0"}).status == 2);
  CHECK(run_program({"info", "--model", "coffee"}).status == 1);
}

TEST_CASE("export converts a checkpoint and overwrites nothing") {
  const TempFolder folder;
  const std::string out = folder.path() / "new" / "m.safetensors";
  REQUIRE(run_program({"export", "--weights", kCheckpoint, "--format", "safetensors", "--half",
                       "--out", out})
              .status == 0);
  CHECK(info({"--weights", out}) == info({"--weights", kCheckpoint}));

  const std::string bytes = read_file(out);
  CHECK(contains(bytes, R"("dtype":"F16")"));
  const Outcome again = run_program({"export", "--weights", kCheckpoint, "--out", out});
  CHECK(again.status == 1);
  CHECK(contains(again.err, "exists already"));
  CHECK(read_file(out) == bytes);
}

TEST_CASE("export takes its format from the name, and refuses what does not fit it") {
  const TempFolder folder;
  const auto status = [&](const char* name, std::vector<std::string> more) {
    more.insert(more.begin(), {"export", "--weights", kCheckpoint, "--out", folder.path() / name});
    return run_program(more).status;
  };
  CHECK(status("m.bin", {}) == 2);
  CHECK(status("m.onnx", {"--format", "safetensors"}) == 2);
  CHECK(status("m.onnx", {"--imgsz", "64,0"}) == 2);
  CHECK(status("m.onnx", {"--model", "tea"}) == 2);
  CHECK(status("m.safetensors", {"--imgsz", "64,96"}) == 2);
  CHECK(std::filesystem::is_empty(folder.path()));

  REQUIRE(status("m.onnx", {"--imgsz", "64,96"}) == 0);
  REQUIRE(status("m.bin", {"--imgsz", "64,96", "--format", "onnx"}) == 0);
  const std::string bytes = read_file(folder.path() / "m.onnx");
  CHECK(contains(bytes, "[64, 96]"));
  CHECK(read_file(folder.path() / "m.bin") == bytes);
}

}  // namespace
}  // namespace shrike::test
