#include <shrike/detect/models/constants.h>

#include <shrike/core/error.h>
#include <shrike/detect/blocks/conv.h>

namespace shrike::detect {

Constants constants_of(const nn::Module& root) {
  Constants constants;
  for_each_module(root, [&](const std::string& name, const nn::Module& module) {
    if (const auto* conv = dynamic_cast<const Conv*>(&module)) {
      constants.activations[name] = conv->activation;
    } else if (const auto* layer = dynamic_cast<const nn::BatchNorm*>(&module)) {
      constants.norms[name] = {layer->norm.eps, layer->norm.momentum};
    }
  });
  return constants;
}

void set_constants(nn::Module& root, const Constants& constants) {
  for_each_module(root, [&](const std::string& name, nn::Module& module) {
    auto* conv = dynamic_cast<Conv*>(&module);
    if (conv != nullptr && constants.activations.contains(name)) {
      conv->activation = constants.activations.at(name);
    }
    auto* layer = dynamic_cast<nn::BatchNorm*>(&module);
    if (layer != nullptr && constants.norms.contains(name)) {
      const auto [eps, momentum] = constants.norms.at(name);
      require(eps > 0 && eps < 1 && momentum >= 0 && momentum <= 1, name, " cannot have eps ", eps,
              " and momentum ", momentum);
      layer->norm.eps = eps;
      layer->norm.momentum = momentum;
    }
  });
}

}  // namespace shrike::detect
