// COCO's protocol for boxes, to the last tie-break of pycocotools.

#include <algorithm>
#include <numeric>

#include <shrike/detect/eval/curves.h>
#include <shrike/detect/eval/protocols.h>

namespace shrike::detect {
namespace {

using data::Object;
using data::Sample;

/// Both ends belong to the range, so a 32 x 32 box is small and also medium.
struct AreaRange {
  double low;
  double high;

  bool excludes(double area) const { return std::clamp(area, low, high) != area; }
  bool wants(const Object& truth) const {
    return truth.kind == data::ObjectKind::ordinary && !excludes(truth.area);
  }
};

enum Size { kAll, kSmall, kMedium, kLarge };
constexpr std::array<AreaRange, kVariants> kRanges{
    {{0, 1e10}, {0, 32 * 32}, {32 * 32, 96 * 96}, {96 * 96, 1e10}}};

Outcomes judge_image(const Sample& sample, const std::vector<Result>& results) {
  static const Thresholds kIous = thresholds_in_steps_of((0.95 - 0.5) / 9);
  Outcomes outcomes;
  outcomes.reserve(results.size());
  for_each_class(sample.objects, results, [&](Truths truths, Ranking all) {
    const Ranking ranking = all.first(std::min(std::ssize(all), kCocoCap));
    const Index first = std::ssize(outcomes);
    for (int rank = 0; rank < std::ssize(ranking); ++rank) {
      outcomes.push_back({ranking[rank]->score, ranking[rank]->label, rank});
    }
    const Matcher matcher(truths, ranking, kIous);
    for (int size = 0; size < kVariants; ++size) {
      const AreaRange& range = kRanges[size];
      const auto verdicts = matcher.judge([&](const Object& truth) { return range.wants(truth); });
      for (Index d = 0; d < std::ssize(ranking); ++d) {
        Verdict& verdict = outcomes[first + d].verdicts[size] = verdicts[d];
        // A false alarm of another size is not this range's concern.
        verdict.ignored |= range.excludes(ranking[d]->area()) * (Verdict::kAlways & ~verdict.hit);
      }
    }
  });
  return outcomes;
}

/// The figures of one class in one range of areas.
struct Cell {
  Index objects = 0;
  double ap = kUndefined;
  double ap50 = kUndefined;
  double ap75 = kUndefined;
  double ar1 = kUndefined;
  double ar10 = kUndefined;
  double ar100 = kUndefined;
};

void measure(const Outcomes& ranked, int size, Cell& cell) {
  if (cell.objects == 0) return;
  const auto envelopes = precision_envelopes(ranked, size);
  PerThreshold ap{};
  for (int t = 0; t < kThresholds; ++t) {
    const auto points = at_recall_points(envelopes[t], cell.objects);
    ap[t] = std::accumulate(points.begin(), points.end(), 0.0) / ClassCurves::kPoints;
  }
  cell.ap = mean_of(ap);
  cell.ap50 = ap[kAt50];
  cell.ap75 = ap[kAt75];
  cell.ar100 = mean_recall(ranked, size, cell.objects);
  if (size != kAll) return;
  // Better detections choose first, so a lower cap leaves their verdicts as they are.
  cell.ar1 = mean_recall(ranked, size, cell.objects, 1);
  cell.ar10 = mean_recall(ranked, size, cell.objects, 10);
}

using Table = std::vector<std::array<Cell, kVariants>>;  // [class][size]

Table count_objects(const std::vector<Sample>& samples, Metrics& metrics) {
  Table table(metrics.classes.size());
  std::vector<Index> counts;
  for (const Sample& sample : samples) {
    std::vector<int> labels;
    for (const Object& truth : sample.objects) {
      if (!kRanges[kAll].wants(truth)) continue;
      labels.push_back(truth.label);
      for (int size = 0; size < kVariants; ++size) {
        if (kRanges[size].wants(truth)) ++table.at(truth.label)[size].objects;
      }
    }
    for (const Index count : count_image(labels, metrics.classes)) counts.push_back(count);
  }
  warn_of_cap(counts, kCocoCap, "COCO's cap on one class in one image", metrics);
  return table;
}

void summarise(const Table& table, Metrics& metrics) {
  const auto mean = [&](double Cell::*figure, Size size = kAll) {
    Mean classes;
    for (const auto& row : table) classes.add(row[size].*figure);
    return classes.value();
  };
  metrics.ap = mean(&Cell::ap);
  metrics.ap50 = mean(&Cell::ap50);
  metrics.ap75 = mean(&Cell::ap75);
  metrics.ap_small = mean(&Cell::ap, kSmall);
  metrics.ap_medium = mean(&Cell::ap, kMedium);
  metrics.ap_large = mean(&Cell::ap, kLarge);
  metrics.ar1 = mean(&Cell::ar1);
  metrics.ar10 = mean(&Cell::ar10);
  metrics.ar100 = mean(&Cell::ar100);
  metrics.ar_small = mean(&Cell::ar100, kSmall);
  metrics.ar_medium = mean(&Cell::ar100, kMedium);
  metrics.ar_large = mean(&Cell::ar100, kLarge);
  for (Index c = 0; c < std::ssize(table); ++c) {
    metrics.classes[c].ap = table[c][kAll].ap;
    metrics.classes[c].ap50 = table[c][kAll].ap50;
    metrics.classes[c].ap75 = table[c][kAll].ap75;
  }
}

}  // namespace

void evaluate_coco(const std::vector<Sample>& samples, const Results& results, Metrics& metrics) {
  // Between equal scores, the image of the lower id comes first.
  std::vector<Index> by_id(samples.size());
  std::iota(by_id.begin(), by_id.end(), 0);
  std::stable_sort(by_id.begin(), by_id.end(),
                   [&](Index a, Index b) { return samples[a].id < samples[b].id; });
  std::vector<Outcomes> images(samples.size());
  parallel_for(std::ssize(samples),
               [&](Index i) { images[i] = judge_image(samples[by_id[i]], results[by_id[i]]); });

  Table table = count_objects(samples, metrics);
  const std::vector<Outcomes> ranked = rank_by_class(images, std::ssize(table));
  parallel_for(std::ssize(table) * kVariants, [&](Index i) {
    const auto size = static_cast<int>(i % kVariants);
    measure(ranked[i / kVariants], size, table[i / kVariants][size]);
  });
  summarise(table, metrics);
  find_best_f1(ranked, metrics);
}

}  // namespace shrike::detect
