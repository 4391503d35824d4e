
#include <sstream>

#include <shrike/cli/commands.h>
#include <shrike/cli/run.h>
#include <shrike/data/files.h>
#include <shrike/data/scenes.h>
#include <shrike/detect/train/train.h>

namespace shrike::cli {
namespace {

namespace fs = std::filesystem;

/// Shows a command as a user would type it, and runs it.
bool show_and_run(const Console& console, std::vector<std::string> words, std::ostream& out) {
  console.note("\n$ " + command_line(words));
  if (console.threads > 0) words.insert(words.end(), {"--threads", text(console.threads)});
  return run(words, out, console.err) == kDone;
}

class Demo : public Command {
 public:
  Demo() : Command("demo", "Draw some scenes, train a detector on them and try it", "shrike demo") {
    option("--out", out_, "A new or empty folder (default: runs/demo, runs/demo2, ...)");
    const auto keep_time = [this](const std::string& typed) {
      detect::TrainSettings trial;
      apply_settings(trial, {{"time", typed}});
      time_ = typed;
    };
    option({.name = "--time",
            .help = "How long to train",
            .set = keep_time,
            .value_name = "TIME",
            .default_text = time_});
    option("--images", images_, "Scenes to train on").range(8, 100'000);
  }

  int run(const Console& console) override {
    const fs::path folder = data::claim_folder(out_, "runs/demo");
    const fs::path scenes = folder / "scenes";
    const fs::path trained = folder / "train";
    const fs::path pictures = folder / "predict";
    const fs::path explanation = folder / "explain.html";
    const std::string weights = (trained / detect::kBestFile).string();

    const data::SceneSettings settings{.train = images_, .val = images_ / 8, .test = images_ / 8};
    console.note(text("Drawing labelled scenes into ", scenes.string()));
    data::write_scenes(scenes, settings);

    std::vector<std::string> val = {"val",    "--weights",     weights,
                                    "--data", scenes.string(), "--split",
                                    "test",   "--out",         (folder / "test").string()};
    if (console.json) val.emplace_back("--json");
    std::ostringstream unshown;
    const bool done =
        show_and_run(console,
                     {"train", "--data", scenes.string(), "--imgsz", text(settings.size), "--time",
                      time_, "--out", trained.string()},
                     unshown) &&
        show_and_run(console, val, console.out) &&
        show_and_run(console,
                     {"predict", "--weights", weights, (scenes / "test/images").string(), "--out",
                      pictures.string()},
                     unshown) &&
        show_and_run(console,
                     {"explain", "--weights", weights,
                      data::list_images({scenes / "test/images"}).front().string(), "--data",
                      scenes.string(), "--out", explanation.string()},
                     unshown);
    if (!done) return kFailed;
    console.note(text("\nPictures with boxes:  ", pictures.string(), "\nThe model:            ",
                      weights, "\nHow training went:    ", (trained / detect::kReportFile).string(),
                      "\nHow the model works:  ", explanation.string()));
    return kDone;
  }

 private:
  fs::path out_;
  std::string time_ = "60s";
  Index images_ = 400;
};

}  // namespace

std::unique_ptr<Command> demo_command() { return std::make_unique<Demo>(); }

}  // namespace shrike::cli
