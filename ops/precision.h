#pragma once

#include <string_view>

namespace shrike {

/// With `bf16`, convolutions round both sides of their products to 8 significant bits where that is
/// faster, and hold their packed weights and what they keep for the norm's gradient in that form.
/// Sums, tensors and all other ops stay in f32. CPUs without bf16 instructions emulate them.
enum class Precision { f32, bf16 };

std::string_view precision_name(Precision precision);

/// While one of these lives, the convolutions that this thread applies and the networks that it
/// compiles or loads have this precision. They keep it afterwards, also in the backward pass.
class UsePrecision {
 public:
  explicit UsePrecision(Precision precision);
  ~UsePrecision();
  UsePrecision(const UsePrecision&) = delete;
  UsePrecision& operator=(const UsePrecision&) = delete;

 private:
  Precision outer_;
};

/// f32, unless a UsePrecision says otherwise.
Precision current_precision();

}  // namespace shrike
