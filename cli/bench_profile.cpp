#include <shrike/cli/bench_profile.h>

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include <shrike/cli/text_table.h>
#include <shrike/core/stopwatch.h>
#include <shrike/core/tensor.h>
#include <shrike/ops/packed.h>

namespace shrike::cli {
namespace {

using Row = Profiler::Row;

constexpr std::size_t kShapesShown = 25;

std::vector<Row> summed_by_op(const std::vector<Row>& rows, double seconds) {
  std::map<std::pair<std::string, bool>, Row> sums;
  Row outside{.op = "(outside ops)", .seconds = seconds};
  for (const Row& row : rows) {
    Row& sum = sums[{row.op, row.backward}];
    sum = {row.op,
           "",
           row.backward,
           sum.calls + row.calls,
           sum.seconds + row.seconds,
           sum.flops + row.flops};
    outside.seconds -= row.seconds;
  }
  std::vector<Row> result = {outside};
  for (const auto& entry : sums) result.push_back(entry.second);
  std::sort(result.begin(), result.end(),
            [](const Row& a, const Row& b) { return a.seconds > b.seconds; });
  return result;
}

const char* pass_of(const Row& row) {
  if (row.calls == 0) return "";
  return row.backward ? "backward" : "forward";
}

double gflops_per_second(const Row& row) { return row.flops / row.seconds / 1e9; }

// The best speed of the product kernel on all threads, with its operands in the first-level cache.
double measure_peak() {
  constexpr Index kDepth = 64;
  constexpr Index kRepeats = 4000;
  const ProductKernels& kernels = product_kernels();
  const Index rows = 4 * kernels.tile_rows;
  const Index columns = kernels.panel_width;
  double best = 0;
  for (int trial = 0; trial < 10; ++trial) {
    const Stopwatch clock;
    parallel_for(thread_count(), [&](Index /*thread*/) {
      const Tensor operands = Tensor::zeros({std::max(rows, columns) * kDepth});
      const Scratch sums(rows * columns);
      for (Index i = 0; i < kRepeats; ++i) {
        kernels.multiply({rows,
                          columns,
                          kDepth,
                          as_factor({operands.data(), kDepth}),
                          as_panels({operands.data(), columns}),
                          {sums.data(), columns}});
      }
    });
    const auto flops = static_cast<double>(2 * rows * columns * kDepth * kRepeats * thread_count());
    best = std::max(best, flops / clock.seconds() / 1e9);
  }
  return best;
}

}  // namespace

Profile::Profile(std::vector<Row> rows, Index steps, double seconds)
    : by_op_(summed_by_op(rows, seconds)),
      slowest_shapes_(std::move(rows)),
      peak_(measure_peak()),
      steps_(static_cast<double>(steps)),
      seconds_(seconds) {
  slowest_shapes_.resize(std::min(slowest_shapes_.size(), kShapesShown));
}

std::string Profile::tables() const {
  return "Per step, by op:\n" + table(by_op_) + "\nThe slowest shapes:\n" + table(slowest_shapes_) +
         fmt::format(
             "\nThe measured f32 peak is {:.0f} GFLOP/s. FLOPs are those of the direct algorithm, "
             "so "
             "Winograd can exceed it.\n",
             peak_);
}

Json Profile::json() const {
  return Json::object(
      {{"peak_gflops_per_s", peak_}, {"ops", json(by_op_)}, {"shapes", json(slowest_shapes_)}});
}

std::string Profile::table(const std::vector<Row>& rows) const {
  TextTable table{"<<>>>>><", {{"op", "pass", "calls", "ms", "share", "GFLOP/s", "of peak", ""}}};
  for (const Row& row : rows) {
    table.rows.push_back(
        {row.op, pass_of(row), fmt::format("{:.0f}", static_cast<double>(row.calls) / steps_),
         fmt::format("{:.2f}", 1e3 * row.seconds / steps_),
         fmt::format("{:.1f}%", 100 * row.seconds / seconds_),
         row.flops > 0 ? fmt::format("{:.0f}", gflops_per_second(row)) : "-",
         row.flops > 0 ? fmt::format("{:.0f}%", 100 * gflops_per_second(row) / peak_) : "-",
         row.shapes});
  }
  return table.for_terminal();
}

Json Profile::json(const std::vector<Row>& rows) const {
  Json list = Json::array();
  for (const Row& row : rows) {
    list.push(Json::object({{"op", row.op},
                            {"pass", pass_of(row)},
                            {"shapes", row.shapes},
                            {"calls", static_cast<double>(row.calls) / steps_},
                            {"ms", 1e3 * row.seconds / steps_},
                            {"share", row.seconds / seconds_},
                            {"gflops_per_s", gflops_per_second(row)},
                            {"share_of_peak", gflops_per_second(row) / peak_}}));
  }
  return list;
}

}  // namespace shrike::cli
