#include <shrike/ops/precision.h>

#include <utility>

namespace shrike {
namespace {

thread_local Precision current = Precision::f32;

}  // namespace

std::string_view precision_name(Precision precision) {
  return precision == Precision::bf16 ? "bf16" : "f32";
}

UsePrecision::UsePrecision(Precision precision) : outer_(std::exchange(current, precision)) {}
UsePrecision::~UsePrecision() { current = outer_; }

Precision current_precision() { return current; }

}  // namespace shrike
