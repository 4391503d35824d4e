#include <fmt/core.h>

#include <shrike/cli/commands.h>
#include <shrike/cli/text_table.h>
#include <shrike/data/image.h>
#include <shrike/data/text.h>
#include <shrike/detect/models/model_file.h>
#include <shrike/detect/models/summary.h>
#include <shrike/nn/layers.h>

namespace shrike::cli {
namespace {

using detect::Model;
using detect::Summary;

// 3157200 as 3,157,200.
std::string grouped(Index number) {
  std::string digits = std::to_string(number);
  for (Index i = std::ssize(digits) - 3; i > 0; i -= 3) digits.insert(digits.begin() + i, ',');
  return digits;
}

Json totals_json(const Model& model, const Summary& summary, Index image_size) {
  return Json::object({{"model", model.table().name},
                       {"scale", model.table().scale},
                       {"nc", model.classes()},
                       {"imgsz", image_size},
                       {"strides", model.head().strides()},
                       {"params", summary.parameters},
                       {"params_fused", summary.fused_parameters},
                       {"gflops", summary.gflops}});
}

Json layers_json(const Model& model, const Summary& summary) {
  Json layers = Json::array();
  for (Index i = 0; i < std::ssize(summary.layers); ++i) {
    const detect::Row& row = model.table().rows[i];
    const detect::LayerSummary& layer = summary.layers[i];
    layers.push(
        Json::object({{"index", i},
                      {"from", row.from},
                      {"repeats", layer.repeats},
                      {"module", row.module},
                      {"args", row.args},
                      {"output", std::vector<Index>(layer.output.begin(), layer.output.end())},
                      {"params", layer.parameters},
                      {"gflops", layer.gflops}}));
  }
  return layers;
}

TextTable layers_table(const Model& model, const Summary& summary) {
  TextTable table{"><><<>>>", {{"#", "from", "n", "module", "args", "output", "params", "GFLOPs"}}};
  const auto source_name = [](Index i) {
    return i == detect::Row::kImage ? "image" : std::to_string(i);
  };
  for (Index i = 0; i < std::ssize(summary.layers); ++i) {
    const detect::Row& row = model.table().rows[i];
    const detect::LayerSummary& layer = summary.layers[i];
    const Shape& map = layer.output;
    table.rows.push_back({text(i), data::join(row.from, ", ", source_name), text(layer.repeats),
                          row.module, data::join(row.args, ", "),
                          map.rank() == 0 ? "" : text(map[1], " x ", map[2], " x ", map[3]),
                          grouped(layer.parameters), fmt::format("{:.2f}", layer.gflops)});
  }
  return table;
}

class Info : public Command {
 public:
  Info()
      : Command("info", "List the built-in models, or show one model's layers and size",
                "shrike info --model yolov8n --nc 3") {
    option("--model", model_, "A built-in model's name or a YAML layer table");
    option("--weights", weights_, "A Shrike model file or an Ultralytics .pt");
    option("--scale", options_.scale, "One of the layer table's scales, such as s");
    option("--nc", classes_, "Number of classes, in place of the table's")
        .range(1, detect::kMaxClasses);
    option("--imgsz", image_size_,
           "Image side for the GFLOPs; by default 640, or what the weights were trained at")
        .range(1, data::kMaxInputSide);
  }

  int run(const Console& console) override {
    require_usage(model_.empty() || weights_.empty(), "give --model or --weights, not both");
    require_usage(options_.scale.empty() || !model_.empty(), "--scale needs --model");
    require_usage(!classes_ || weights_.empty(), "--nc cannot change the classes of --weights");
    options_.classes = classes_.value_or(0);
    const nn::Uninitialized shapes_only;
    if (!weights_.empty()) {
      show(*detect::load_model(weights_), console);
    } else if (!model_.empty()) {
      show(*detect::build_model(model_, options_), console);
    } else {
      list(console);
    }
    return kDone;
  }

 private:
  Index side_for(const Model& model) const {
    return round_up(image_size_.value_or(model.image_size()), model.stride());
  }

  void show(const Model& model, const Console& console) const {
    const Index side = side_for(model);
    const Summary summary = summarize(model, side);
    if (console.json) {
      console.print(totals_json(model, summary, side)
                        .add("names", model.class_names())
                        .add("layers", layers_json(model, summary)));
      return;
    }
    const detect::LayerTable& table = model.table();
    console.out << layers_table(model, summary).for_terminal()
                << fmt::format("\n{}{}: {} parameters ({} fused), {:.2f} GFLOPs at {} x {}\n",
                               table.name,
                               table.scale.empty() ? "" : text(" (scale ", table.scale, ")"),
                               grouped(summary.parameters), grouped(summary.fused_parameters),
                               summary.gflops, side, side)
                << model.classes() << (model.classes() == 1 ? " class" : " classes")
                << (weights_.empty() ? "" : text(": ", data::join(model.class_names(), ", ")))
                << '\n';
  }

  void list(const Console& console) const {
    TextTable table{"<>>>><", {{"model", "classes", "params", "fused", "GFLOPs", "head"}}};
    Json models = Json::array();
    for (const std::string& name : detect::builtin_models()) {
      const auto model = detect::build_model(name, options_);
      const Summary summary = summarize(*model, side_for(*model));
      models.push(totals_json(*model, summary, side_for(*model)));
      table.rows.push_back({name, text(model->classes()), grouped(summary.parameters),
                            grouped(summary.fused_parameters),
                            fmt::format("{:.2f}", summary.gflops),
                            model->anchor_head() != nullptr ? "anchors" : "anchor-free"});
    }
    if (console.json) return console.print(Json::object({{"models", models}}));
    console.out << table.for_terminal();
  }

  std::string model_;
  std::filesystem::path weights_;
  detect::ModelOptions options_;
  std::optional<Index> classes_;
  std::optional<Index> image_size_;
};

}  // namespace

std::unique_ptr<Command> info_command() { return std::make_unique<Info>(); }

}  // namespace shrike::cli
