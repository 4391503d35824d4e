#pragma once

// Groups of options that several commands share.

#include <filesystem>
#include <string>

#include <shrike/cli/command.h>
#include <shrike/data/dataset.h>
#include <shrike/detect/eval/metrics.h>
#include <shrike/detect/infer/detector.h>

namespace shrike::cli {

/// Which model looks for objects, and how.
struct DetectorOptions {
  std::filesystem::path weights;
  detect::DetectorSettings settings;

  void add_to(Command& command);
};

/// Which labels to measure against, and by which rules.
struct TruthOptions {
  std::filesystem::path source;
  std::string split = "val";
  detect::Protocol protocol = detect::Protocol::coco;
  data::ReadOptions reading;

  void add_to(Command& command);
  /// Reads the dataset, and passes on what the reader has to say. `val_list`, if it exists, names
  /// the images that training set aside for want of a validation split.
  data::Dataset load(const Console& console, const std::filesystem::path& val_list = {}) const;
};

/// --data and --unlabelled.
void add_data_options(Command& command, std::filesystem::path& source, data::ReadOptions& reading);
/// --unlabelled alone.
void add_unlabelled_option(Command& command, data::ReadOptions& reading);

/// The notes from reading a dataset, its first warning and the number of the others.
void print_problems(const Console& console, const data::Dataset& dataset);

}  // namespace shrike::cli
