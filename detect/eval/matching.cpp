#include <shrike/detect/eval/matching.h>

#include <algorithm>
#include <tuple>

namespace shrike::detect {
namespace {

using data::Object;
using data::ObjectKind;

/// A region that may hold any number of objects.
bool is_crowd(const Object& truth) {
  return truth.kind != ObjectKind::ordinary && truth.kind != ObjectKind::difficult;
}

/// IoU; with a crowd, the share of the detection that lies inside it.
double overlap_of(const Result& result, const Object& truth) {
  const double shared = intersection(result.box(), truth.box).area();
  if (shared <= 0) return 0;
  return shared / (is_crowd(truth) ? result.area() : result.area() + truth.box_area - shared);
}

}  // namespace

Thresholds thresholds_in_steps_of(double step) {
  Thresholds thresholds{};
  for (int t = 0; t < kThresholds; ++t) thresholds[t] = 0.5 + t * step;
  thresholds.back() = 0.95;
  return thresholds;
}

void for_each_class(const std::vector<Object>& objects, std::span<const Result> results,
                    FunctionRef<void(Truths, Ranking)> visit) {
  std::vector<const Result*> ranked;
  for (const Result& result : results) {
    if (result.label >= 0) ranked.push_back(&result);
  }
  std::sort(ranked.begin(), ranked.end(), [](const Result* a, const Result* b) {
    return std::tie(a->label, b->score, a) < std::tie(b->label, a->score, b);
  });

  std::vector<const Object*> truths;
  for (auto begin = ranked.begin(); begin != ranked.end();) {
    const int label = (*begin)->label;
    const auto end =
        std::find_if(begin, ranked.end(), [&](const Result* r) { return r->label != label; });
    truths.clear();
    for (const Object& object : objects) {
      if (object.label == label || object.label == data::kAnyClass) truths.push_back(&object);
    }
    visit(truths, Ranking(begin, end));
    begin = end;
  }
}

Matcher::Matcher(Truths truths, Ranking ranking, const Thresholds& thresholds)
    : truths_(truths), detections_(std::ssize(ranking)) {
  for (Index d = 0; d < detections_; ++d) {
    const Index first = std::ssize(pairs_);
    for (Index t = 0; t < std::ssize(truths); ++t) {
      const double overlap = overlap_of(*ranking[d], *truths[t]);
      if (!(overlap >= thresholds.front())) continue;
      const auto reached = std::count_if(thresholds.begin(), thresholds.end(),
                                         [&](double least) { return overlap >= least; });
      pairs_.push_back({d, t, overlap, (1U << reached) - 1});
    }
    if (std::ssize(pairs_) < first + 2) continue;
    std::sort(pairs_.begin() + first, pairs_.end(), [](const Pair& a, const Pair& b) {
      return std::tie(b.overlap, b.truth) < std::tie(a.overlap, a.truth);
    });
  }
}

// All thresholds advance together, one bit each.
std::vector<Verdict> Matcher::judge(FunctionRef<bool(const Object&)> wanted) const {
  std::vector<Verdict> verdicts(detections_, {.hit = 0, .ignored = 0});
  if (pairs_.empty()) return verdicts;

  // Wanted truths are settled first: what happens to the others cannot affect them.
  struct State {
    bool wanted;
    unsigned taken = 0;
  };
  std::vector<State> states;
  states.reserve(truths_.size());
  for (const Object* truth : truths_) states.push_back({wanted(*truth)});
  for (const bool round_of_wanted : {true, false}) {
    for (const Pair& pair : pairs_) {
      State& state = states[pair.truth];
      if (state.wanted != round_of_wanted) continue;
      Verdict& verdict = verdicts[pair.detection];
      const unsigned matched = pair.passed & ~(state.taken | verdict.hit | verdict.ignored);
      (round_of_wanted ? verdict.hit : verdict.ignored) |= matched;
      if (!is_crowd(*truths_[pair.truth])) state.taken |= matched;
    }
  }
  return verdicts;
}

}  // namespace shrike::detect
