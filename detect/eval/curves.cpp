#include <shrike/detect/eval/curves.h>

#include <algorithm>
#include <bit>
#include <limits>
#include <numeric>

namespace shrike::detect {
namespace {

double ratio(Index part, Index whole) {
  return whole > 0 ? static_cast<double>(part) / static_cast<double>(whole) : 0;
}

/// Running counts down a ranking, at IoU 0.5.
struct Tally {
  Index hits = 0;
  Index judged = 0;  // hits and false alarms

  void add(const Outcome& outcome) {
    hits += (outcome.verdicts[0].hit >> kAt50) & 1;
    judged += 1 - ((outcome.verdicts[0].ignored >> kAt50) & 1);
  }
  double precision() const { return ratio(hits, judged); }
  double f1(Index objects) const { return ratio(2 * hits, judged + objects); }
};

/// The score from which on the sum of the classes' F1 is largest; infinite if nothing was found.
double best_cut(const std::vector<Outcomes>& ranked, const std::vector<ClassMetrics>& classes) {
  std::vector<double> cuts;  // F1 only rises at a hit, so the best is the score of one
  for (const Outcomes& outcomes : ranked) {
    for (const Outcome& outcome : outcomes) {
      if (((outcome.verdicts[0].hit >> kAt50) & 1) == 1) cuts.push_back(outcome.score);
    }
  }
  std::sort(cuts.begin(), cuts.end(), std::greater());

  std::vector<double> gains(cuts.size());  // of each cut over the one above it
  for (Index c = 0; c < std::ssize(ranked); ++c) {
    Tally tally;
    auto cut = cuts.begin();
    for (auto next = ranked[c].begin(); next != ranked[c].end();) {
      cut = std::lower_bound(cut, cuts.end(), next->score, std::greater());
      if (cut == cuts.end()) break;
      const double before = tally.f1(classes[c].objects);
      for (; next != ranked[c].end() && next->score >= *cut; ++next) tally.add(*next);
      gains[cut - cuts.begin()] += tally.f1(classes[c].objects) - before;
    }
  }

  constexpr double kRounding = 1e-12;  // of equally good cuts, the highest wins
  double cut = std::numeric_limits<double>::infinity();
  double best = 0;
  double sum = 0;
  for (std::size_t i = 0; i < cuts.size(); ++i) {
    sum += gains[i];
    if (sum > best + kRounding) {
      best = sum;
      cut = cuts[i];
    }
  }
  return cut;
}

ClassCurves curves_of(const Outcomes& ranked, Index objects) {
  const std::vector<double> zeros(ClassCurves::kPoints);
  ClassCurves curves{at_recall_points(precision_envelopes(ranked, 0)[kAt50], objects), zeros, zeros,
                     zeros};
  Tally tally;
  auto next = ranked.begin();
  for (int point = ClassCurves::kPoints - 1; point >= 0; --point) {
    for (; next != ranked.end() && next->score >= point / 100.0; ++next) {
      tally.add(*next);
    }
    curves.precision[point] = tally.precision();
    curves.recall[point] = ratio(tally.hits, objects);
    curves.f1[point] = tally.f1(objects);
  }
  return curves;
}

}  // namespace

std::vector<Outcomes> rank_by_class(const std::vector<Outcomes>& images, Index classes) {
  // Neighbours of one class are noted together, which leaves the copying to the threads.
  std::vector<std::vector<std::span<const Outcome>>> stretches(classes);
  for (const Outcomes& image : images) {
    for (auto begin = image.begin(), end = begin; begin != image.end(); begin = end) {
      end = std::find_if(begin, image.end(),
                         [&](const Outcome& o) { return o.label != begin->label; });
      if (begin->label >= 0) stretches[begin->label].emplace_back(begin, end);
    }
  }
  std::vector<Outcomes> ranked(classes);
  parallel_for(classes, [&](Index c) {
    std::vector<std::pair<double, const Outcome*>> keys;
    for (const auto stretch : stretches[c]) {
      for (const Outcome& outcome : stretch) keys.emplace_back(outcome.score, &outcome);
    }
    std::stable_sort(keys.begin(), keys.end(),
                     [](const auto& a, const auto& b) { return a.first > b.first; });
    ranked[c].reserve(keys.size());
    for (const auto& [score, outcome] : keys) ranked[c].push_back(*outcome);
  });
  return ranked;
}

// Precision only rises at a hit, so the hits alone carry the envelope.
std::array<Envelope, kThresholds> precision_envelopes(const Outcomes& ranked, int variant) {
  std::array<Envelope, kThresholds> envelopes;
  std::array<Index, kThresholds> judged{};
  Index plain =
      0;  // false alarms at every threshold, which most detections are, count once for all
  for (const Outcome& outcome : ranked) {
    const auto [hit, ignored] = outcome.verdicts[variant];
    if (hit == 0 && ignored % Verdict::kAlways == 0) {
      plain += ignored == 0 ? 1 : 0;
      continue;
    }
    for (int t = 0; t < kThresholds; ++t) {
      judged[t] += 1 - ((ignored >> t) & 1);
      if (((hit >> t) & 1) == 0) continue;
      envelopes[t].push_back(ratio(std::ssize(envelopes[t]) + 1, judged[t] + plain));
    }
  }
  for (Envelope& envelope : envelopes) {
    for (Index k = std::ssize(envelope) - 2; k >= 0; --k) {
      envelope[k] = std::max(envelope[k], envelope[k + 1]);
    }
  }
  return envelopes;
}

std::vector<double> at_recall_points(const Envelope& envelope, Index objects) {
  std::vector<double> points(ClassCurves::kPoints);
  Index k = 0;
  for (int point = 0; point < ClassCurves::kPoints; ++point) {
    const double recall = point * 0.01;  // point / 100.0 is another double at ten of the points
    while (k < std::ssize(envelope) && ratio(k + 1, objects) < recall) ++k;
    if (k < std::ssize(envelope)) points[point] = envelope[k];
  }
  return points;
}

double mean_recall(const Outcomes& ranked, int variant, Index objects, int cap) {
  Index hits = 0;
  for (const Outcome& outcome : ranked) {
    const unsigned hit = outcome.verdicts[variant].hit;
    if (hit != 0 && outcome.rank < cap) hits += std::popcount(hit);
  }
  return ratio(hits, objects * kThresholds);
}

double mean_of(const PerThreshold& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / kThresholds;
}

void find_best_f1(const std::vector<Outcomes>& ranked, Metrics& metrics) {
  const double cut = best_cut(ranked, metrics.classes);
  parallel_for(std::ssize(ranked), [&](Index c) {
    ClassMetrics& figures = metrics.classes[c];
    if (figures.objects == 0) return;
    Tally tally;
    for (const Outcome& outcome : ranked[c]) {
      if (outcome.score < cut) break;
      tally.add(outcome);
    }
    figures.precision = tally.precision();
    figures.recall = ratio(tally.hits, figures.objects);
    figures.curves = curves_of(ranked[c], figures.objects);
  });
  Mean precision;
  Mean recall;
  for (const ClassMetrics& figures : metrics.classes) {
    precision.add(figures.precision);
    recall.add(figures.recall);
  }
  metrics.confidence = cut < std::numeric_limits<double>::infinity() ? cut : 0;
  metrics.precision = precision.value();
  metrics.recall = recall.value();
}

}  // namespace shrike::detect
