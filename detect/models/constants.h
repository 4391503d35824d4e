#pragma once

#include <map>
#include <string>

#include <shrike/nn/module.h>
#include <shrike/ops/activation_kind.h>

namespace shrike::detect {

/// What a network's modules hold besides tensors, by module name. A layer table does not settle
/// these, because Ultralytics' releases build the same table with different ones.
struct Constants {
  struct Norm {
    float eps;
    float momentum;
    bool operator==(const Norm&) const = default;
  };

  std::map<std::string, Activation> activations;  // of each Conv
  std::map<std::string, Norm> norms;              // of each batch norm

  bool operator==(const Constants&) const = default;
};

Constants constants_of(const nn::Module& root);
/// Changes the modules that `constants` names and leaves the others.
void set_constants(nn::Module& root, const Constants& constants);

}  // namespace shrike::detect
