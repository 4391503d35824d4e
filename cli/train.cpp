#include <algorithm>

#include <shrike/cli/commands.h>
#include <shrike/cli/metrics_output.h>
#include <shrike/cli/progress.h>
#include <shrike/cli/ranks.h>
#include <shrike/detect/train/train.h>

namespace shrike::cli {
namespace {

/// A rank that does not lead says nothing, but can stop the run.
class Follower : public detect::TrainObserver {
 public:
  bool should_stop() override { return signals_.received(); }

 private:
  StopSignals signals_;
};

/// Whether ranks may differ in it.
bool is_local(const std::string& setting) { return setting == "data" || setting == "cache_mb"; }

class Train : public Command {
 public:
  Train()
      : Command("train", "Train a detector on labelled images",
                "shrike train --data photos --model yolov8n --imgsz 320 --epochs 30") {
    option("--out", out_,
           "A new or empty folder for the run (default: runs/train, runs/train2, ...)");
    option("--config", config_,
           "A YAML file of settings, such as a run's args.yaml; options win over it");
    option("--resume", resume_, "Go on with the run in this folder");
    detect::TrainSettings defaults;
    for (const detect::Setting& setting : table_of(defaults)) add_option(setting);
  }

  int run(const Console& console) override {
    const Stopwatch clock;
    const auto team = join_team(console.threads, [&] {
      console.error(
          "another rank has died or does not answer; to go on from the last save, "
          "start again with --resume and the run's folder");
    });
    require_same_command(*team);
    if (!team->leads()) return follow(*team);

    TrainProgress progress(console, terminal_columns());
    const detect::TrainResult result =
        resume_.empty() ? start(progress, *team) : resume(progress, console, *team);
    if (!result.best) {
      progress.note("Stopped and saved. To go on: " +
                    command_line({"train", "--resume", result.folder.string()}));
      return kFailed;
    }
    if (result.spent.learning > 0) progress.note(format_shares(result.spent));
    progress.note(text("Done in ", format_duration(clock.seconds()), ". The best model, of epoch ",
                       result.best_epoch, ", is ", (result.folder / detect::kBestFile).string(),
                       ", and ", detect::kReportFile, " is beside it."));
    print_metrics(console, *result.best);
    return kDone;
  }

 private:
  void add_option(const detect::Setting& setting) {
    const std::string key(setting.name);
    std::string name = "--" + key;
    std::replace(name.begin(), name.end(), '_', '-');
    const auto keep = [this, key](const std::string& value) {
      detect::TrainSettings trial;
      apply_settings(trial, {{key, value}});
      typed_.emplace_back(key, value);
    };
    option({.name = name,
            .help = std::string(setting.help),
            .set = keep,
            .value_name = setting.placeholder(),
            .default_text = setting.written()});
  }

  detect::TrainResult start(TrainProgress& progress, detect::Team& team) const {
    detect::TrainSettings settings;
    if (!config_.empty()) apply_config(settings, config_);
    apply_settings(settings, typed_);
    require_usage(!settings.data.empty(), "--data is required");
    return train(settings, out_, progress, team);
  }

  detect::TrainResult resume(TrainProgress& progress, const Console& console,
                             detect::Team& team) const {
    require_usage(config_.empty() && out_.empty(),
                  "a resumed run keeps its settings and its folder: leave out --config and --out");
    const int threads = team.size() > 1 ? thread_count() : console.threads;
    return detect::resume(resume_, progress, typed_, threads, team);
  }

  /// A sweep that gives each rank other options must not end as one run with those of the first.
  void require_same_command(detect::Team& team) const {
    std::string own = text(out_, config_, resume_);
    for (const auto& [name, value] : typed_) {
      if (!is_local(name)) own += text('\n', name, '=', value);
    }
    require_usage(team.broadcast(own, 0) == own, "rank ", team.rank(), " has other options than ",
                  "rank 0; only --data, --cache-mb and --threads may differ");
  }

  int follow(detect::Team& team) const {
    detect::TypedSettings own = typed_;
    std::erase_if(own, [](const auto& setting) { return !is_local(setting.first); });
    Follower follower;
    try {
      detect::follow(team, follower, own);
    } catch (const Error& error) {
      fail("rank ", team.rank(), ": ", error.what());
    }
    return kDone;
  }

  std::filesystem::path out_;
  std::filesystem::path config_;
  std::filesystem::path resume_;
  detect::TypedSettings typed_;
};

}  // namespace

std::unique_ptr<Command> train_command() { return std::make_unique<Train>(); }

}  // namespace shrike::cli
