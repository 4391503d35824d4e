#include <shrike/detect/train/settings.h>

#include <algorithm>
#include <cctype>

#include <shrike/core/simd/isa.h>
#include <shrike/data/text.h>
#include <shrike/data/yaml.h>

namespace shrike::detect {

namespace fs = std::filesystem;

std::vector<Setting> table_of(TrainSettings& settings) {
  constexpr Setting::Limits kShare{0, 1};
  constexpr Setting::Limits kGain{0, 1000};
  constexpr Setting::Limits kEpochs{0, kMaxEpochs};
  constexpr Setting::Limits kMomentum{0, 0.9999};
  TrainSettings& s = settings;
  data::Augmentation& a = settings.augmentation;
  // clang-format off
  return {
    {"data", &s.data, {}, "The dataset: its folder, its data.yaml or a COCO file"},
    {"unlabelled", &s.unlabelled, {}, "What to do if many images have no label file",
     {"ask", "skip", "background"}},
    {"model", &s.model, {}, "A built-in name or a layer table (default: that of weights, or yolov8n)"},
    {"model_scale", &s.model_scale, {}, "One of the table's scales; a letter given to scale sets it too"},
    {"reg_max", &s.reg_max, {2, 64}, "Distance bins of the anchor-free head (auto: the table's)"},
    {"weights", &s.weights, {}, "A model file or Ultralytics checkpoint to start from"},
    {"freeze", &s.freeze, {0, kMaxRows}, "How many of the first layers stay as they are"},
    {"autoanchor", &s.autoanchor, {}, "Refit the anchors if they cover the boxes badly"},

    {"imgsz", &s.imgsz, {32, 8192}, "The longer side of the input (auto: that of weights, or 640)"},
    {"start_size", &s.start_size, {0.1, 1}, "Images grow from this share of imgsz (auto: 0.5, or 1 with weights)"},
    {"tile", &s.tile, {0, 65536}, "Train and validate on squares of this many source pixels"},
    {"epochs", &s.epochs, {1, kMaxEpochs}, "Passes over the images (auto: 100, or what fits the time)"},
    {"time", &s.time, {0, 3.6e7}, "Fit the whole run into this time: 90s, 20m or 2h"},
    {"patience", &s.patience, kEpochs, "Stop after this many epochs without a better AP; 0 never"},
    {"batch", &s.batch, {1, 4096}, "Images in a batch"},
    {"seed", &s.seed, {0, 1e15}, "Seed of the weights, the order and the augmentation"},
    {"precision", &s.precision, {}, "Number format of the products (auto: bf16 if it is faster here)", {"auto", "f32", "bf16"}},
    {"cache_mb", &s.cache_mb, {0, 1e8}, "Memory for decoded images (auto: a quarter of all)"},

    {"optimizer", &s.optimizer, {}, "The update rule", {"sgd", "adamw", "muon"}},
    {"lr0", &s.lr0, {0, 10}, "The top rate (auto: 0.01, or 0.002 for adamw)"},
    {"lrf", &s.lrf, kShare, "The last learning rate as a share of lr0"},
    {"cos_lr", &s.cos_lr, {}, "Lower the rate along a cosine, not a line"},
    {"hold", &s.hold, kEpochs, "The part of the run before the rate starts to fall"},
    {"momentum", &s.momentum, kMomentum, "Momentum, or Adam's beta 1 (auto: 0.9, or 0.937 for sgd)"},
    {"weight_decay", &s.weight_decay, kShare, "Not of biases and norms (auto: 0.05 for muon, or 0.0005)"},
    {"nbs", &s.nbs, {1, 65536}, "Sum the gradients of batches up to about this many images a step"},
    {"max_grad_norm", &s.max_grad_norm, {1e-6, 1e9}, "Longer gradients are scaled down to this"},
    {"warmup_epochs", &s.warmup_epochs, kEpochs, "The part of the run in which the rate rises from 0"},
    {"warmup_momentum", &s.warmup_momentum, kMomentum, "The momentum that sgd starts with"},
    {"warmup_bias_lr", &s.warmup_bias_lr, {0, 10}, "The rate that biases start with"},
    {"average", &s.average, kEpochs, "The part of the run that the saved weights are averaged over"},
    {"bn_momentum", &s.bn_momentum, kShare, "How fast the norms' running statistics move"},

    {"box", &s.loss.box, kGain, "Gain of the box loss (auto: 7.5, or 0.05 with anchors)"},
    {"cls", &s.loss.cls, kGain, "Gain of the class loss (auto: 0.5)"},
    {"dfl", &s.loss.dfl, kGain, "Gain of the anchor-free head's distribution loss"},
    {"obj", &s.loss.obj, kGain, "Gain of the anchor-based head's objectness loss"},
    {"fl_gamma", &s.loss.fl_gamma, {0, 10}, "Focal loss exponent; 0 is off (auto: the table's)"},
    {"fl_alpha", &s.loss.fl_alpha, kShare, "Focal loss weight of objects against background"},
    {"tal_topk", &s.loss.alignment.top_k, {1, 1000}, "Cells that the anchor-free head gives an object"},
    {"tal_eps", &s.loss.alignment.eps, {1e-40, 1}, "The alignment below which an object's targets fade"},

    {"mosaic", &a.mosaic, kShare, "Chance that a sample is four images"},
    {"close_mosaic", &s.close_mosaic, kEpochs, "The last part of the run, which has no mosaics"},
    {"scale", &a.scale, {0, 0.95}, "Zoom by 1 - scale to 1 + scale"},
    {"translate", &a.translate, kShare, "Shift each way, as a share of the side"},
    {"degrees", &a.degrees, {0, 180}, "Rotation each way"},
    {"fliplr", &a.fliplr, kShare, "Chance of mirroring left and right"},
    {"flipud", &a.flipud, kShare, "Chance of mirroring top and bottom"},
    {"hsv_h", &a.hsv_h, kShare, "Hue shift each way, as a share of the circle"},
    {"hsv_s", &a.hsv_s, kShare, "Change of saturation each way"},
    {"hsv_v", &a.hsv_v, kShare, "Change of brightness each way"},
    {"noise", &a.noise, kShare, "The largest deviation of Gaussian noise, as a share of 255"},
    {"occlusion", &a.occlusion, kShare, "Chance that a grey patch hides a part of an object"},

    {"val_period", &s.val_period, {1, kMaxEpochs}, "Epochs between validations (auto: by their cost)"},
    {"protocol", &s.protocol, {}, "How validation is scored", {"coco", "visdrone"}},
    {"conf", &s.detector.conf, kShare, "The lowest score that validation counts"},
    {"iou", &s.detector.iou, kShare, "The overlap at which validation's NMS drops a box"},
    {"max_det", &s.detector.max_det, {1, 1e6}, "The most boxes in one validation image"},
  };
  // clang-format on
}

namespace {

/// "scale: 0.5" is the augmentation's zoom, and "scale: s" picks among a layer table's scales.
std::string meaning_of(std::string name, const std::string& value) {
  std::replace(name.begin(), name.end(), '-', '_');
  const bool is_word = !value.empty() && std::isalpha(static_cast<unsigned char>(value[0])) != 0;
  return name == "scale" && is_word ? "model_scale" : name;
}

void read_named(const std::vector<Setting>& table, const std::string& name,
                const std::string& value) {
  const std::string meant = meaning_of(name, value);
  const auto setting = std::find_if(table.begin(), table.end(),
                                    [&](const Setting& other) { return other.name == meant; });
  require(setting != table.end(), "there is no setting named '", name, "'");
  try {
    setting->read(value);
  } catch (const Error& error) {
    fail(name, ": ", error.what());
  }
}

void apply_yaml(TrainSettings& settings, const data::Yaml& document) {
  const std::vector<Setting> table = table_of(settings);
  for (const data::Yaml& entry : document.entries()) {
    const std::string& value = entry.as_text();
    try {
      read_named(table, entry.key(), value);
    } catch (const Error& error) {
      entry.fail(error.what());
    }
  }
}

bool names_a_file(const std::string& model) {
  const std::vector<std::string> names = builtin_models();
  return !model.empty() && std::find(names.begin(), names.end(), model) == names.end();
}

fs::path anchored(const fs::path& path, const fs::path& folder) {
  return path.empty() ? path : folder / path;
}

}  // namespace

void apply_settings(TrainSettings& settings, const TypedSettings& typed) {
  const std::vector<Setting> table = table_of(settings);
  for (const auto& [name, value] : typed) read_named(table, name, value);
}

void apply_config(TrainSettings& settings, const fs::path& file) {
  const data::Yaml document = data::Yaml::load(file);
  if (document.is_null()) return;
  apply_yaml(settings, document);
  const fs::path folder = file.parent_path();
  if (document.find("data") != nullptr) settings.data = anchored(settings.data, folder);
  if (document.find("weights") != nullptr) settings.weights = anchored(settings.weights, folder);
  if (document.find("model") != nullptr && names_a_file(settings.model)) {
    settings.model = anchored(settings.model, folder).string();
  }
}

std::string settings_to_yaml(TrainSettings settings) {
  std::string yaml;
  for (const Setting& setting : table_of(settings)) {
    const std::string value = setting.written();
    yaml += text(setting.name, ": ", setting.is_text() ? data::yaml_quote(value) : value, '\n');
  }
  return yaml;
}

TrainSettings settings_from_yaml(std::string_view yaml, const std::string& source) {
  TrainSettings settings;
  apply_yaml(settings, data::Yaml::parse(yaml, source));
  return settings;
}

Precision precision_of(const TrainSettings& settings) {
  const bool bf16 = settings.precision == "auto" ? has_fast_bf16() : settings.precision == "bf16";
  return bf16 ? Precision::bf16 : Precision::f32;
}

TrainSettings completed(TrainSettings settings) {
  const std::vector<Setting> table = table_of(settings);
  for (const Setting& setting : table)
    read_named(table, std::string(setting.name), setting.written());
  require(!settings.data.empty(), "no dataset is given: set data");
  require(settings.tile == 0 || settings.tile >= DetectorSettings::kMinTile, "tile: use 0, or ",
          DetectorSettings::kMinTile, " or more");

  const fs::path here = fs::current_path();
  settings.data = anchored(settings.data, here);
  settings.weights = anchored(settings.weights, here);
  if (names_a_file(settings.model) && fs::exists(settings.model)) {
    settings.model = anchored(settings.model, here).string();
  }

  require(data::is_utf8(settings_to_yaml(settings)),
          "a path is not valid UTF-8, so it could not be saved with the run; rename it");

  const bool sgd = settings.optimizer == "sgd";
  if (settings.model.empty() && settings.weights.empty()) settings.model = "yolov8n";
  if (!settings.epochs && settings.time.seconds == 0) settings.epochs = 100;
  if (!settings.start_size) settings.start_size = settings.weights.empty() ? 0.5 : 1;
  settings.precision = precision_name(precision_of(settings));
  // Muon's steps have a fixed size, so weights would grow for ever without a firm decay.
  const bool muon = settings.optimizer == "muon";
  if (!settings.lr0) settings.lr0 = sgd || muon ? 0.01 : 0.002;
  if (!settings.weight_decay) settings.weight_decay = muon ? 0.05 : 5e-4;
  if (!settings.momentum) settings.momentum = sgd ? 0.937 : 0.9;
  return settings;
}

}  // namespace shrike::detect
