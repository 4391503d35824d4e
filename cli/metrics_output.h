#pragma once

#include <shrike/cli/command.h>
#include <shrike/detect/eval/metrics.h>

namespace shrike::cli {

/// The object that `val --json` prints.
Json metrics_json(const detect::Metrics& metrics);

/// The warnings, and the JSON or the table, as the console asks.
void print_metrics(const Console& console, const detect::Metrics& metrics);

}  // namespace shrike::cli
