#include <shrike/cli/commands.h>
#include <shrike/cli/explanation.h>
#include <shrike/cli/options.h>
#include <shrike/cli/page.h>
#include <shrike/data/files.h>
#include <shrike/detect/models/model_file.h>
#include <shrike/detect/train/run_folder.h>
#include <shrike/detect/train/settings.h>

namespace shrike::cli {
namespace {

namespace fs = std::filesystem;

/// The sample whose image is this file, or a copy of it under the same name.
const data::Sample& find_sample(const data::Dataset& dataset, const fs::path& image) {
  const data::Sample* copy = nullptr;
  for (const data::Split& split : dataset.splits) {
    for (const data::Sample& sample : split.samples) {
      if (fs::equivalent(sample.image, image)) return sample;
      if (sample.image.filename() == image.filename() &&
          read_file(sample.image) == read_file(image)) {
        copy = &sample;
      }
    }
  }
  require(copy != nullptr, image.string(), " is not an image of ", dataset.root.string(),
          ", so it has no labels there; leave out --data");
  return *copy;
}

/// In the input's pixels and with the model's labels. Classes that it lacks are left out.
data::Targets targets_for(const detect::Model& model, const data::Classes& classes,
                          const data::Sample& sample, const data::Letterbox& plan) {
  require(sample.width == plan.source_width && sample.height == plan.source_height,
          sample.image.string(), ": its labels are for an image of another size");
  const std::vector<int> labels = data::match_classes(classes.names, model.class_names());
  data::Targets targets = data::targets_of(sample);
  for (auto* boxes : {&targets.objects, &targets.ignored}) {
    std::erase_if(*boxes,
                  [&](const auto& item) { return item.label >= 0 && labels[item.label] < 0; });
    for (auto& [box, label] : *boxes) {
      box = plan.to_input(box);
      if (label >= 0) label = labels[label];
    }
  }
  return targets;
}

/// Those of the run that the weights are in, or else training's defaults.
detect::LossSettings loss_settings_for(const fs::path& weights) {
  detect::TrainSettings settings;
  const fs::path args = weights.parent_path() / detect::kArgsFile;
  const bool of_run =
      weights.filename() == detect::kBestFile || weights.filename() == detect::kLastFile;
  if (of_run && fs::exists(args)) apply_config(settings, args);
  return settings.loss;
}

class Explain : public Command {
 public:
  Explain()
      : Command("explain", "Follow one image through a model, on a page",
                "shrike explain --weights runs/train/best.safetensors photo.jpg --out photo.html") {
    option("IMAGE", image_, "The photograph").required();
    option("--weights", weights_, "A Shrike model file or an Ultralytics checkpoint").required();
    option("--data", data_, "The dataset that the image is from, to show its labels and its loss");
    option("--out", out_, "The page; it must not exist yet (default: runs/explain/explain.html)");
    option("--imgsz", settings_.imgsz, "Longer side of the network's input")
        .range(1, kLargestInput)
        .default_text = "as in training";
    option("--conf", settings_.conf, "A detection scores above this").range(0, 1);
    option("--iou", settings_.iou, "Where NMS drops a box").range(0, 1);
    option("--grad-cams", cams_, "Detections that get Grad-CAM maps; each takes a backward pass")
        .range(0, 300);
    add_unlabelled_option(*this, reading_);
  }

  int run(const Console& console) override {
    data::require_new(out_);
    const auto model = detect::load_model(weights_);
    const Index imgsz = settings_.imgsz > 0 ? settings_.imgsz : model->image_size();
    require(imgsz <= kLargestInput, "explain keeps every map, so --imgsz can be ", kLargestInput,
            " at most; this model was trained at ", imgsz);
    const data::Image photo = data::load_image(image_);
    const data::Letterbox plan(photo.width, photo.height, imgsz, model->stride());
    const std::optional<data::Targets> targets = read_targets(*model, plan);

    const data::Image input = data::letterbox(photo, plan);
    const detect::Dissection image(*model,
                                   Tensor::from({1, input.height, input.width, 3}, input.pixels));
    const std::string page = render_page(
        "explain.html",
        Json::object({{"model", model->table().name},
                      {"names", model->class_names()},
                      {"anchors", model->anchor_head() != nullptr},
                      {"strides", model->head().strides()},
                      {"image", image_.filename().string()},
                      {"source", Json::array({photo.width, photo.height})},
                      {"picture", picture_json(input)},
                      {"threads", thread_count()},
                      {"layers", layers_json(image)},
                      {"found", detections_json(image, plan, settings_, cams_)},
                      {"loss", targets ? loss_json(image, *targets, loss_settings_for(weights_))
                                       : Json()}}));

    if (out_.empty()) out_ = data::claim_folder({}, kDefaultFolder) / "explain.html";
    data::write_new_file(out_, page);
    if (console.json) {
      console.print(Json::object({{"file", out_.string()}, {"bytes", page.size()}}));
    } else {
      console.out << "Wrote " << out_.string() << '\n';
    }
    return kDone;
  }

 private:
  static constexpr Index kLargestInput = 2048;
  static constexpr const char* kDefaultFolder = "runs/explain";

  std::optional<data::Targets> read_targets(const detect::Model& model,
                                            const data::Letterbox& plan) const {
    if (data_.empty()) return std::nullopt;
    const data::Dataset dataset = data::load_dataset(data_, reading_);
    data::require_outside(dataset, out_.empty() ? kDefaultFolder : out_);
    return targets_for(model, dataset.classes, find_sample(dataset, image_), plan);
  }

  fs::path image_;
  fs::path weights_;
  fs::path data_;
  fs::path out_;
  data::ReadOptions reading_;
  detect::DetectorSettings settings_;
  Index cams_ = 16;
};

}  // namespace

std::unique_ptr<Command> explain_command() { return std::make_unique<Explain>(); }

}  // namespace shrike::cli
