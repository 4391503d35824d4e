#include <csignal>
#include <nlohmann/json.hpp>
#include <sstream>

#include <shrike/cli/progress.h>
#include <shrike/tests/cli/program.h>
#include <shrike/tests/train/workshop.h>

namespace shrike::test {

namespace fs = std::filesystem;
using nlohmann::json;

TEST_CASE("train: options win over the config, and the figures are those of val") {
  const Workshop shop;
  shop.write("c.yaml", "data: scenes\nmodel: tiny.yaml\nimgsz: 64\nepochs: 9\nlrf: 0.5\n");
  const std::vector<std::string> command = {
      "train",          "--epochs", "2",         "--config", "c.yaml", "--weight_decay=0",
      "--close-mosaic", "1",        "--threads", "1",        "--json"};
  Outcome trained;
  {
    const WorkingIn there(shop.path());
    trained = run_program(command);
    CHECK(run_program(command).out == trained.out);
  }
  REQUIRE(trained.status == 0);
  CHECK(contains(trained.err, "epoch 2/2  box"));
  CHECK(trained.err.find('\r') == std::string::npos);
  CHECK((shop.files("runs/train") == shop.files("runs/train2")));
  for (const char* line :
       {"\nepochs: 2\n", "\nlrf: 0.5\n", "\nweight_decay: 0\n", "\nclose_mosaic: 1\n"}) {
    CHECK(contains(shop.files("runs/train")["args.yaml"], line));
  }

  const fs::path run = shop.path() / "runs/train";
  const Outcome measured = run_program(
      {"val", "--weights", run / "best.safetensors", "--data", shop.settings.data, "--json"});
  CHECK(json::parse(measured.out) == json::parse(trained.out));

  const Outcome finished = run_program({"train", "--resume", run, "--json"});
  CHECK(finished.status == 0);
  CHECK(finished.out == trained.out);
  const Outcome longer = run_program({"train", "--resume", run, "--epochs", "3"});
  CHECK(contains(longer.err, "Resuming in epoch 3 on 1 thread"));
  CHECK(contains(longer.err, "epoch 3/3"));
}

TEST_CASE("val measures on the images that train set aside, never on those that it learnt from") {
  const Workshop shop(Family::anchor_free, "C2f", 10);
  const fs::path photos = shop.settings.data / "train";
  const fs::path run = shop.path() / "run";
  const Outcome trained =
      run_program({"train", "--data", photos, "--model", shop.settings.model, "--imgsz", "64",
                   "--epochs", "1", "--seed", "7", "--out", run, "--json"});
  const Outcome measured =
      run_program({"val", "--weights", run / "best.safetensors", "--data", photos / ".", "--json"});
  REQUIRE(measured.status == 0);
  CHECK(json::parse(measured.out)["images"] == 2);
  CHECK(json::parse(measured.out) == json::parse(trained.out));
}

TEST_CASE("train: bad usage and bad data have their own exit status") {
  const TempFolder folder;
  CHECK(run_program({"train"}).status == 2);
  CHECK(run_program({"train", "--data", "x", "--epochs", "0"}).status == 2);
  CHECK(run_program({"train", "--data", "x", "--precision", "f64"}).status == 2);
  CHECK(run_program({"train", "--resume", "x", "--out", "y"}).status == 2);
  CHECK(run_program({"train", "--resume", folder.path()}).status == 1);
  CHECK(run_program({"train", "--data", folder.path() / "x", "--out", folder.path() / "run"})
            .status == 1);
  CHECK(fs::is_empty(folder.path()));
}

TEST_CASE("progress: the bar fits the terminal and is erased, and SIGTERM asks for a stop") {
  std::ostringstream shown;
  const cli::Console console{shown, shown};
  cli::TrainProgress progress(console, 60);
  detect::TrainStatus status{.epoch = 1, .length = 10, .loss_names = {"box", "cls", "dfl"}};
  progress.step_done(status);
  status.images = 16;
  status.progress = 0.5;
  progress.step_done(status);
  CHECK(shown.str().starts_with("\repoch  1/10 [###"));
  CHECK(shown.str().find('\x1b') <= 60);
  progress.note("next");
  CHECK(shown.str().ends_with("\r\x1b[Knext\n"));

  CHECK(!progress.should_stop());
  std::raise(SIGTERM);
  CHECK(progress.should_stop());

  CHECK(cli::format_duration(59.6) == "1m00s");
  CHECK(cli::format_duration(7800) == "2h10m");
}

TEST_CASE("bench: the figures agree with each other, and the profile's shares add up") {
  const TempFolder folder;
  for (const Family family : {Family::anchor_free, Family::anchor}) {
    for (const std::string mode : {"train", "predict"}) {
      const Outcome outcome = run_program(
          {"bench", "--model", folder.write("tiny.yaml", tiny_table(family)), "--mode", mode,
           "--imgsz", "64", "--batch", "2", "--steps", "2", "--profile", "--json"});
      REQUIRE(outcome.status == 0);
      const json result = json::parse(outcome.out);
      CHECK(result["steps"] == 2);
      CHECK(result["peak_rss_mb"] > 0);
      CHECK(result["isa"].is_string());
      CHECK(result["ms"].get<double>() * result["images_per_s"].get<double>() ==
            doctest::Approx(mode == "train" ? 2000 : 1000));
      double share = 0;
      for (const json& row : result["profile"]["ops"]) share += row["share"].get<double>();
      CHECK(share == doctest::Approx(1));
      CHECK(result["profile"]["ops"].size() > 1);
    }
  }
  CHECK(run_program({"bench", "--model", "yolov8n", "--weights", "x.pt"}).status == 2);
}

TEST_CASE("demo: it trains, measures and draws, and overwrites nothing") {
  const TempFolder folder;
  const std::vector<std::string> command = {
      "demo", "--out", folder.path() / "my demo", "--time", "0.001s", "--images", "8", "--json"};
  const Outcome outcome = run_program(command);
  REQUIRE(outcome.status == 0);
  CHECK(json::parse(outcome.out).contains("ap50"));
  CHECK(contains(outcome.err, "/my demo/scenes' --imgsz"));
  CHECK(!fs::is_empty(folder.path() / "my demo/predict"));
  for (const char* page : {"my demo/train/report.html", "my demo/explain.html"}) {
    CHECK(contains(outcome.err, page));
    CHECK(fs::exists(folder.path() / page));
  }
  CHECK(run_program(command).status == 1);
}

}  // namespace shrike::test
