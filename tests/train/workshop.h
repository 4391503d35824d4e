#pragma once

#include <functional>
#include <map>

#include <shrike/data/scenes.h>
#include <shrike/detect/train/train.h>
#include <shrike/tests/loss/tiny_model.h>
#include <shrike/tests/support/support.h>

namespace shrike::test {

/// Keeps what a run says, and can stop it.
struct Recorder : detect::TrainObserver {
  void note(const std::string& message) override { log += message + '\n'; }
  void warn(const std::string& message) override { log += "warning: " + message + '\n'; }
  void step_done(const detect::TrainStatus& /*status*/) override {
    if (++steps == crash_at) fail("crash");
  }
  void epoch_done(const detect::TrainStatus& status, const detect::Metrics* metrics) override {
    epochs.push_back(status);
    if (metrics != nullptr) validated.push_back(status.epoch);
  }
  bool should_stop() override { return steps == stop_at; }

  Index stop_at = -1;   // steps
  Index crash_at = -1;  // steps; nothing is saved, as when the process is killed
  Index steps = 0;
  std::string log;
  std::vector<detect::TrainStatus> epochs;
  std::vector<Index> validated;
};

/// A few small scenes, a tiny layer table and the settings to train the one on the other.
struct Workshop : TempFolder {
  explicit Workshop(Family family = Family::anchor_free, const std::string& unit = "C2f",
                    Index images = 7) {
    settings.data = path() / "scenes";
    data::write_scenes(settings.data, {.size = 64, .train = images, .val = 3});
    settings.model = write("tiny.yaml", tiny_table(family, unit)).string();
    settings.imgsz = 64;
    settings.precision = "f32";  // on any CPU
    settings.batch = 3;
    settings.epochs = 2;
  }

  detect::TrainResult train(const std::string& name) {
    return detect::train(settings, path() / name, recorder);
  }

  /// Every file of a folder, by name.
  std::map<std::string, std::string> files(const std::string& name) const {
    std::map<std::string, std::string> contents;
    for (const auto& entry : std::filesystem::directory_iterator(path() / name)) {
      contents[entry.path().filename().string()] = read_file(entry.path());
    }
    return contents;
  }

  /// Gives every training image this label file.
  void label_all(const std::string& rows) const {
    for (const auto& [name, old] : files("scenes/train/labels"))
      write("scenes/train/labels/" + name, rows);
  }

  detect::TrainSettings settings;
  Recorder recorder;
};

}  // namespace shrike::test
