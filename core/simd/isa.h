#pragma once

#include <string_view>
#include <vector>

namespace shrike {

/// The instruction sets that kernels are compiled for.
enum class Isa { portable, avx2, avx512, neon };

std::string_view isa_name(Isa isa);
/// Those that this CPU runs, fastest last.
std::vector<Isa> available_isas();
/// The fastest one, unless set_isa() chose another.
Isa active_isa();
/// Chooses by name, for the whole process. Call it before any work: packed weights are laid out
/// for one instruction set. Throws if the name is unknown or the CPU lacks the instructions.
void set_isa(std::string_view name);

/// Whether the active instruction set multiplies bf16 numbers on this CPU, and whether that beats
/// f32: AMD's processors do twice as many of those products in a cycle, but Intel's half as many.
bool has_bf16();
bool has_fast_bf16();

}  // namespace shrike

// SHRIKE_IN_EACH_TARGET(declaration) declares something in every target's namespace, and
// SHRIKE_ACTIVE(name) is the active target's version of it.
#define SHRIKE_IN_EACH_TARGET(...) \
  namespace portable {             \
  __VA_ARGS__;                     \
  }                                \
  namespace avx2 {                 \
  __VA_ARGS__;                     \
  }                                \
  namespace avx512 {               \
  __VA_ARGS__;                     \
  }                                \
  namespace neon {                 \
  __VA_ARGS__;                     \
  }

#if defined(__x86_64__)
#define SHRIKE_ACTIVE(name)                   \
  (active_isa() == Isa::avx512 ? avx512::name \
   : active_isa() == Isa::avx2 ? avx2::name   \
                               : portable::name)
#elif defined(__aarch64__)
#define SHRIKE_ACTIVE(name) (active_isa() == Isa::neon ? neon::name : portable::name)
#else
#define SHRIKE_ACTIVE(name) (portable::name)
#endif
