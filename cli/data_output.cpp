#include <shrike/cli/data_output.h>

#include <shrike/cli/text_table.h>
#include <shrike/data/check.h>

namespace shrike::cli {

void print_counts(std::ostream& out, const data::Dataset& dataset) {
  TextTable table{"<" + std::string(dataset.splits.size(), '>')};
  table.rows.emplace_back().push_back(text(data::format_name(dataset.format), " dataset"));
  std::vector<data::SplitCounts> splits;
  for (const data::Split& split : dataset.splits) {
    splits.push_back(data::count_split(split, dataset.classes));
    table.rows[0].push_back(split.name);
  }
  const auto row = [&](const std::string& title, const auto& count) {
    std::vector<std::string>& cells = table.rows.emplace_back(1, title);
    for (const data::SplitCounts& split : splits) cells.push_back(text(std::invoke(count, split)));
  };
  row("images", &data::SplitCounts::images);
  row("  with empty labels", &data::SplitCounts::empty);
  row("  without a label file", &data::SplitCounts::unlabelled);
  row("boxes", &data::SplitCounts::boxes);
  for (int label = 0; label < dataset.classes.size(); ++label) {
    row("  " + dataset.classes.names[label],
        [&](const data::SplitCounts& split) { return split.boxes_by_class[label]; });
  }
  row("most in one image", &data::SplitCounts::most_boxes);
  row("crowds and regions", &data::SplitCounts::ignored);
  out << table.for_terminal();
}

Json counts_json(const data::Dataset& dataset) {
  Json splits = Json::object();
  for (const data::Split& split : dataset.splits) {
    const data::SplitCounts counts = data::count_split(split, dataset.classes);
    splits.add(split.name, Json::object({{"images", counts.images},
                                         {"boxes", counts.boxes},
                                         {"boxes_by_class", counts.boxes_by_class},
                                         {"most_boxes", counts.most_boxes},
                                         {"ignored", counts.ignored},
                                         {"empty", counts.empty},
                                         {"unlabelled", counts.unlabelled}}));
  }
  return Json::object({{"format", data::format_name(dataset.format)},
                       {"classes", dataset.classes.names},
                       {"splits", splits}});
}

}  // namespace shrike::cli
