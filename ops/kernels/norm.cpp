#include <shrike/ops/kernels/norm.h>

#include <shrike/ops/kernels/bf16.h>
#include <shrike/ops/kernels/vector_math.h>

namespace shrike::SHRIKE_TARGET {
namespace {

// Sums run in float over a block this small, and in double from block to block.
constexpr Index kBlockRows = 256;
constexpr Index kBlockChannels = 512;

struct Pair {
  Vec first;
  Vec second;
};

// With (a, b) = terms(block's first row, row, channel, lanes), sums a and a b over each block's
// rows, and calls finish(first row, row count, channel, sum of a, sum of a b) for each channel.
template <class Terms, class Finish>
void sum_pairs(Index rows, Index channels, const Terms terms, const Finish& finish) {
  for (Index top = 0; top < rows; top += kBlockRows) {
    const Index bottom = min(top + kBlockRows, rows);
    for (Index left = 0; left < channels; left += kBlockChannels) {
      const Index width = min(kBlockChannels, channels - left);
      alignas(Vec) float first[kBlockChannels];
      alignas(Vec) float second[kBlockChannels];
      for (Index c = 0; c < width; c += kLanes) {
        store(first + c, Vec{});
        store(second + c, Vec{});
      }
      for (Index r = top; r < bottom; r += 4) {
        const Index end = min(r + 4, bottom);
        for_each_vector(width, [&](Index c, auto lanes) SHRIKE_INLINE {
          Pair total = {load(first + c), load(second + c)};
          for (Index i = r; i < end; ++i) {
            const Pair term = terms(top, i, left + c, lanes);
            total.first += term.first;
            total.second = mul_add(term.first, term.second, total.second);
          }
          store(first + c, total.first);
          store(second + c, total.second);
        });
      }
      for (Index c = 0; c < width; ++c) finish(top, bottom - top, left + c, first[c], second[c]);
    }
  }
}

template <class Lanes>
SHRIKE_INLINE inline Vec scaled(const ChannelMap& map, Vec x, Index c, Lanes lanes) {
  return mul_add(x, load(map.scale + c, lanes), load(map.shift + c, lanes));
}

void apply(const ChannelMap& channel_map, Rows y, Rows x, Rows residual, Index rows,
           Index channels) {
  with_activation(channel_map.activation, [=, map = channel_map](auto activation) {
    for (Index r = 0; r < rows; ++r) {
      for_each_vector(channels, [&](Index c, auto lanes) SHRIKE_INLINE {
        Vec value = activation.value(scaled(map, load(x[r] + c, lanes), c, lanes));
        if (residual.data != nullptr) value += load(residual[r] + c, lanes);
        store(y[r] + c, value, lanes);
      });
    }
  });
}

void finish(Activation kind, Rows y, const float* bias, Rows residual, Index rows, Index channels) {
  with_activation(kind, [=](auto activation) {
    for (Index r = 0; r < rows; ++r) {
      for_each_vector(channels, [&](Index c, auto lanes) SHRIKE_INLINE {
        Vec value = load(y[r] + c, lanes);
        value = activation.value(bias != nullptr ? value + load(bias + c, lanes) : value);
        if (residual.data != nullptr) value += load(residual[r] + c, lanes);
        store(y[r] + c, value, lanes);
      });
    }
  });
}

// Measured from the block's first row, or a large mean would drown the variance in rounding.
void add_moments(double* sums, double* squares, Rows x, Index rows, Index channels) {
  const auto terms = [=](Index top, Index r, Index c, auto lanes) SHRIKE_INLINE {
    const Vec difference = load(x[r] + c, lanes) - load(x[top] + c, lanes);
    return Pair{difference, difference};
  };
  sum_pairs(rows, channels, terms, [=](Index top, Index count, Index c, double sum, double square) {
    const double origin = x[top][c];
    const double total = sum + static_cast<double>(count) * origin;
    sums[c] += total;
    squares[c] += square + origin * (sum + total);
  });
}

// Calls body(activation, x's first element), compiled once for each kind of both.
template <class Body>
void with_types(Activation kind, KeptRows x, const Body& body) {
  with_activation(kind, [&](auto activation) {
    x.bf16 ? body(activation, reinterpret_cast<const std::uint16_t*>(x.data))
           : body(activation, reinterpret_cast<const float*>(x.data));
  });
}

void add_gradient_sums(const ChannelMap& channel_map, const float* mean, double* sums,
                       double* products, KeptRows kept, Rows dy, Index rows, Index channels) {
  with_types(channel_map.activation, kept, [=, map = channel_map](auto activation, auto* x) {
    const auto terms = [=](Index /*top*/, Index r, Index c, auto lanes) SHRIKE_INLINE {
      const Vec value = load(x + r * kept.stride + c, lanes);
      return Pair{load(dy[r] + c, lanes) * activation.slope(scaled(map, value, c, lanes)),
                  value - load(mean + c, lanes)};
    };
    sum_pairs(rows, channels, terms, [=](Index, Index, Index c, double sum, double product) {
      sums[c] += sum;
      products[c] += product;
    });
  });
}

void input_gradient(const ChannelMap& channel_map, const float* slope, const float* offset, Rows dx,
                    KeptRows kept, Rows dy, Index rows, Index channels) {
  with_types(channel_map.activation, kept, [=, map = channel_map](auto activation, auto* x) {
    for (Index r = 0; r < rows; ++r) {
      for_each_vector(channels, [&](Index c, auto lanes) SHRIKE_INLINE {
        const Vec value = load(x + r * kept.stride + c, lanes);
        const Vec g = load(dy[r] + c, lanes) * activation.slope(scaled(map, value, c, lanes));
        const Vec rest = mul_add(value, load(slope + c, lanes), load(offset + c, lanes));
        store(dx[r] + c, mul_add(g, load(map.scale + c, lanes), rest), lanes);
      });
    }
  });
}

}  // namespace

const NormKernels kNormKernels = {apply, finish, add_moments, for_training(add_gradient_sums),
                                  for_training(input_gradient)};

}  // namespace shrike::SHRIKE_TARGET
