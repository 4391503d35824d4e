#include <shrike/cli/report.h>

#include <algorithm>

#include <shrike/cli/metrics_output.h>
#include <shrike/cli/page.h>
#include <shrike/detect/analysis/mistakes.h>
#include <shrike/detect/train/run_folder.h>
#include <shrike/detect/train/run_view.h>

namespace shrike::cli {
namespace {

constexpr double kShareOfRun = 0.01;
constexpr Index kWorstImages = 6;
constexpr Index kWorstSide = 720;
constexpr Index kBatchImages = 8;
constexpr Index kBatchSide = 320;

std::string_view name_of(detect::Finding finding) {
  return detect::kFindingNames[static_cast<int>(finding)];
}

Json object_json(const data::LabelledBox& object, double scale) {
  return Json::object(
      {{"box", box_json(object.box.scaled(scale, scale))}, {"label", object.label}});
}

Json worst_image_json(const data::Sample& sample, const detect::ImageReview& image) {
  const Index side = std::max(sample.width, sample.height);
  const Index shown = std::min(side, kWorstSide);
  const double scale = static_cast<double>(shown) / static_cast<double>(side);
  Json truths = Json::array();
  for (const auto& [object, finding] : image.truths) {
    truths.push(object_json(object, scale).add("finding", name_of(finding)));
  }
  Json predictions = Json::array();
  for (const auto& [result, finding, true_label] : image.predictions) {
    predictions.push(object_json({result.box(), result.label}, scale)
                         .add("score", static_cast<float>(result.score))
                         .add("finding", name_of(finding)));
  }
  return Json::object({{"name", sample.image.filename().string()},
                       {"picture", picture_json(data::load_image_scaled(sample.image, shown))},
                       {"mistakes", image.mistakes()},
                       {"truths", truths},
                       {"predictions", predictions}});
}

Json validation_json(const std::vector<data::Sample>& samples, const detect::Results& results,
                     const detect::Metrics& metrics) {
  const detect::Review review = detect::review(samples, results, metrics, kWorstImages);
  Json curves = Json::array();
  for (const detect::ClassMetrics& c : metrics.classes) {
    curves.push(Json::object({{"envelope", rounded_json(c.curves.envelope)},
                              {"precision", rounded_json(c.curves.precision)},
                              {"recall", rounded_json(c.curves.recall)},
                              {"f1", rounded_json(c.curves.f1)}}));
  }
  Json findings = Json::array();
  for (const detect::FindingCounts& counts : review.counts) {
    Json row = Json::object();
    for (std::size_t i = 0; i < counts.size(); ++i) row.add(detect::kFindingNames[i], counts[i]);
    findings.push(row);
  }
  Json confusion = Json::array();
  for (const auto& [classes, count] : review.confusion) {
    confusion.push(Json::array({classes.first, classes.second, count}));
  }
  std::vector<Json> worst(review.worst.size());
  parallel_for(std::ssize(worst), [&](Index i) {
    worst[i] = worst_image_json(samples[review.worst[i].sample], review.worst[i]);
  });
  return Json::object({{"metrics", metrics_json(metrics)},
                       {"curves", curves},
                       {"findings", findings},
                       {"confusion", confusion},
                       {"worst", worst}});
}

/// The start of the run's first batch.
Json batch_json(const detect::RunView& run) {
  const auto epochs = static_cast<double>(run.settings.epochs.value_or(detect::kMaxEpochs));
  const data::Batch batch =
      run.loader.batch(0, 0, {run.settings.close_mosaic.share_of(epochs) < 1});
  data::Image image(batch.images.size(2), batch.images.size(1));
  const data::Letterbox fit(image.width, image.height,
                            std::min(std::max(image.width, image.height), kBatchSide), 1);
  Json images = Json::array();
  for (Index i = 0; i < std::min(std::ssize(batch.targets), kBatchImages); ++i) {
    image.pixels = batch.images.select(0, i).to_vector<std::uint8_t>();
    Json objects = Json::array();
    for (const data::LabelledBox& object : batch.targets[i].objects) {
      objects.push(object_json(object, fit.scale));
    }
    images.push(Json::object(
        {{"picture", picture_json(data::letterbox(image, fit))}, {"objects", objects}}));
  }
  return Json::object({{"names", run.model.class_names()}, {"images", images}});
}

/// `train` with every setting that is not at its default.
std::vector<std::string> repeat_command(detect::TrainSettings settings, Index threads) {
  detect::TrainSettings unset;
  const std::vector<detect::Setting> defaults = table_of(unset);
  const std::vector<detect::Setting> chosen = table_of(settings);
  std::vector<std::string> words = {"train"};
  for (std::size_t i = 0; i < chosen.size(); ++i) {
    if (chosen[i].written() == defaults[i].written()) continue;
    std::string name = text("--", chosen[i].name);
    std::replace(name.begin(), name.end(), '_', '-');
    words.insert(words.end(), {name, chosen[i].written()});
  }
  words.insert(words.end(), {"--threads", text(threads)});
  return words;
}

}  // namespace

std::string validation_report(const detect::Model& model, const data::Split& split,
                              const detect::Results& results, const detect::Metrics& metrics,
                              const std::vector<std::string>& command) {
  return render_page(
      "report.html",
      Json::object({{"model", model.table().name},
                    {"split", split.name},
                    {"command", command_line(command)},
                    {"validation", validation_json(split.samples, results, metrics)}}));
}

void RunReport::refresh(const detect::RunView& run, detect::TrainObserver& observer) {
  if (!run.state.finished && spent_seconds_ > kShareOfRun * clock_.seconds()) return;
  const Stopwatch writing;
  try {
    write_file(run.folder / detect::kReportFile, page(run));
  } catch (const Error& error) {
    observer.warn(text("the report was not refreshed: ", error.what()));
  }
  spent_seconds_ += writing.seconds();
}

std::string RunReport::page(const detect::RunView& run) {
  const detect::RunState& state = run.state;
  if (!batch_) batch_ = batch_json(run);
  if (run.best && validated_epoch_ != state.best_epoch) {
    validation_ = validation_json(run.data.val, run.best_results, *run.best);
    validated_epoch_ = state.best_epoch;
  }
  const Json training = Json::object(
      {{"finished", state.finished},
       {"timed", run.settings.time.seconds > 0},
       {"epoch", state.epoch},
       {"best_epoch", state.best_epoch},
       {"images", run.data.train.size()},
       {"imgsz", run.model.image_size()},
       {"history", history_json(detect::History::parse(state.results, detect::kResultsFile))},
       {"batch", *batch_}});
  return render_page(
      "report.html",
      Json::object({{"model", run.model.table().name},
                    {"split", "val"},
                    {"command", command_line(repeat_command(run.settings, state.threads))},
                    {"training", training},
                    {"validation", validation_}}));
}

}  // namespace shrike::cli
