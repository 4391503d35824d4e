#pragma once

// What a training run can be told. The names are those that YOLO users know; each is explained in
// the table in settings.cpp, which also serves the command line and the YAML files.

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include <shrike/data/augment.h>
#include <shrike/detect/eval/validator.h>
#include <shrike/detect/loss/loss.h>
#include <shrike/detect/train/setting.h>
#include <shrike/ops/precision.h>

namespace shrike::detect {

inline constexpr Index kMaxEpochs = 1'000'000;

/// An empty optional is chosen automatically.
struct TrainSettings {
  std::filesystem::path data;
  std::string unlabelled = "ask";
  std::string model;
  std::string model_scale;
  std::optional<Index> reg_max;
  std::filesystem::path weights;
  Index freeze = 0;
  bool autoanchor = true;

  std::optional<Index> imgsz;
  std::optional<double> start_size;
  Index tile = 0;
  std::optional<Index> epochs;
  Duration time;
  Index patience = 0;
  Index batch = 16;
  Index seed = 0;
  std::string precision = "auto";
  std::optional<Index> cache_mb;

  std::string optimizer = "muon";
  std::optional<double> lr0;
  double lrf = 0.01;
  bool cos_lr = false;
  Span hold = Span::percent(30);
  std::optional<double> momentum;
  std::optional<double> weight_decay;
  Index nbs = 1;
  double max_grad_norm = 10;
  Span warmup_epochs = Span::percent(10);
  double warmup_momentum = 0.8;
  double warmup_bias_lr = 0;
  Span average = Span::percent(5);
  double bn_momentum = 0.03;

  // With the published eps, a new model's wide boxes align so badly with objects of a few pixels
  // that their targets vanish, and it never starts to learn them.
  LossSettings loss{.alignment = {.eps = 1e-30}};

  data::Augmentation augmentation;
  Span close_mosaic = Span::percent(25);

  std::optional<Index> val_period;
  std::string protocol = "coco";
  DetectorSettings detector = ValidationSettings().detector;  // for conf, iou and max_det
};

/// Every setting, bound to its member of `settings`.
std::vector<Setting> table_of(TrainSettings& settings);

/// A setting's name and its value as it was typed.
using TypedSettings = std::vector<std::pair<std::string, std::string>>;

/// Throws on an unknown name or a bad value.
void apply_settings(TrainSettings& settings, const TypedSettings& typed);

/// Applies the lines of a YAML file. Its relative paths count from its own folder.
void apply_config(TrainSettings& settings, const std::filesystem::path& file);

/// Every setting as a line of YAML, and back. `source` stands for the text in errors.
std::string settings_to_yaml(TrainSettings settings);
TrainSettings settings_from_yaml(std::string_view yaml, const std::string& source);

/// What `precision` stands for on this CPU.
Precision precision_of(const TrainSettings& settings);

/// Checks every range, makes the paths absolute, and fills in what follows from other settings.
TrainSettings completed(TrainSettings settings);

}  // namespace shrike::detect
