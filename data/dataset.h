#pragma once

#include <cstdint>
#include <filesystem>
#include <iosfwd>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include <shrike/core/parallel.h>
#include <shrike/data/box.h>

namespace shrike::data {

inline constexpr Index kMaxClasses = 100'000;
inline constexpr Index kMaxObjectsPerImage = 1'000'000;

/// All but `ordinary` are neither object nor background in training.
enum class ObjectKind : std::uint8_t {
  ordinary,
  crowd,           // COCO's iscrowd
  difficult,       // Pascal VOC's
  ignored_region,  // VisDrone's category 0; the label is kAnyClass
  others,          // VisDrone's category 11; the label is kAnyClass
  unscored,        // a VisDrone row of a class, with score 0
};

/// One row of a label file as it was published, in pixels of the upright image.
struct Object {
  Box box;              // finite, but not clipped, and possibly empty
  double box_area = 0;  // width x height as the file gives them, free of the corners' rounding
  double area = 0;      // COCO's `area` field, or else box_area
  int label = 0;
  ObjectKind kind = ObjectKind::ordinary;
  bool trainable = true;  // false for a box without area inside the image, and for a repeated row
};

struct Sample {
  std::filesystem::path image;
  Index width = 0;  // of the upright image; 0 if a bare COCO file does not state it
  Index height = 0;
  std::int64_t id = 0;     // COCO's image id, or else the position in the split, from 1
  std::string text_id;     // set where a COCO file's ids are strings; `id` is then their rank
  bool has_labels = true;  // false if no label file was found
  std::vector<Object> objects;
};

/// What training is to find in one image, and what it is to overlook.
struct Targets {
  std::vector<LabelledBox> objects;
  std::vector<LabelledBox> ignored;
};

/// The trainable boxes, clipped to the image.
Targets targets_of(const Sample& sample);

struct Split {
  std::string name;  // train, val or test
  std::vector<Sample> samples;
  /// Empty unless the split's COCO file gives the classes other ids than the dataset does.
  std::map<std::int64_t, int> labels_by_own_id;
};

/// A label is a position in these lists.
struct Classes {
  std::vector<std::string> names;
  std::vector<std::int64_t> ids;  // the dataset's own numbers: COCO's category ids, and so on

  /// Classes with the ids first_id, first_id + 1, ...
  static Classes numbered(std::vector<std::string> names, std::int64_t first_id = 0);
  /// Classes called 0, 1, ...
  static Classes unnamed(int count);
  int size() const { return static_cast<int>(names.size()); }
  bool operator==(const Classes&) const = default;
};

/// The ten that are scored, with their category numbers.
Classes visdrone_classes();

/// For each of `names`, its position among `others`, or -1. Throws if that is ambiguous.
std::vector<int> find_names(const std::vector<std::string>& names,
                            const std::vector<std::string>& others);

/// For each of a model's classes, the label of the dataset's class of that name. Throws, listing
/// the names that differ, unless one side's names are all among the other's; a class that only the
/// model has gets -1. Where one side has only numbers for names, classes pair up in order.
std::vector<int> match_classes(const std::vector<std::string>& model,
                               const std::vector<std::string>& dataset);

enum class Severity : std::uint8_t {
  note,     // a choice that was made for the user
  warning,  // a flaw that training and evaluation can work around
  error,    // the dataset cannot be used as it is
};

struct Problem {
  std::filesystem::path file;
  Index line = 0;  // 0 if it concerns the whole file
  std::string message;
  Severity severity = Severity::error;

  /// From an error about `file`, whose message may start with that file and a line.
  static Problem from(const std::filesystem::path& file, const std::exception& error);
};

/// Prints as file:line: message.
std::ostream& operator<<(std::ostream& out, const Problem& problem);

enum class Format : std::uint8_t { yolo, voc, coco, visdrone };

std::string_view format_name(Format format);

struct Dataset {
  std::filesystem::path root;  // the folder
  Format format = Format::yolo;
  Classes classes;
  std::vector<Split> splits;  // those that exist, in the order train, val, test
  std::vector<Problem> problems;
  bool lone_file = false;  // read from one COCO file

  /// Null if there is no such split.
  const Split* find(std::string_view name) const;
  /// Throws, listing the splits that there are. A lone COCO file's split answers to any name.
  const Split& split(std::string_view name) const;
};

/// What to do when over a fifth of a split's images have no label file.
enum class Unlabelled : std::uint8_t { ask, skip, background };

struct ReadOptions {
  Unlabelled unlabelled = Unlabelled::ask;
  /// Without this a COCO file is read alone, and its images need not exist.
  bool need_images = true;
};

/// Reads a dataset's folder, its data.yaml or a COCO file, in whichever format is there. Faults in
/// labels and images go into `problems`; it throws only if it cannot make out a dataset at all.
Dataset read_dataset(const std::filesystem::path& source, const ReadOptions& options = {});

/// read_dataset(), but throws, listing the errors, if there are any.
Dataset load_dataset(const std::filesystem::path& source, const ReadOptions& options = {});

/// Throws, listing the first errors and counting the rest, if there are any.
void require_no_errors(const std::vector<Problem>& problems);
/// Passes every note to `note`, and the first other problems and a count of the rest to `warn`.
void tell_problems(const std::vector<Problem>& problems, Index most_warnings,
                   FunctionRef<void(const std::string&)> note,
                   FunctionRef<void(const std::string&)> warn);

/// Decodes every image, and reports those that are cut or damaged.
std::vector<Problem> verify_images(const std::vector<Sample>& samples);
/// Runs load(i) for every sample, on the threads, and reports the errors that it throws.
std::vector<Problem> problems_of_images(const std::vector<Sample>& samples,
                                        FunctionRef<void(Index)> load);

/// Whether writing to `path` would write into the dataset.
bool holds_path(const Dataset& dataset, const std::filesystem::path& path);
/// Throws if it would.
void require_outside(const Dataset& dataset, const std::filesystem::path& path);

}  // namespace shrike::data
