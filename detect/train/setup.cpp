#include <shrike/detect/train/setup.h>

#include <fmt/format.h>
#include <zlib.h>

#include <algorithm>
#include <cmath>

#include <shrike/core/error.h>
#include <shrike/core/random.h>
#include <shrike/data/check.h>
#include <shrike/data/split.h>
#include <shrike/detect/loss/anchors.h>
#include <shrike/detect/models/model_file.h>
#include <shrike/detect/models/transfer.h>

namespace shrike::detect {
namespace {

void report(const std::vector<data::Problem>& problems, TrainObserver& observer) {
  constexpr Index kMostWarnings = 10;
  data::tell_problems(
      problems, kMostWarnings, [&](const std::string& line) { observer.note(line); },
      [&](const std::string& line) { observer.warn(line); });
}

Index object_count(const std::vector<data::Sample>& samples) {
  Index count = 0;
  for (const data::Sample& sample : samples) count += std::ssize(data::targets_of(sample).objects);
  return count;
}

bool same_names(std::vector<std::string> a, std::vector<std::string> b) {
  std::sort(a.begin(), a.end());
  std::sort(b.begin(), b.end());
  return a == b;
}

/// The dataset's classes, but in the source's order if that has the same ones: then its class
/// predictors can be kept.
data::Classes classes_for(const data::Classes& dataset, const Model* source) {
  if (source == nullptr || !same_names(source->class_names(), dataset.names)) return dataset;
  data::Classes classes{source->class_names(), {}};
  for (const int label : data::match_classes(classes.names, dataset.names)) {
    classes.ids.push_back(dataset.ids.at(label));
  }
  return classes;
}

LayerTable table_for(const TrainSettings& settings, const Model* source) {
  require(!settings.model.ends_with(".pt") && !settings.model.ends_with(".safetensors"),
          settings.model, " is a trained model: give it as --weights");
  require(!settings.model.empty() || settings.model_scale.empty(),
          "trained weights have one scale only; to choose another, give --model too");
  LayerTable table =
      settings.model.empty() ? source->table() : load_table(settings.model, settings.model_scale);
  require(!settings.reg_max || table.anchors.empty(), "reg_max: ", table.name,
          " has anchors, and no distance bins");
  table.reg_max = settings.reg_max.value_or(table.reg_max);
  require(settings.freeze < std::ssize(table.rows), "freeze: ", table.name, " has ",
          table.rows.size(), " layers, and the last must learn");
  return table;
}

/// The size of every object as the network sees it without a random zoom: in its whole picture or,
/// if `tile` is not 0, in a tile.
std::vector<Anchor> box_sizes(const std::vector<data::Sample>& samples, Index imgsz, Index tile) {
  std::vector<Anchor> sizes;
  for (const data::Sample& sample : samples) {
    const Index side = tile > 0 ? tile : std::max(sample.width, sample.height);
    const double scale = static_cast<double>(imgsz) / static_cast<double>(side);
    for (const data::LabelledBox& object : data::targets_of(sample).objects) {
      const data::Box box = object.box.scaled(scale, scale);
      sizes.push_back({static_cast<float>(box.width()), static_cast<float>(box.height())});
    }
  }
  return sizes;
}

void refit_anchors(Model& model, std::vector<Anchor> sizes, TrainObserver& observer) {
  constexpr double kGoodCoverage = 0.98;
  constexpr float kLeastSide = 2;  // smaller boxes do not survive augmentation
  std::erase_if(sizes,
                [](const Anchor& size) { return std::min(size.width, size.height) < kLeastSide; });
  const Anchors& stock = model.anchor_head()->anchors();
  const double before = anchor_coverage(stock, sizes);
  if (before >= kGoodCoverage) return;
  const Anchors fitted = fit_anchors(stock, sizes);
  const double after = anchor_coverage(fitted, sizes);
  if (after <= before) return;
  model.set_anchors(fitted);
  observer.note(fmt::format("The anchors suited {:.1f}% of the boxes; refitted, they suit {:.1f}%.",
                            100 * before, 100 * after));
}

/// A few strays only draw a warning.
void check_reach(const Model& model, const std::vector<Anchor>& sizes, TrainObserver& observer) {
  const double reach = model.head().largest_box();
  Index beyond = 0;
  double longest = 0;
  for (const Anchor& size : sizes) {
    const double side = std::max(size.width, size.height);
    beyond += side > reach ? 1 : 0;
    longest = std::max(longest, side);
  }
  if (beyond == 0) return;

  const auto imgsz = static_cast<double>(model.image_size());
  const Index smaller =
      static_cast<Index>(imgsz * reach / longest) / model.stride() * model.stride();
  std::vector<std::string> remedies;
  if (smaller > 0) remedies.push_back(text("--imgsz ", smaller));
  if (const AnchorFreeHead* head = model.anchor_free_head()) {
    const double steps = static_cast<double>(head->reg_max() - 1) * longest / reach;
    remedies.push_back(text("--reg-max ", std::ceil(steps) + 1));
  } else {
    remedies.emplace_back("larger anchors in the layer table");
  }
  const std::string message = fmt::format(
      "{} of {} boxes are up to {:.0f} pixels long at imgsz {}, and {} cannot express more than "
      "{:.0f}; use {}",
      beyond, sizes.size(), longest, imgsz, model.table().name, reach, fmt::join(remedies, " or "));
  const Index total = std::ssize(sizes);
  const bool strays = beyond <= std::max<Index>(total / 50, std::min<Index>(2, total / 10));
  require(strays, message);
  observer.warn(message);
}

/// What `data check` advises, but for the remedies to tiny boxes once one of them is in use.
void give_advice(const Model& model, const TrainData& data, bool tiled, TrainObserver& observer) {
  const data::Dataset dataset{.classes = data.classes,
                              .splits = {{"train", data.train}, {"val", data.val}}};
  std::optional<Index> imgsz;
  if (!tiled && model.head().strides().front() >= 8) imgsz = model.image_size();
  for (const std::string& sentence : data::advise(dataset, imgsz)) observer.note(sentence);
}

}  // namespace

TrainData read_train_data(const TrainSettings& settings, TrainObserver& observer) {
  data::ReadOptions options;
  if (settings.unlabelled == "skip") options.unlabelled = data::Unlabelled::skip;
  if (settings.unlabelled == "background") options.unlabelled = data::Unlabelled::background;
  data::Dataset dataset = data::load_dataset(settings.data, options);
  TrainData result;
  result.val_was_drawn = data::ensure_validation_split(dataset, settings.seed);
  result.classes = dataset.classes;
  result.train = dataset.split("train").samples;
  result.val = dataset.split("val").samples;
  report(dataset.problems, observer);
  report(data::find_leaks(dataset), observer);

  const Index objects = object_count(result.train);
  require(objects > 0, settings.data.string(), ": the training images have no boxes to learn from");
  require(!result.val.empty(), settings.data.string(), ": there are no images to validate on");
  if (object_count(result.val) == 0) {
    observer.warn("the validation images have no boxes, so the last model counts as the best");
  }
  observer.note(text("Data: ", result.train.size(), " training images with ", objects, " boxes of ",
                     result.classes.size(), result.classes.size() == 1 ? " class" : " classes",
                     ", and ", result.val.size(), " validation images."));
  return result;
}

Index checksum_of(const TrainData& data) {
  uLong crc = 0;
  const auto add = [&](const void* bytes, std::size_t count) {
    crc = crc32_z(crc, static_cast<const Bytef*>(bytes), count);
  };
  for (const auto* split : {&data.train, &data.val}) {
    for (const data::Sample& sample : *split) {
      const std::string image = text(sample.image.filename(), sample.width, 'x', sample.height);
      add(image.data(), image.size());
      for (const data::Object& object : sample.objects) {
        add(&object.box, sizeof object.box);
        add(&object.label, sizeof object.label);
        add(&object.kind, sizeof object.kind);
      }
    }
  }
  return static_cast<Index>(crc);
}

std::unique_ptr<Model> starting_model(const TrainSettings& settings, const TrainData& data,
                                      TrainObserver& observer) {
  const auto source = settings.weights.empty() ? nullptr : load_model(settings.weights);
  const data::Classes classes = classes_for(data.classes, source.get());
  LayerTable table = table_for(settings, source.get());
  table.classes = classes.size();
  default_rng() = Rng(settings.seed);
  auto model = std::make_unique<Model>(std::move(table));
  model->set_classes(classes.names, classes.ids);

  if (source) {
    const Transferred copied = transfer_weights(*source, *model);
    require(copied.copied > 0, settings.weights.string(), ": none of its weights fit ",
            model->table().name);
    observer.note(fmt::format("Copied {:.1f}% of the parameters ({} of {}) from {}.",
                              100 * copied.share(), copied.copied, copied.total,
                              settings.weights.string()));
  } else if (settings.freeze > 0) {
    observer.warn("without --weights, the frozen layers keep their random starting values");
  }

  const Index wanted = settings.imgsz.value_or(source ? source->image_size() : 640);
  const Index imgsz = round_up(wanted, model->stride());
  if (imgsz != wanted) {
    observer.note(
        text("imgsz is raised to ", imgsz, ", a multiple of the stride ", model->stride(), "."));
  }
  model->set_image_size(imgsz);

  if (model->anchor_head() != nullptr && settings.autoanchor) {
    refit_anchors(*model, box_sizes(data.train, imgsz, settings.tile), observer);
  }
  // What is too large for a tile is found in the whole picture.
  check_reach(*model, box_sizes(data.train, imgsz, 0), observer);
  give_advice(*model, data, settings.tile > 0, observer);
  return model;
}

void relabel_for(const Model& model, TrainData& data) {
  if (model.class_names() == data.classes.names) return;
  require(same_names(model.class_names(), data.classes.names),
          fmt::format("the dataset's classes ({}) are not those of this run ({})",
                      fmt::join(data.classes.names, ", "), fmt::join(model.class_names(), ", ")));
  const std::vector<int> labels = data::match_classes(data.classes.names, model.class_names());
  for (data::Sample& sample : data.train) {
    for (data::Object& object : sample.objects) {
      if (object.label != data::kAnyClass) object.label = labels[object.label];
    }
  }
}

}  // namespace shrike::detect
