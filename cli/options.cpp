#include <shrike/cli/options.h>

#include <shrike/data/split.h>

namespace shrike::cli {

void DetectorOptions::add_to(Command& command) {
  using Settings = detect::DetectorSettings;
  command.option("--weights", weights, "A Shrike model file or an Ultralytics checkpoint")
      .required();
  command.option("--imgsz", settings.imgsz, "Longer side of the network's input")
      .range(1, Settings::kMaxImgsz)
      .default_text = "as in training";
  command.option("--conf", settings.conf, "Keep boxes that score above this").range(0, 1);
  command.option("--iou", settings.iou, "Drop a box that overlaps a better one by more than this")
      .range(0, 1);
  command.option("--max-det", settings.max_det, "Most boxes in one image")
      .range(1, Settings::kMaxDetections);
  command.option("--tile", settings.tile, "Also look at overlapping tiles of N x N pixels")
      .range(Settings::kMinTile, data::kMaxPixels)
      .default_text.clear();
  command.choice<std::optional<bool>>(
      "--box-classes", settings.multi_label, {{"best", false}, {"all", true}},
      "Give a box its best class, or all that pass --conf (default: all if --conf is under 0.01)");
  command.precision_option();
}

void TruthOptions::add_to(Command& command) {
  add_data_options(command, source, reading);
  command.option("--split", split, "The part of the dataset").choices({"train", "val", "test"});
  command.choice("--protocol", protocol,
                 {{"coco", detect::Protocol::coco}, {"visdrone", detect::Protocol::visdrone}},
                 "Whose rules of scoring to follow");
}

data::Dataset TruthOptions::load(const Console& console,
                                 const std::filesystem::path& val_list) const {
  data::Dataset dataset = data::load_dataset(source, reading);
  if (std::filesystem::exists(val_list)) data::restore_validation_split(dataset, val_list);
  print_problems(console, dataset);
  return dataset;
}

void print_problems(const Console& console, const data::Dataset& dataset) {
  data::tell_problems(
      dataset.problems, 1, [&](const std::string& line) { console.note(line); },
      [&](const std::string& line) { console.warn(line); });
}

void add_data_options(Command& command, std::filesystem::path& source, data::ReadOptions& reading) {
  command.option("--data", source, "A dataset's folder, its data.yaml or a COCO file").required();
  add_unlabelled_option(command, reading);
}

void add_unlabelled_option(Command& command, data::ReadOptions& reading) {
  command.choice("--unlabelled", reading.unlabelled,
                 {{"skip", data::Unlabelled::skip}, {"background", data::Unlabelled::background}},
                 "What to do if many images have no label file");
}

}  // namespace shrike::cli
