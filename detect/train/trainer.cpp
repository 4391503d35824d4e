#include <shrike/detect/train/trainer.h>

#include <algorithm>
#include <cmath>

#include <shrike/core/error.h>
#include <shrike/core/random.h>
#include <shrike/detect/models/model_file.h>
#include <shrike/detect/train/exchange.h>
#include <shrike/detect/train/results.h>
#include <shrike/detect/train/run_view.h>

namespace shrike::detect {

namespace fs = std::filesystem;

namespace {

constexpr Index kMostSkippedSteps = 10;
// Between validations a run is saved this often, unless that would take over 2% of its time.
constexpr double kSecondsBetweenSaves = 30;
constexpr double kShareForSaving = 0.02;

data::LoaderSettings loader_settings(const TrainSettings& settings, const Model& model,
                                     std::size_t cache_bytes = 0) {
  return {.imgsz = model.image_size(),
          .stride = model.stride(),
          .batch = settings.batch,
          .seed = static_cast<std::uint64_t>(settings.seed),
          .tile = settings.tile,
          .cache_bytes = cache_bytes,
          .augmentation = settings.augmentation};
}

ValidationSettings validation_settings(const TrainSettings& settings, std::size_t cache_bytes) {
  ValidationSettings validation{
      .detector = settings.detector,
      .protocol = settings.protocol == "visdrone" ? Protocol::visdrone : Protocol::coco,
      .cache_bytes = cache_bytes};
  validation.detector.tile = settings.tile;
  return validation;
}

std::string image_list(const std::vector<data::Sample>& samples) {
  std::string list;
  for (const data::Sample& sample : samples) list += sample.image.string() + '\n';
  return list;
}

}  // namespace

Trainer::Trainer(TrainSettings settings, const TrainData& data, std::unique_ptr<Model> model,
                 RunState state, TrainObserver& observer, Team& team)
    : settings_(std::move(settings)),
      data_(data),
      observer_(observer),
      team_(team),
      state_(std::move(state)),
      memory_(fit_in_memory(*model)),
      learner_(std::move(model), settings_, team),
      loader_(data.train, loader_settings(settings_, learner_.model(), memory_.train_cache)),
      validator_(data.val, data.classes, validation_settings(settings_, memory_.val_cache)),
      validation_cost_(validation_cost(settings_, std::ssize(data.train), data.val)) {
  data::require_no_errors(data::verify_images(data.val));
  team_.meet();  // nothing is written until every rank has passed its checks
}

MemoryPlan Trainer::fit_in_memory(Model& model) const {
  if (state_.finished) return {};
  model.freeze(settings_.freeze);
  model.train();
  const Footprint footprint =
      footprint_of(model, data_, settings_, loader_settings(settings_, model), team_);
  try {
    const MemoryPlan plan =
        plan_memory(footprint, settings_, std::ssize(data_.train), usable_memory(), team_);
    const double cached = 100.0 * plan.train_cache / footprint.train_cache;
    observer_.note(text("Memory: about ", format_bytes(plan.peak),
                        cached < 100
                            ? text("; the cache holds ", Index(cached), "% of the training images.")
                            : "."));
    return plan;
  } catch (const Error& error) {
    if (state_.steps == 0) throw;
    fail(error.what(), ". Of these, a resumed run can only change the cache; a new one can take ",
         kLastFile, " as --weights");
  }
}

TrainResult Trainer::run(const fs::path& folder, double setup_seconds) {
  spent_ = {.setup = setup_seconds};
  if (timed()) state_.setup_seconds += team_.sum_of(team_.leads() ? setup_seconds : 0);
  if (!state_.finished) show(folder);
  while (!state_.finished) {
    const Stopwatch turn;
    if (!agree_on_turn()) {
      save(folder);
      return {folder, state_.best_epoch, std::nullopt, spent_};
    }
    if (state_.batch >= loader_.batches_per_epoch() || (state_.batch > 0 && at_end())) {
      end_epoch(folder);
    } else {
      take_step();
    }
    if (since_save_.seconds() > std::max(kSecondsBetweenSaves, save_seconds_ / kShareForSaving)) {
      save(folder);
      show(folder);
    }
    if (timed()) state_.seconds += turn.seconds();
  }
  show(folder);
  return {folder, state_.best_epoch, best_, spent_};
}

/// Whether to go on. Any rank can stop them all, and all follow the leader's clock.
bool Trainer::agree_on_turn() {
  std::array<double, 2> votes = {observer_.should_stop() ? 1.0 : 0.0,
                                 team_.leads() ? state_.seconds : 0};
  team_.sum(votes);
  state_.seconds = votes[1];
  return votes[0] == 0;
}

void Trainer::show(const fs::path& folder) {
  if (!team_.leads()) return;
  const Stopwatch showing;
  if (!best_ && (state_.finished || (state_.best_epoch > 0 && fs::exists(folder / kBestFile)))) {
    best_ = validator_.run(*load_model(folder / kBestFile));
    best_results_ = validator_.results();
  }
  observer_.show(
      {folder, settings_, state_, data_, learner_.average(), loader_, best_, best_results_});
  spent_.saving += showing.seconds();
}

void Trainer::take_step() {
  const Stopwatch stepping;
  double loading_seconds = 0;
  const Index per_step =
      std::max<Index>(1, (2 * settings_.nbs + settings_.batch) / (2 * settings_.batch));
  const Index batches = std::min(per_step, loader_.batches_per_epoch() - state_.batch);
  const Pace pace =
      pace_at(settings_, epochs_after(static_cast<double>(batches) / 2), length(), state_.steps);
  learner_.set_pace(pace);

  LossTerms sums = state_.loss_sums;
  for (Index i = 0; i < batches; ++i, ++state_.batch) {
    const Stopwatch loading;
    const data::Batch batch =
        loader_.batch(state_.epoch, state_.batch, pace.stage, team_.rank(), team_.size());
    loading_seconds += loading.seconds();
    // For layers that draw random numbers, such as DropPath.
    const Index number =
        (state_.epoch * loader_.batches_per_epoch() + state_.batch) * team_.size() + team_.rank();
    default_rng() =
        Rng({static_cast<std::uint64_t>(settings_.seed), static_cast<std::uint64_t>(number)});
    const LossTerms terms = learner_.learn(batch, i + 1 == batches);
    std::transform(sums.begin(), sums.end(), terms.begin(), sums.begin(), std::plus());
    images_ += std::lround(batch.targets.size() / batch.share);
  }

  if (learner_.step()) {
    ++state_.steps;
    state_.loss_sums = sums;
    state_.loss_count += batches;
    state_.learning_rate = pace.learning_rate;
    skipped_in_a_row_ = 0;
  } else {
    require(++skipped_in_a_row_ < kMostSkippedSteps, "training has diverged: ", kMostSkippedSteps,
            " gradients in a row were not finite. The files are those of the last save; "
            "start again with a lower --lr0");
    observer_.warn(
        text("skipped a step in epoch ", state_.epoch + 1, ", as its gradient is not finite"));
  }
  spent_.images += loading_seconds;
  spent_.learning += stepping.seconds() - loading_seconds;
  observer_.step_done(status());
}

void Trainer::end_epoch(const fs::path& folder) {
  const TrainStatus ended = status();
  state_.finished = at_end();
  require(!state_.finished || state_.steps > 0,
          "nothing was learnt, as every gradient of the run was not finite");
  std::optional<Metrics> metrics;
  if (state_.finished || ended.epoch % validation_period(settings_, validation_cost_) == 0) {
    const Stopwatch validating;
    metrics = validate_together(validator_, learner_.average(), team_);
    spent_.validation += validating.seconds();
  }
  state_.results += results_row(ended, metrics ? &*metrics : nullptr);
  state_.epoch = ended.epoch;
  state_.batch = 0;
  state_.loss_sums = {};
  state_.loss_count = 0;
  observer_.epoch_done(ended, metrics ? &*metrics : nullptr);
  if (!metrics) return;

  const bool is_best = metrics->ap >= state_.best_ap;
  if (is_best) {
    best_ = metrics;
    best_results_ = validator_.results();
    state_.best_ap = metrics->ap;
    state_.best_epoch = state_.epoch;
  }
  if (!state_.finished && settings_.patience > 0 &&
      state_.epoch - state_.best_epoch >= settings_.patience) {
    observer_.note(text("Stopping early: AP has not risen since epoch ", state_.best_epoch, "."));
    state_.finished = true;
  }
  save(folder, is_best);
  if (!state_.finished) show(folder);
}

void Trainer::begin(const fs::path& folder) {
  save(folder);
  write_file(folder / kArgsFile,
             "# The settings of this run. To repeat it: shrike train --config args.yaml\n" +
                 settings_to_yaml(settings_));
  if (data_.val_was_drawn) write_file(folder / kValListFile, image_list(data_.val));
}

void Trainer::save(const fs::path& folder, bool is_best) {
  if (!team_.leads()) return;
  const Stopwatch saving;
  const Checkpoint checkpoint{settings_, state_, encode_model(learner_.average()),
                              learner_.state()};
  // A kill may come between any two files. Resuming writes all but the best model again, so the
  // state only has to wait for that one, unless it says that the run is over.
  if (is_best) write_file(folder / kBestFile, checkpoint.average);
  if (!state_.finished) save_checkpoint(folder / kStateFile, checkpoint);
  write_file(folder / kLastFile, checkpoint.average);
  write_file(folder / kResultsFile, state_.results);
  if (state_.finished) save_checkpoint(folder / kStateFile, checkpoint);
  save_seconds_ = saving.seconds();
  spent_.saving += save_seconds_;
  since_save_ = {};
}

/// The epochs that will be done, with their fraction, after so many more batches.
double Trainer::epochs_after(double batches) const {
  const auto per_epoch = static_cast<double>(loader_.batches_per_epoch());
  return static_cast<double>(state_.epoch) +
         (static_cast<double>(state_.batch) + batches) / per_epoch;
}

/// The epochs that were set or, if fewer, those that fit the time at the speed so far.
double Trainer::length() const {
  const auto epochs = static_cast<double>(settings_.epochs.value_or(kMaxEpochs));
  if (!timed() || state_.seconds == 0) return epochs;
  const double speed = epochs_after(0) / state_.seconds;
  const double fitting = speed * (settings_.time.seconds - state_.setup_seconds) - validation_cost_;
  return std::min(epochs, std::max(fitting, epochs_after(0)));
}

TrainStatus Trainer::status() const {
  // The length of a timed run follows the clock, so its epochs already say how much time is left.
  const double by_epochs = std::min(epochs_after(0) / length(), 1.0);
  const bool by_clock = length() != settings_.epochs;
  TrainStatus now{.epoch = state_.epoch + 1,
                  .length = length(),
                  .batch = state_.batch,
                  .batches = loader_.batches_per_epoch(),
                  .images = images_,
                  .progress = by_clock ? by_epochs : share_of_work(settings_, by_epochs),
                  .learning_rate = state_.learning_rate,
                  .loss_names = loss_names(learner_.model()),
                  .losses = state_.loss_sums};
  for (double& loss : now.losses)
    loss /= static_cast<double>(std::max<Index>(state_.loss_count, 1));
  return now;
}

}  // namespace shrike::detect
