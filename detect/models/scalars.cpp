#include <shrike/detect/models/scalars.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <string>
#include <utility>

#include <shrike/core/error.h>
#include <shrike/data/text.h>

namespace shrike::detect {

namespace {

constexpr std::array<std::pair<Activation, std::string_view>, 6> kActivations = {{
    {Activation::silu, "nn.SiLU()"},
    {Activation::relu, "nn.ReLU()"},
    {Activation::leaky_relu, "nn.LeakyReLU(0.1)"},
    {Activation::hard_swish, "nn.Hardswish()"},
    {Activation::sigmoid, "nn.Sigmoid()"},
    {Activation::identity, "nn.Identity()"},
}};

// Drops what does not change the function: "torch.nn.ReLU(inplace=True)" is "ReLU".
std::string essence(std::string_view word) {
  std::string rest(word);
  std::erase(rest, ' ');
  for (const std::string_view noise :
       {"torch.", "nn.", "negative_slope=", "inplace=True", "inplace=False", ",", "()"}) {
    if (const std::size_t at = rest.find(noise); at != std::string::npos)
      rest.erase(at, noise.size());
  }
  return rest;
}

}  // namespace

Index parse_integer(std::string_view word, std::string_view what, Index low, Index high) {
  const double value = data::parse_number(word).value_or(NAN);
  require(value >= static_cast<double>(low) && value <= static_cast<double>(high) &&
              value == std::floor(value),
          what, " must be a whole number from ", low, " to ", high, ", not '", word, "'");
  return static_cast<Index>(value);
}

double parse_number(std::string_view word, std::string_view what, double low, double high) {
  const double value = data::parse_number(word).value_or(NAN);
  require(value >= low && value <= high, what, " must be a number from ", low, " to ", high,
          ", not '", word, "'");
  return value;
}

Activation parse_activation(std::string_view word) {
  for (const auto& [activation, name] : kActivations) {
    if (essence(word) == essence(name)) return activation;
  }
  fail("Shrike does not have the activation '", word, "'; it has ",
       data::join(kActivations, ", ", [](const auto& entry) { return entry.second; }));
}

std::string_view activation_name(Activation activation) {
  const auto matches = [&](const auto& entry) { return entry.first == activation; };
  return std::find_if(kActivations.begin(), kActivations.end(), matches)->second;
}

}  // namespace shrike::detect
