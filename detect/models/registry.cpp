#include <shrike/detect/models/registry.h>

#include <map>
#include <mutex>
#include <numeric>
#include <utility>

#include <shrike/core/error.h>
#include <shrike/data/text.h>
#include <shrike/detect/blocks/bottleneck.h>
#include <shrike/detect/blocks/c2.h>
#include <shrike/detect/blocks/c2f.h>
#include <shrike/detect/blocks/c3.h>
#include <shrike/detect/blocks/concat.h>
#include <shrike/detect/blocks/coordinate_attention.h>
#include <shrike/detect/blocks/ela.h>
#include <shrike/detect/blocks/faster_block.h>
#include <shrike/detect/blocks/fusion.h>
#include <shrike/detect/blocks/spd.h>
#include <shrike/detect/blocks/sppf.h>
#include <shrike/detect/blocks/upsample.h>

namespace shrike::detect {

namespace {

using std::make_shared;
using LayerPtr = std::shared_ptr<Layer>;

constexpr Index kMaxKernel = 31;

// [channels, kernel, stride, padding, groups, dilation, activated]
LayerPtr make_conv(Arguments& row) {
  const Index outputs = row.width();
  const Index kernel = row.integer(1, 1, 1, kMaxKernel);
  const ConvOptions options = {.stride = row.integer(2, 1, 1, kMaxKernel),
                               .padding = row.integer(3, kernel / 2, 0, kernel - 1),
                               .groups = row.integer(4, 1, 1, kMaxChannels)};
  row.expect(5, "1");
  Arguments::check_size(static_cast<double>(kernel * kernel * row.inputs() * outputs));
  const auto conv = make_shared<Conv>(row.inputs(), outputs, kernel, options);
  if (!row.flag(6, true)) conv->activation = Activation::identity;
  return conv;
}

Residual residual(Arguments& row, bool fallback) {
  return row.flag(1, fallback) ? Residual::yes : Residual::no;
}

// [channels, residual]. On its own it starts with a 1x1 in YOLOv5's tables, a 3x3 in YOLOv8's.
LayerPtr make_bottleneck(Arguments& row) {
  const Index outputs = row.width();
  const Index first_kernel = row.table().anchors.empty() ? 3 : 1;
  return make_shared<Bottleneck>(row.inputs(), outputs / 2, outputs, first_kernel,
                                 residual(row, true));
}

// [channels, residual]
template <class Stage>
LayerFactory bottleneck_stage(Index first_kernel, bool residual_by_default) {
  return [=](Arguments& row) {
    const Residual adds = residual(row, residual_by_default);
    const auto make_unit = [=](Index c) {
      return make_shared<Bottleneck>(c, c, c, first_kernel, adds);
    };
    return make_shared<Stage>(row.inputs(), row.width(), row.units(), make_unit);
  };
}

// [channels, residual], though these units always add their input.
LayerFactory faster_stage(Attention attention) {
  return [=](Arguments& row) {
    residual(row, true);
    const auto make_unit = [=](Index c) { return make_shared<FasterBlock>(c, attention); };
    return make_shared<C2f>(row.inputs(), row.width(), row.units(), make_unit);
  };
}

LayerFactory faster_block(Attention attention) {
  return [=](Arguments& row) {
    Arguments::check_size(5.0 * static_cast<double>(row.inputs() * row.inputs()));
    return make_shared<FasterBlock>(row.inputs(), attention);
  };
}

// [channels, kernel]
LayerPtr make_sppf(Arguments& row) {
  return make_shared<Sppf>(row.inputs(), row.width(), row.integer(1, 5, 1, kMaxKernel));
}

// [channels, kernels]. Pools of 5, 9 and 13 side by side give what three of 5 in a row give.
LayerPtr make_spp(Arguments& row) {
  row.expect(1, "[5, 9, 13]");
  return make_shared<Sppf>(row.inputs(), row.width(), 5);
}

// [channels, kernel]
LayerPtr make_focus(Arguments& row) {
  return make_shared<Focus>(row.inputs(), row.width(), row.integer(1, 1, 1, 7));
}

// [size, factor, mode]
LayerPtr make_upsample(Arguments& row) {
  row.expect(0, "None");
  row.expect(2, "nearest");
  return make_shared<Upsample>(row.integer(1, 2, 1, 64));
}

// [axis], counted as in PyTorch, where 1 is the channels.
template <class Joiner>
LayerPtr along_channels(Arguments& row) {
  row.expect(0, "1");
  return make_shared<Joiner>();
}

template <class SomeBlock>
LayerPtr keeping_channels(Arguments& row) {
  return make_shared<SomeBlock>(row.inputs());
}

// [variant]
LayerPtr make_ela(Arguments& row) {
  const std::map<std::string, ElaVariant> variants = {
      {"T", kElaT}, {"B", kElaB}, {"S", kElaS}, {"L", kElaL}};
  const std::string name = row.word(0, "S");
  require(variants.contains(name), "the variant must be T, B, S or L, not '", name, "'");
  const ElaVariant& variant = variants.at(name);
  require(row.inputs() % variant.norm_groups == 0, "ELA-", name, " needs a multiple of ",
          variant.norm_groups, " channels, not ", row.inputs());
  return make_shared<Ela>(row.inputs(), variant);
}

// [mode]
LayerPtr make_fusion(Arguments& row) {
  const std::vector<Index>& channels = row.all_inputs();
  const std::string mode = row.word(0, "bifpn");
  if (mode == "bifpn") return make_shared<BifpnFusion>(std::ssize(channels));
  if (mode == "concat") return make_shared<Concat>();
  Arguments::check_size(static_cast<double>(
      std::accumulate(channels.begin(), channels.end(), Index{0}) * channels.front()));
  if (mode == "weight") return make_shared<WeightFusion>(channels);
  if (mode == "adaptive") return make_shared<AdaptiveFusion>(channels);
  fail("the mode must be bifpn, weight, adaptive or concat, not '", mode, "'");
}

struct Registry {
  std::mutex mutex;
  std::map<std::string, LayerFactory> factories = {
      {"Conv", make_conv},
      {"Bottleneck", make_bottleneck},
      {"C2f", bottleneck_stage<C2f>(3, false)},
      {"C2", bottleneck_stage<C2>(3, true)},
      {"C3", bottleneck_stage<C3>(1, true)},
      {"SPPF", make_sppf},
      {"SPP", make_spp},
      {"Focus", make_focus},
      {"SPD", along_channels<Spd>},
      {"space_to_depth", along_channels<Spd>},
      {"nn.Upsample", make_upsample},
      {"torch.nn.Upsample", make_upsample},
      {"Upsample", make_upsample},
      {"Concat", along_channels<Concat>},
      {"Fusion", make_fusion},
      {"ELA", make_ela},
      {"CA", keeping_channels<CoordinateAttention>},
      {"CoordAtt", keeping_channels<CoordinateAttention>},
      {"EMA", keeping_channels<Ema>},
      {"PConv", keeping_channels<PConv>},
      {"FasterBlock", faster_block(Attention::none)},
      {"Faster_EMA", faster_block(Attention::ema)},
      {"C2f_Faster", faster_stage(Attention::none)},
      {"C2f_Faster_EMA", faster_stage(Attention::ema)},
  };
};

Registry& registry() {
  static Registry instance;
  return instance;
}

}  // namespace

void register_block(const std::string& name, LayerFactory factory) {
  const std::lock_guard lock(registry().mutex);
  const bool added =
      name != kHeadModule && registry().factories.emplace(name, std::move(factory)).second;
  require(added, "there is already a block named ", name);
}

LayerFactory find_block(const std::string& name) {
  const std::lock_guard lock(registry().mutex);
  const auto& factories = registry().factories;
  if (const auto found = factories.find(name); found != factories.end()) return found->second;
  const std::string known =
      data::join(factories, ", ", [](const auto& entry) { return entry.first; });
  fail("Shrike has no block named '", name, "'; it has ", known, ", and ", kHeadModule,
       " in the last row");
}

}  // namespace shrike::detect
