#include <fmt/format.h>

#include <shrike/cli/commands.h>
#include <shrike/cli/metrics_output.h>
#include <shrike/cli/options.h>
#include <shrike/cli/report.h>
#include <shrike/core/system.h>
#include <shrike/data/files.h>
#include <shrike/detect/eval/validator.h>
#include <shrike/detect/models/model_file.h>
#include <shrike/detect/train/run_folder.h>

namespace shrike::cli {
namespace {

/// COCO results under the dataset's own ids, with every digit that the evaluator saw.
Json coco_results(const data::Split& split, const data::Classes& classes,
                  const detect::Results& results) {
  std::vector<std::int64_t> ids = classes.ids;
  for (const auto& [id, label] : split.labels_by_own_id) ids[label] = id;
  Json rows = Json::array();
  for (std::size_t i = 0; i < results.size(); ++i) {
    const data::Sample& sample = split.samples[i];
    const Json id = sample.text_id.empty() ? Json(sample.id) : Json(sample.text_id);
    for (const detect::Result& r : results[i])
      rows.push(coco_row(id, sample.image, ids[r.label], classes.names[r.label], r));
  }
  return rows;
}

class Val : public Command {
 public:
  Val()
      : Command("val", "Measure a model on a split of a dataset",
                "shrike val --weights runs/train/best.safetensors --data my-dataset --split test") {
    detector_.settings = detect::ValidationSettings{}.detector;
    detector_.add_to(*this);
    truth_.add_to(*this);
    option("--out", out_,
           "A new or empty folder for report.html (default: runs/val, or none with --json)");
    option("--save-results", results_file_, "Also write the detections as a COCO results file");
  }

  int run(const Console& console) override {
    data::require_new(results_file_);
    if (!out_.empty()) data::require_free_folder(out_);
    const auto model = detect::load_model(detector_.weights);
    const data::Dataset dataset =
        truth_.load(console, detector_.weights.parent_path() / detect::kValListFile);
    const data::Split& split = dataset.split(truth_.split);
    for (const auto& path : {out_, results_file_}) {
      if (!path.empty()) data::require_outside(dataset, path);
    }

    detect::Validator validator(split.samples, dataset.classes,
                                {detector_.settings, truth_.protocol});
    const detect::Metrics metrics = validator.run(*model);
    print_metrics(console, metrics);
    // The report's folder comes first, as it must be empty and the results may go into it.
    if (!console.json || !out_.empty())
      write_report(*model, dataset, validator.results(), metrics, console);
    if (!results_file_.empty()) {
      data::write_new_file(results_file_,
                           coco_results(split, dataset.classes, validator.results()).str());
    }
    return kDone;
  }

 private:
  /// Without --out, a report that cannot be written is only a warning.
  void write_report(const detect::Model& model, const data::Dataset& dataset,
                    const detect::Results& results, const detect::Metrics& metrics,
                    const Console& console) const {
    constexpr const char* kDefaultOut = "runs/val";
    try {
      if (out_.empty()) data::require_outside(dataset, kDefaultOut);
      const std::string page =
          validation_report(model, dataset.split(truth_.split), results, metrics, as_typed(model));
      const auto file = data::claim_folder(out_, kDefaultOut) / detect::kReportFile;
      write_file(file, page, Sync::no);
      console.note("The report: " + file.string());
    } catch (const Error& error) {
      if (!out_.empty()) throw;
      console.warn(text("no report was written: ", error.what()));
    }
  }

  /// The command that gives the same figures.
  std::vector<std::string> as_typed(const detect::Model& model) const {
    const detect::DetectorSettings& s = detector_.settings;
    std::vector<std::string> words = {"val"};
    const auto add = [&](const char* name, const std::string& value) {
      words.insert(words.end(), {name, value});
    };
    add("--weights", std::filesystem::absolute(detector_.weights));
    add("--data", std::filesystem::absolute(truth_.source));
    add("--split", truth_.split);
    add("--imgsz", text(s.imgsz > 0 ? s.imgsz : model.image_size()));
    add("--conf", fmt::to_string(s.conf));
    add("--iou", fmt::to_string(s.iou));
    add("--max-det", text(s.max_det));
    if (truth_.protocol == detect::Protocol::visdrone) add("--protocol", "visdrone");
    if (precision() != Precision::f32) add("--precision", text(precision_name(precision())));
    if (s.tile > 0) add("--tile", text(s.tile));
    if (s.multi_label) add("--box-classes", *s.multi_label ? "all" : "best");
    if (truth_.reading.unlabelled == data::Unlabelled::skip) add("--unlabelled", "skip");
    if (truth_.reading.unlabelled == data::Unlabelled::background)
      add("--unlabelled", "background");
    return words;
  }

  DetectorOptions detector_;
  TruthOptions truth_;
  std::filesystem::path out_;
  std::filesystem::path results_file_;
};

}  // namespace

std::unique_ptr<Command> val_command() { return std::make_unique<Val>(); }

}  // namespace shrike::cli
