#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include <shrike/cli/bench_profile.h>
#include <shrike/cli/commands.h>
#include <shrike/core/random.h>
#include <shrike/core/simd/isa.h>
#include <shrike/core/stopwatch.h>
#include <shrike/core/system.h>
#include <shrike/detect/analysis/timing.h>
#include <shrike/detect/loss/loss.h>
#include <shrike/detect/models/model_file.h>
#include <shrike/nn/optimizer.h>

namespace shrike::cli {
namespace {

using Step = std::function<void()>;

constexpr int kBoxesPerImage = 50;
constexpr int kWarmUpSteps = 2;
// Without --steps, a benchmark goes on until it has both of these.
constexpr Index kLeastSteps = 5;
constexpr double kLeastSeconds = 2;

/// Boxes inside the image, with sides from 1/64 to 1/2 of it, evenly in their logarithm.
data::Targets random_targets(Index imgsz, Index classes, Rng& rng) {
  const auto side = static_cast<double>(imgsz);
  data::Targets targets;
  for (int i = 0; i < kBoxesPerImage; ++i) {
    const double width = side * std::exp2(rng.uniform(-6, -1));
    const double height = side * std::exp2(rng.uniform(-6, -1));
    const double left = rng.uniform(0, side - width);
    const double top = rng.uniform(0, side - height);
    targets.objects.push_back({data::Box::from_corner(left, top, width, height),
                               static_cast<int>(rng.integer(0, classes - 1))});
  }
  return targets;
}

Step training_step(detect::Model& model, const Tensor& images) {
  std::vector<data::Targets> targets(images.size(0));
  for (auto& image : targets)
    image = random_targets(images.size(1), model.classes(), default_rng());
  // The rate is small, so that the model stays finite and its last step costs what its first did.
  const auto optimizer =
      std::make_shared<nn::Sgd>(std::vector<nn::ParameterGroup>{{.parameters = model.parameters(),
                                                                 .learning_rate = 1e-6F,
                                                                 .momentum = 0.937F,
                                                                 .weight_decay = 5e-4F}});
  return [&model, images, targets, optimizer] {
    const detect::Loss loss = detection_loss(model, model.forward(images), targets);
    loss.total.backward();
    optimizer->step();
    optimizer->clear_grad();
  };
}

struct Timing {
  Index steps = 0;
  double seconds = 0;  // of all of them
  double median = 0;
};

Timing time_steps(const Step& step, std::optional<Index> steps) {
  std::vector<double> times;
  double total = 0;
  while (std::ssize(times) < steps.value_or(kLeastSteps) || (!steps && total < kLeastSeconds)) {
    const Stopwatch clock;
    step();
    total += times.emplace_back(clock.seconds());
  }
  std::sort(times.begin(), times.end());
  return {std::ssize(times), total, (times[times.size() / 2] + times[(times.size() - 1) / 2]) / 2};
}

class Bench : public Command {
 public:
  Bench()
      : Command("bench", "Time a training step or a prediction on random images",
                "shrike bench --model yolov8n --mode train --imgsz 640 --batch 8 --profile") {
    option("--model", model_, "A built-in name or a layer table (default: yolov8n)");
    option("--scale", options_.scale, "One of the table's scales");
    option("--nc", options_.classes, "Classes (default: the table's)")
        .range(1, detect::kMaxClasses)
        .default_text.clear();
    option("--weights", weights_, "A model file or Ultralytics checkpoint, in place of --model");
    option("--mode", mode_, "Forward, loss, backward and SGD; or the network with box decoding")
        .choices({"train", "predict"});
    option("--imgsz", imgsz_, "The side of the images (default: that of the weights, or 640)")
        .range(32, 8192);
    option("--batch", batch_, "Images in a step (default: 16 to train, 1 to predict)")
        .range(1, 4096);
    option("--steps", steps_, "Steps to time (default: at least 5, and 2 seconds)").range(1, 1e6);
    option("--profile", profile_, "Also show time, share and GFLOP/s by op");
    precision_option();
  }

  int run(const Console& console) override {
    default_rng() = Rng(0);
    const std::unique_ptr<detect::Model> model = make_model();
    const bool training = mode_ == "train";
    const Index imgsz = round_up(imgsz_.value_or(model->image_size()), model->stride());
    const Index batch = batch_.value_or(training ? 16 : 1);
    const Tensor images = Tensor::empty({batch, imgsz, imgsz, 3}, DType::u8);
    std::generate_n(images.data<std::uint8_t>(), images.count(),
                    [] { return default_rng().bits(); });

    model->train(training);
    const Step step = training ? training_step(*model, images) : prediction_task(*model, images);
    for (int i = 0; i < kWarmUpSteps; ++i) step();
    std::optional<Profiler> profiler;
    if (profile_) profiler.emplace();
    const Timing timing = time_steps(step, steps_);
    std::optional<Profile> profile;
    if (profiler) profile.emplace(profiler->rows(), timing.steps, timing.seconds);

    const double images_per_second = static_cast<double>(batch) / timing.median;
    const double ms = training ? 1e3 * timing.median : 1e3 / images_per_second;
    const double peak_mb = static_cast<double>(peak_memory()) / (1 << 20);
    if (console.json) {
      Json result = Json::object({{"ms", ms},
                                  {"images_per_s", images_per_second},
                                  {"peak_rss_mb", peak_mb},
                                  {"isa", isa_name(active_isa())},
                                  {"precision", precision_name(precision())},
                                  {"model", model->table().name},
                                  {"mode", mode_},
                                  {"imgsz", imgsz},
                                  {"batch", batch},
                                  {"threads", thread_count()},
                                  {"steps", timing.steps}});
      console.print(profile ? result.add("profile", profile->json()) : result);
      return kDone;
    }
    console.out << fmt::format("{}, {}, {} x {}, batch {}, threads {}, {}, {}\n",
                               model->table().name, mode_, imgsz, imgsz, batch, thread_count(),
                               isa_name(active_isa()), precision_name(precision()))
                << fmt::format(
                       "{:.2f} ms per {} (median of {}), {:.1f} images/s, peak memory {:.0f} MB\n",
                       ms, training ? "step" : "image", timing.steps, images_per_second, peak_mb);
    if (profile) console.out << '\n' << profile->tables();
    return kDone;
  }

 private:
  std::unique_ptr<detect::Model> make_model() const {
    if (weights_.empty()) return detect::build_model(model_.empty() ? "yolov8n" : model_, options_);
    require_usage(model_.empty() && options_.scale.empty() && options_.classes == 0,
                  "--weights holds its own model: leave out --model, --scale and --nc");
    return detect::load_model(weights_);
  }

  std::string model_;
  detect::ModelOptions options_;
  std::filesystem::path weights_;
  std::string mode_ = "train";
  std::optional<Index> imgsz_;
  std::optional<Index> batch_;
  std::optional<Index> steps_;
  bool profile_ = false;
};

}  // namespace

std::unique_ptr<Command> bench_command() { return std::make_unique<Bench>(); }

}  // namespace shrike::cli
