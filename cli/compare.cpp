#include <fmt/format.h>

#include <algorithm>

#include <shrike/cli/commands.h>
#include <shrike/cli/page.h>
#include <shrike/cli/text_table.h>
#include <shrike/data/files.h>
#include <shrike/data/text.h>
#include <shrike/detect/analysis/timing.h>
#include <shrike/detect/models/model_file.h>
#include <shrike/detect/models/summary.h>
#include <shrike/detect/train/run_folder.h>
#include <shrike/detect/train/settings.h>

namespace shrike::cli {
namespace {

namespace fs = std::filesystem;

constexpr double kSecondsToTimeEach = 0.5;

struct Run {
  std::string name;
  detect::TrainSettings settings;
  std::string val_list;  // if the run set images aside for validation
  detect::History history;
  std::unique_ptr<detect::Model> model;
  detect::Summary summary;
  std::uintmax_t bytes = 0;
  double ms = 0;
  std::vector<std::string> differences;  // "lr0=0.02", for settings on which the runs differ

  double best(std::string_view column) const { return history[column][history.best_row()]; }
  Index epochs() const { return std::ssize(history["epoch"]); }
};

/// Empty for a folder that holds no validated run.
std::optional<Run> read_run(const fs::path& folder) {
  require(fs::exists(folder), folder.string(), ": there is no such folder");
  for (const char* file : {detect::kArgsFile, detect::kResultsFile, detect::kBestFile}) {
    if (!fs::exists(folder / file)) return std::nullopt;
  }
  Run run{(folder / "").lexically_normal().parent_path().string()};
  if (run.name.empty()) run.name = ".";
  const fs::path results = folder / detect::kResultsFile;
  run.history = detect::History::parse(data::read_text(results), results.string());
  if (run.history.best_row() < 0) return std::nullopt;
  apply_config(run.settings, folder / detect::kArgsFile);
  run.settings.data = fs::weakly_canonical(run.settings.data);
  if (fs::exists(folder / detect::kValListFile))
    run.val_list = read_file(folder / detect::kValListFile);
  run.model = detect::load_model(folder / detect::kBestFile);
  run.summary = summarize(*run.model, round_up(run.model->image_size(), run.model->stride()));
  run.bytes = fs::file_size(folder / detect::kBestFile);
  return run;
}

void find_differences(std::vector<Run>& runs) {
  constexpr std::array<std::string_view, 4> kUnlisted = {"model", "imgsz", "epochs", "cache_mb"};
  std::vector<std::vector<detect::Setting>> tables;
  for (Run& run : runs) tables.push_back(table_of(run.settings));
  for (std::size_t s = 0; s < tables[0].size(); ++s) {
    const detect::Setting& first = tables[0][s];
    const auto agrees = [&](const auto& table) { return table[s].written() == first.written(); };
    if (std::count(kUnlisted.begin(), kUnlisted.end(), first.name) > 0 ||
        std::all_of(tables.begin(), tables.end(), agrees)) {
      continue;
    }
    for (std::size_t r = 0; r < runs.size(); ++r) {
      const std::string value = tables[r][s].written();
      if (!value.empty()) runs[r].differences.push_back(text(first.name, '=', value));
    }
  }
}

/// On one square image, as `bench --mode predict` does.
void time_models(std::vector<Run>& runs) {
  std::vector<std::function<void()>> tasks;
  for (const Run& run : runs) {
    const detect::Model& model = *run.model;
    const Index side = round_up(model.image_size(), model.stride());
    const Tensor grey = Tensor::full({1, side, side, 3}, data::kPaddingGrey, DType::u8);
    tasks.push_back(detect::prediction_task(model, grey));
  }
  const auto seconds =
      detect::median_seconds(tasks, kSecondsToTimeEach * static_cast<double>(runs.size()));
  for (std::size_t i = 0; i < runs.size(); ++i) runs[i].ms = 1e3 * seconds[i];
}

/// Why the runs' AP might not be comparable.
std::vector<std::string> doubts_about(const std::vector<Run>& runs) {
  std::vector<std::string> doubts;
  for (std::size_t i = 1; i < runs.size(); ++i) {
    const detect::TrainSettings& a = runs[0].settings;
    const detect::TrainSettings& b = runs[i].settings;
    const char* cause = a.data != b.data                       ? "on another dataset"
                        : runs[0].val_list != runs[i].val_list ? "on other images"
                        : a.protocol != b.protocol             ? "by another protocol"
                                                               : nullptr;
    if (cause == nullptr) continue;
    doubts.push_back(text(runs[i].name, " was validated ", cause, " than ", runs[0].name,
                          ", so their AP cannot be compared"));
  }
  return doubts;
}

TextTable table_for(const std::vector<Run>& runs) {
  TextTable table{
      "<<>>>>>>>>",
      {{"run", "model", "imgsz", "epochs", "params", "GFLOPs", "MB", "AP", "AP50", "ms"}}};
  const bool differ = std::any_of(runs.begin(), runs.end(),
                                  [](const Run& run) { return !run.differences.empty(); });
  if (differ) {
    table.alignment += '<';
    table.rows[0].emplace_back("settings");
  }
  for (const Run& run : runs) {
    table.rows.push_back({run.name, run.model->table().name, text(run.model->image_size()),
                          text(run.epochs()), text(run.summary.parameters),
                          fmt::format("{:.2f}", run.summary.gflops),
                          fmt::format("{:.1f}", static_cast<double>(run.bytes) / 1e6),
                          fmt::format("{:.3f}", run.best("ap")),
                          fmt::format("{:.3f}", run.best("ap50")), fmt::format("{:.1f}", run.ms)});
    if (differ) table.rows.back().push_back(data::join(run.differences, " "));
  }
  return table;
}

Json run_json(const Run& run) {
  return Json::object({{"run", run.name},
                       {"model", run.model->table().name},
                       {"imgsz", run.model->image_size()},
                       {"epochs", run.epochs()},
                       {"best_epoch", run.history.best_row() + 1},
                       {"params", run.summary.parameters},
                       {"params_fused", run.summary.fused_parameters},
                       {"gflops", run.summary.gflops},
                       {"bytes", run.bytes},
                       {"ap", run.best("ap")},
                       {"ap50", run.best("ap50")},
                       {"ms", run.ms},
                       {"settings", run.differences},
                       {"history", history_json(run.history)}});
}

class Compare : public Command {
 public:
  Compare()
      : Command("compare", "Put training runs side by side: size, accuracy and speed",
                "shrike compare runs/train runs/train2") {
    option("RUN", folders_, "Folders of runs").required();
    option("--out", out_,
           "A new or empty folder for compare.html, .md and .csv (default: runs/compare, or none "
           "with --json)");
  }

  int run(const Console& console) override {
    if (!out_.empty()) data::require_free_folder(out_);
    std::vector<Run> runs;
    for (const fs::path& folder : folders_) {
      if (std::optional<Run> run = read_run(folder)) {
        runs.push_back(std::move(*run));
      } else {
        console.warn(folder.string() + " holds no validated run, and is left out");
      }
    }
    require(!runs.empty(), "there is no run to compare");
    find_differences(runs);
    time_models(runs);

    const std::vector<std::string> doubts = doubts_about(runs);
    for (const std::string& doubt : doubts) console.warn(doubt);
    Json list = Json::array();
    for (const Run& run : runs) list.push(run_json(run));
    const Json all =
        Json::object({{"runs", list}, {"threads", thread_count()}, {"warnings", doubts}});
    const TextTable table = table_for(runs);
    console.out << (console.json ? all.str() + '\n' : table.for_terminal());
    if (console.json && out_.empty()) return kDone;

    const fs::path folder = data::claim_folder(out_, "runs/compare");
    write_file(folder / "compare.html", render_page("compare.html", all), Sync::no);
    write_file(folder / "compare.md", table.markdown(), Sync::no);
    write_file(folder / "compare.csv", table.csv(), Sync::no);
    console.note(
        text("The page, with Markdown and CSV beside it: ", (folder / "compare.html").string()));
    return kDone;
  }

 private:
  std::vector<fs::path> folders_;
  fs::path out_;
};

}  // namespace

std::unique_ptr<Command> compare_command() { return std::make_unique<Compare>(); }

}  // namespace shrike::cli
