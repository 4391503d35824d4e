#include <shrike/detect/train/footprint.h>

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include <shrike/core/error.h>
#include <shrike/core/graph.h>

namespace shrike::detect {
namespace {

constexpr double kMegabyte = 1 << 20;

double bytes_of(const Tensor& x) { return static_cast<double>(x.count() * size_of(x.dtype())); }

/// The maps of its output's size that an op leaves behind. A cat whose parts are read where they
/// lie is not in the trace.
double maps_kept_by(const Op& op) {
  const std::string name = op.name();
  for (const char* view : {"slice", "reshape", "permute", "expand"}) {
    if (name == view) return 0;
  }
  const double before_norm = current_precision() == Precision::bf16 ? 0.5 : 1;
  return name == "conv_norm_act" ? before_norm + 1 : 1;
}

/// The most bytes that the inputs and the output of one op take.
double largest_op_bytes(const Graph& graph) {
  double largest = 0;
  for (const Graph::Node& node : graph.nodes) {
    double bytes = bytes_of(node.output);
    for (const Tensor& input : node.inputs) bytes += is_placeholder(input) ? bytes_of(input) : 0;
    largest = std::max(largest, bytes);
  }
  return largest;
}

Graph trace_one(const Model& model, const Shape& image) {
  return trace([&](const Tensors& images) { return model.forward(images[0]); },
               {placeholder({1, image[0], image[1], 3}, DType::u8)});
}

}  // namespace

std::string format_bytes(double bytes) {
  const double megabytes = bytes / kMegabyte;
  return megabytes < 1024 ? fmt::format("{:.0f} MiB", megabytes)
                          : fmt::format("{:.1f} GiB", megabytes / 1024);
}

double taped_bytes(const Model& model, const Shape& image) {
  const Graph graph = trace_one(model, image);
  std::set<const TensorImpl*> taped;
  const auto learns = [&](const Tensor& x) {
    return x.defined() && (x.requires_grad() || taped.contains(&x.impl()));
  };
  double bytes = 0;
  for (const Graph::Node& node : graph.nodes) {
    if (std::none_of(node.inputs.begin(), node.inputs.end(), learns)) continue;
    taped.insert(&node.output.impl());
    bytes += maps_kept_by(*node.op) * bytes_of(node.output);
  }
  return bytes;
}

Footprint footprint_of(const Model& model, const TrainData& data, const TrainSettings& settings,
                       const data::LoaderSettings& loading, const Team& team) {
  // The weights, their average, gradient and two histories; and the bytes of a save.
  constexpr double kCopiesOfWeights = 11;
  constexpr double kGapsInPool = 1.1;
  constexpr double kProgram = 32 * kMegabyte;
  const auto threads = static_cast<double>(thread_count());

  Footprint footprint{.fixed = kProgram};
  for (const auto& [name, values] : model.state()) {
    footprint.fixed += (kCopiesOfWeights + (team.size() > 1 ? 1 : 0)) * bytes_of(values);
  }
  double largest_picture = 0;
  for (const auto* split : {&data.train, &data.val}) {
    for (const data::Sample& sample : *split) {
      footprint.fixed += sizeof sample + sample.objects.size() * sizeof(data::Object);
      largest_picture = std::max(largest_picture, 3.0 * sample.width * sample.height);
    }
  }
  footprint.fixed += threads * largest_picture;
  // The detections of the best epoch, those of the latest, and what scoring makes of them.
  footprint.fixed += 3.0 * data.val.size() * settings.detector.max_det * sizeof(Result);

  const UsePrecision use(precision_of(settings));
  const Shape input = data::largest_input(data.train, loading);
  // The backward pass frees the tape as it goes, but needs room for one op's gradients.
  footprint.per_image =
      kGapsInPool * (taped_bytes(model, input) + largest_op_bytes(trace_one(model, input)));

  footprint.train_cache = data::bytes_to_cache(data.train, loading);
  for (const data::Sample& sample : data.val) {
    const data::Letterbox fit(sample.width, sample.height, loading.imgsz, loading.stride);
    const Index pixels = settings.tile > 0 ? sample.width * sample.height : fit.width * fit.height;
    footprint.val_cache += 3.0 * pixels / team.size();
  }
  return footprint;
}

MemoryPlan plan_memory(const Footprint& footprint, const TrainSettings& settings,
                       Index train_images, std::size_t memory, const Team& team) {
  const double limit = static_cast<double>(memory) / team.on_this_machine();
  const Index largest_batch = ceil_div(train_images, ceil_div(train_images, settings.batch));
  const double work = footprint.fixed + footprint.per_image * ceil_div(largest_batch, team.size());

  const double all_images = footprint.train_cache + footprint.val_cache;
  const double asked = std::min(all_images, settings.cache_mb.value_or(0) * kMegabyte);
  if (work + asked > limit) {
    const auto images =
        static_cast<Index>(std::floor((limit - footprint.fixed - asked) / footprint.per_image));
    std::string remedy =
        images > 0 ? text("--batch ", images * team.size()) : "a smaller --imgsz or --model";
    if (work <= limit) {
      const std::string smaller_cache = text("--cache-mb ", Index((limit - work) / kMegabyte));
      remedy = images > 0 ? text(remedy, " or ", smaller_cache) : smaller_cache;
    }
    fail("this run needs about ", format_bytes(work + asked), " of memory",
         team.size() > 1 ? " for each rank" : "", " and can have ", format_bytes(limit), "; use ",
         remedy);
  }

  // Half of what is left stays free, for the system and for the error of the estimate.
  const double cache =
      settings.cache_mb ? asked : std::min({all_images, limit / 4, (limit - work) / 2});
  // A training image is wanted several times an epoch, and a validation image once at most.
  const double train_cache = std::min(cache, footprint.train_cache);
  return {static_cast<std::size_t>(train_cache), static_cast<std::size_t>(cache - train_cache),
          static_cast<std::size_t>(work + cache)};
}

}  // namespace shrike::detect
