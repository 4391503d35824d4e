#include <fmt/core.h>

#include <algorithm>

#include <shrike/cli/commands.h>
#include <shrike/data/files.h>
#include <shrike/data/image.h>
#include <shrike/detect/export.h>
#include <shrike/detect/models/model_file.h>

namespace shrike::cli {
namespace {

class Export : public Command {
 public:
  Export()
      : Command("export", "Write a model as ONNX, or as a Shrike model file",
                "shrike export --weights runs/train/best.safetensors --out model.onnx") {
    option("--weights", weights_, "A Shrike model file or an Ultralytics .pt");
    option("--model", model_, "A built-in name or a layer table, to export untrained for timing");
    option("--format", format_, "The kind of file to write (default: by the extension of --out)")
        .choices({"onnx", "safetensors"});
    option("--half", half_, "Store the weights as 16-bit floats, in half the space");
    option({.name = "--imgsz",
            .help = "The image size, in place of the trained one; for ONNX also HEIGHT,WIDTH",
            .set = [this](const std::string& typed) { set_size(typed); },
            .value_name = "N"});
    option("--batch", options_.batch, "Images that the ONNX file takes at once").range(1, 4096);
    option("--out", out_, "The file to write; it must not exist yet").required();
  }

  int run(const Console& console) override {
    require_usage(weights_.empty() != model_.empty(), "give either --weights or --model");
    const bool onnx = is_onnx();
    require_usage(onnx || (options_.height == options_.width && options_.batch == 1),
                  "a Shrike model file takes any shape; --batch and HEIGHT,WIDTH are for ONNX");
    data::require_new(out_);

    const auto model = model_.empty() ? detect::load_model(weights_) : detect::build_model(model_);
    model->eval();
    if (options_.height != 0) model->set_image_size(options_.height);
    options_.weights = half_ ? FloatStorage::f16 : FloatStorage::f32;
    const std::string bytes =
        onnx ? encode_onnx(*model, options_) : encode_model(*model, options_.weights);
    data::write_new_file(out_, bytes);

    if (console.json) {
      console.print(Json::object({{"file", out_.string()}, {"bytes", bytes.size()}}));
    } else {
      console.out << fmt::format("Wrote {} ({:.1f} MB)\n", out_.string(),
                                 static_cast<double>(bytes.size()) / 1e6);
    }
    return kDone;
  }

 private:
  void set_size(const std::string& typed) {
    const std::size_t comma = typed.find(',');
    options_.height = parse_number<Index>(typed.substr(0, comma));
    options_.width =
        comma == std::string::npos ? options_.height : parse_number<Index>(typed.substr(comma + 1));
    const auto [shorter, longer] = std::minmax(options_.height, options_.width);
    require(shorter >= 1 && longer <= data::kMaxInputSide, "a side must be from 1 to ",
            data::kMaxInputSide);
  }

  bool is_onnx() const {
    const std::string extension = out_.extension().string();
    if (extension != ".onnx" && extension != ".safetensors") {
      require_usage(!format_.empty(),
                    "give --format, or an --out that ends in .onnx or .safetensors");
      return format_ == "onnx";
    }
    require_usage(format_.empty() || extension == "." + format_, "--format ", format_,
                  " contradicts the name ", out_.string());
    return extension == ".onnx";
  }

  std::filesystem::path weights_;
  std::string model_;
  std::string format_;
  bool half_ = false;
  detect::ExportOptions options_;
  std::filesystem::path out_;
};

}  // namespace

std::unique_ptr<Command> export_command() { return std::make_unique<Export>(); }

}  // namespace shrike::cli
