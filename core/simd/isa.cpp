#include <shrike/core/simd/isa.h>

#include <string>

#include <shrike/core/error.h>

namespace shrike {
namespace {

Isa& chosen_isa() {
  static Isa isa = available_isas().back();
  return isa;
}

}  // namespace

std::string_view isa_name(Isa isa) {
  switch (isa) {
    case Isa::avx2:
      return "avx2";
    case Isa::avx512:
      return "avx512";
    case Isa::neon:
      return "neon";
    case Isa::portable:
      break;
  }
  return "portable";
}

std::vector<Isa> available_isas() {
  std::vector<Isa> isas = {Isa::portable};
#if defined(__x86_64__)
  __builtin_cpu_init();
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return isas;
  isas.push_back(Isa::avx2);
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
      __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq")) {
    isas.push_back(Isa::avx512);
  }
#elif defined(__aarch64__)
  isas.push_back(Isa::neon);
#endif
  return isas;
}

Isa active_isa() { return chosen_isa(); }

#if defined(__x86_64__)
bool has_bf16() { return active_isa() == Isa::avx512 && __builtin_cpu_supports("avx512bf16"); }
bool has_fast_bf16() { return has_bf16() && __builtin_cpu_is("amd"); }
#else
bool has_bf16() { return false; }
bool has_fast_bf16() { return false; }
#endif

void set_isa(std::string_view name) {
  std::string names;
  for (const Isa isa : available_isas()) {
    if (isa_name(isa) == name) {
      chosen_isa() = isa;
      return;
    }
    names += text(names.empty() ? "" : ", ", isa_name(isa));
  }
  fail("this CPU has no instruction set '", name, "'; it has ", names);
}

}  // namespace shrike
