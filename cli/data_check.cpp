#include <fmt/format.h>

#include <shrike/cli/commands.h>
#include <shrike/cli/data_output.h>
#include <shrike/cli/options.h>
#include <shrike/data/check.h>
#include <shrike/data/files.h>

namespace shrike::cli {
namespace {

namespace fs = std::filesystem;

constexpr const char* kSeverityNames[] = {"note", "warning", "error"};
/// In the plain report; --json has them all.
constexpr Index kMostWarningsShown = 30;

Json to_json(const data::Problem& problem) {
  return Json::object({{"file", problem.file.string()},
                       {"line", problem.line > 0 ? Json(problem.line) : Json()},
                       {"message", problem.message},
                       {"severity", kSeverityNames[static_cast<int>(problem.severity)]}});
}

void print_sizes(std::ostream& out, const data::BoxSizes& sizes, Index imgsz) {
  const auto& borders = data::BoxSizes::kBorders;
  out << fmt::format("\nBoxes at size {}, by side in pixels (median {:.0f}):\n ", imgsz,
                     sizes.median);
  for (std::size_t i = 0; i < borders.size(); ++i)
    out << fmt::format(" under {}: {},", borders[i], sizes.counts[i]);
  out << " larger: " << sizes.counts.back() << "\n\n";
}

void list_problems(std::ostream& out, const std::vector<data::Problem>& problems) {
  Index counts[std::size(kSeverityNames)] = {};
  Index& warnings = counts[static_cast<int>(data::Severity::warning)];
  for (const data::Problem& problem : problems) {
    const auto severity = static_cast<int>(problem.severity);
    ++counts[severity];
    if (problem.severity == data::Severity::warning && warnings > kMostWarningsShown) continue;
    out << kSeverityNames[severity] << ": " << problem << '\n';
  }
  out << "Errors: " << counts[static_cast<int>(data::Severity::error)] << ", warnings: " << warnings
      << (warnings > kMostWarningsShown ? " (--json lists them all)\n" : "\n");
}

class DataCheck : public Command {
 public:
  DataCheck()
      : Command("data check", "Count a dataset's images and boxes, and find its faults",
                "shrike data check --data my-dataset --imgsz 320") {
    add_data_options(*this, source_, reading_);
    option("--imgsz", imgsz_, "The size to be trained at, for the sizes of boxes")
        .range(1, 1 << 16);
    option("--out", out_,
           "A new picture of images with their labels (default: runs/check/labels.jpg, or none "
           "with --json)");
    option("--font", font_, "A TrueType font for class names (default: the system's)");
  }

  int run(const Console& console) override {
    const data::Font font(font_);
    const data::Dataset dataset = data::read_dataset(source_, reading_);
    const fs::path sheet = choose_sheet(dataset, console);
    const std::vector<data::Problem> problems = data::all_problems(dataset);
    const std::vector<std::string> advice = data::advise(dataset, imgsz_);
    const data::BoxSizes sizes = data::measure_boxes(dataset, imgsz_);
    if (console.json) {
      Json list = Json::array();
      for (const data::Problem& problem : problems) list.push(to_json(problem));
      console.print(counts_json(dataset)
                        .add("median_box_side", sizes.median)
                        .add("advice", advice)
                        .add("problems", list));
    } else {
      print_counts(console.out, dataset);
      print_sizes(console.out, sizes, imgsz_);
      for (const std::string& sentence : advice) console.out << "advice: " << sentence << '\n';
      list_problems(console.out, problems);
    }
    if (!sheet.empty()) {
      fs::create_directories(data::folder_of(sheet));
      data::save_image(sheet, data::contact_sheet(dataset, font));
      console.note(text("Look at the labels in ", sheet.string()));
    }
    return !problems.empty() && problems[0].severity == data::Severity::error ? kFailed : kDone;
  }

 private:
  /// Empty if no contact sheet is to be written.
  fs::path choose_sheet(const data::Dataset& dataset, const Console& console) const {
    if (!out_.empty()) {
      data::require_new(out_);
      data::require_outside(dataset, out_);
      return out_;
    }
    if (console.json) return {};
    fs::path sheet = data::first_unused("runs/check") / "labels.jpg";
    if (!data::holds_path(dataset, sheet)) return sheet;
    console.note("For a picture of the labels, give --out a file outside the dataset.");
    return {};
  }

  fs::path source_;
  data::ReadOptions reading_;
  Index imgsz_ = 640;
  fs::path out_;
  fs::path font_;
};

}  // namespace

std::unique_ptr<Command> data_check_command() { return std::make_unique<DataCheck>(); }

}  // namespace shrike::cli
