#include <shrike/cli/predict_files.h>

#include <fmt/format.h>

#include <map>
#include <set>
#include <sstream>

#include <shrike/cli/metrics_output.h>
#include <shrike/data/files.h>
#include <shrike/data/text.h>
#include <shrike/detect/eval/result_files.h>

namespace shrike::cli {
namespace {

namespace fs = std::filesystem;
using detect::Detection;

constexpr std::string_view kCountsFile = "counts.csv";
constexpr std::string_view kCocoFile = "results.json";
constexpr std::string_view kClassesFile = "classes.txt";
constexpr std::string_view kYoloFolder = "labels";
constexpr std::string_view kVisDroneFolder = "visdrone";

/// The images' stems, a repeated one with -2, -3, ... Some file systems cannot tell cases apart.
std::vector<std::string> distinct_stems(const std::vector<fs::path>& images,
                                        const Console& console) {
  std::set<std::string> taken;
  for (const fs::path& image : images) taken.insert(data::lower_case(image.stem().string()));
  std::map<std::string, Index> uses;
  std::vector<std::string> stems;
  for (const fs::path& image : images) {
    std::string stem = image.stem().string();
    const std::string key = data::lower_case(stem);
    if (Index& number = ++uses[key]; number > 1) {
      while (!taken.insert(text(key, '-', number)).second) ++number;
      stem += text('-', number);
      console.warn(
          text(image.string(), " shares its name with another image and is saved as ", stem));
    }
    stems.push_back(stem);
  }
  return stems;
}

}  // namespace

void Saved::add(const std::string& list) {
  const std::map<std::string, bool*> kinds{{"pictures", &pictures},
                                           {"counts", &counts},
                                           {"coco", &coco},
                                           {"visdrone", &visdrone},
                                           {"yolo", &yolo}};
  std::istringstream words(list + ',');
  for (std::string word; std::getline(words, word, ',');) {
    const auto kind = kinds.find(std::string(data::trimmed(word)));
    require(kind != kinds.end(), "'", word,
            "' is not one of pictures, counts, coco, visdrone, yolo");
    *kind->second = true;
  }
}

PredictionFiles::PredictionFiles(const fs::path& folder, Saved saved, const detect::Model& model,
                                 const std::vector<fs::path>& images, const fs::path& font,
                                 const Console& console)
    : folder_(folder),
      saved_(saved),
      model_(model),
      images_(images),
      stems_(distinct_stems(images, console)),
      visdrone_categories_(detect::visdrone_categories(model.class_names())),
      found_(images.size()) {
  if (saved.pictures) font_.emplace(font);
  fs::create_directories(folder);
  lock_.emplace(folder);
  for (const fs::path& file : planned_files()) data::require_new(file);
  if (saved.yolo) fs::create_directory(folder / kYoloFolder);
  if (saved.visdrone) fs::create_directory(folder / kVisDroneFolder);
}

fs::path PredictionFiles::picture_file(Index i) const { return folder_ / (stems_[i] + ".jpg"); }

fs::path PredictionFiles::rows_file(std::string_view subfolder, Index i) const {
  return folder_ / subfolder / (stems_[i] + ".txt");
}

std::vector<fs::path> PredictionFiles::planned_files() const {
  std::vector<fs::path> files;
  for (Index i = 0; i < std::ssize(images_); ++i) {
    if (saved_.pictures) files.push_back(picture_file(i));
    if (saved_.yolo) files.push_back(rows_file(kYoloFolder, i));
    if (saved_.visdrone) files.push_back(rows_file(kVisDroneFolder, i));
  }
  if (saved_.counts) files.push_back(folder_ / kCountsFile);
  if (saved_.coco) files.push_back(folder_ / kCocoFile);
  if (saved_.yolo) files.push_back(folder_ / kClassesFile);
  return files;
}

void PredictionFiles::write_image(Index i, data::Image& image,
                                  const std::vector<Detection>& boxes) {
  if (saved_.yolo) {
    write_file(rows_file(kYoloFolder, i), detect::yolo_rows(boxes, image.width, image.height),
               Sync::no);
  }
  if (saved_.visdrone) {
    write_file(rows_file(kVisDroneFolder, i), detect::visdrone_rows(boxes, visdrone_categories_),
               Sync::no);
  }
  if (font_) {
    std::vector<data::DrawnBox> drawn;
    drawn.reserve(boxes.size());
    for (const Detection& found : boxes) drawn.push_back({found.box, found.label, found.score});
    data::draw_boxes(image, drawn, model_.class_names(), *font_);
    data::save_image(picture_file(i), image);
  }
  found_[i] = boxes;
}

void PredictionFiles::finish() const {
  if (saved_.counts) write_file(folder_ / kCountsFile, counts_csv());
  if (saved_.coco) write_file(folder_ / kCocoFile, coco_results().str());
  if (saved_.yolo) {
    write_file(folder_ / kClassesFile, fmt::format("{}\n", fmt::join(model_.class_names(), "\n")));
  }
}

std::string PredictionFiles::counts_csv() const {
  std::string csv = "image";
  for (const std::string& name : model_.class_names()) csv += ',' + data::csv_field(name);
  csv += ",total\n";
  for (Index i = 0; i < std::ssize(images_); ++i) {
    const auto& boxes = found_[i];
    if (!boxes) continue;
    csv += fmt::format("{},{},{}\n", data::csv_field(images_[i].string()),
                       fmt::join(count_by_class(*boxes, model_.classes()), ","), boxes->size());
  }
  return csv;
}

// The ids follow COCO's custom, by which 000139.jpg is image 139.
Json PredictionFiles::coco_results() const {
  Json rows = Json::array();
  for (Index i = 0; i < std::ssize(images_); ++i) {
    const auto& boxes = found_[i];
    if (!boxes) continue;
    const auto number = detect::number_in_stem(stems_[i]);
    const Json image_id = number ? Json(*number) : Json(stems_[i]);
    for (const Detection& found : *boxes) {
      rows.push(coco_row(image_id, images_[i], model_.class_ids()[found.label],
                         model_.class_names()[found.label],
                         detect::Result::from(found, found.label)));
    }
  }
  return rows;
}

std::vector<Index> count_by_class(const std::vector<Detection>& boxes, Index classes) {
  std::vector<Index> counts(classes);
  for (const Detection& found : boxes) ++counts[found.label];
  return counts;
}

}  // namespace shrike::cli
