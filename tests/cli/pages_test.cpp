// What the pages are given to draw.

#include <iomanip>
#include <nlohmann/json.hpp>

#include <shrike/cli/command.h>
#include <shrike/cli/report.h>
#include <shrike/cli/text_table.h>
#include <shrike/data/files.h>
#include <shrike/tests/cli/program.h>
#include <shrike/tests/train/workshop.h>

namespace shrike::test {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;
using Words = std::vector<std::string>;

/// The data as a browser finds it: up to the first "</script".
json data_of(const fs::path& file) {
  const std::string page = read_file(file);
  CHECK(page.find("<script src") == std::string::npos);
  CHECK(page.find("<link") == std::string::npos);
  const std::size_t begin = page.find('>', page.find("<script id=\"data\"")) + 1;
  return json::parse(page.substr(begin, page.find("</script", begin) - begin));
}

Outcome succeed(const Words& words) {
  Outcome outcome = run_program(words);
  INFO(outcome.err);
  REQUIRE(outcome.status == 0);
  return outcome;
}

Words train_words(const Workshop& shop, const std::string& out) {
  return {"train",           "--data", shop.settings.data, "--model", shop.settings.model,
          "--imgsz",         "64",     "--epochs",         "2",       "--out",
          shop.path() / out, "--json"};
}

struct Reporter : Recorder {
  void show(const detect::RunView& run) override { report.refresh(run, *this); }
  cli::RunReport report;
};

TEST_CASE("report: a run's and val's hold the figures of val --json, and names stay text") {
  const Workshop shop;
  const std::string name = "</script><!--<b>\"x";
  shop.write("scenes/data.yaml",
             "train: train/images\nval: val/images\nnames: ['" + name + "', b, c]\n");
  succeed(train_words(shop, "run"));
  const Words val = {"val",    "--weights",        shop.path() / "run/best.safetensors",
                     "--data", shop.settings.data, "--json",
                     "--out",  shop.path() / "val"};
  const json figures = json::parse(succeed(val).out);
  CHECK(figures["classes"][0]["name"] == name);

  const json trained = data_of(shop.path() / "run/report.html");
  CHECK(trained["validation"]["metrics"] == figures);
  CHECK(trained["validation"] == data_of(shop.path() / "val/report.html")["validation"]);
  CHECK(trained["training"]["history"]["epoch"] == json{1, 2});
  CHECK(trained["training"]["batch"]["images"].size() == 7);
  CHECK(!trained["validation"]["worst"].empty());
  CHECK(shop.files("val")["report.html"].find("<!--") == std::string::npos);

  shop.write("val/report.html", "mine");
  CHECK(contains(run_program(val).err, "not an empty folder"));
  CHECK(shop.files("val")["report.html"] == "mine");

  Words plain(val.begin(), val.end() - 3);
  {
    const WorkingIn there(shop.path());
    succeed(plain);
    CHECK(contains(succeed(plain).err, "runs/val2/report.html"));
  }
  const WorkingIn dataset(shop.settings.data);
  CHECK(contains(succeed(plain).err, "no report was written"));
  CHECK(!fs::exists("runs"));
}

TEST_CASE("report: its command repeats the run, and a resumed run ends with the same page") {
  Workshop shop;
  shop.settings.epochs = 3;
  shop.settings.val_period = 1;
  shop.settings.cos_lr = true;
  shop.settings.hold = detect::Span::percent(10);
  Reporter whole;
  detect::train(shop.settings, shop.path() / "whole", whole);

  Reporter first;
  first.stop_at = 7;
  detect::train(shop.settings, shop.path() / "parts", first);
  CHECK(data_of(shop.path() / "parts/report.html")["training"]["finished"] == false);
  Reporter second;
  detect::resume(shop.path() / "parts", second);
  CHECK((shop.files("parts") == shop.files("whole")));

  std::istringstream line(data_of(shop.path() / "whole/report.html")["command"].get<std::string>());
  Words words;
  for (std::string word; line >> std::quoted(word, '\'');) words.push_back(word);
  words.erase(words.begin());
  words.insert(words.end(), {"--out", shop.path() / "again"});
  succeed(words);
  CHECK((shop.files("again") == shop.files("whole")));
}

TEST_CASE("explain: it shows what predict finds, or else what came closest") {
  for (const Family family : {Family::anchor_free, Family::anchor}) {
    const Workshop shop(family);
    succeed(train_words(shop, "run"));
    const std::string weights = shop.path() / "run/best.safetensors";
    const std::string image = data::list_images({shop.settings.data / "val/images"}).front();
    const auto explain = [&](const std::string& name, const Words& more) {
      Words words = {"explain", "--weights", weights,       "--out", shop.path() / name,
                     "--imgsz", "32",        "--grad-cams", "2"};
      words.insert(words.end(), more.begin(), more.end());
      return run_program(words);
    };
    REQUIRE(explain("a.html", {image, "--conf", "0", "--data", shop.settings.data}).status == 0);
    const json page = data_of(shop.path() / "a.html");
    const json found = json::parse(succeed({"predict", "--weights", weights, image, "--imgsz", "32",
                                            "--conf", "0", "--box-classes", "best", "--json"})
                                       .out)["detections"];
    REQUIRE(page["found"]["count"] == found.size());
    const json& first = page["found"]["detections"].at(0);
    CHECK(first["label"] == found[0]["class"]);
    CHECK(first["score"].get<double>() == doctest::Approx(found[0]["score"].get<double>()));
    for (int k = 0; k < 4; ++k) {
      CHECK(std::abs(first["source_box"][k].get<double>() - found[0]["box"][k].get<double>()) <
            0.11);
    }
    CHECK(first.contains(family == Family::anchor ? "anchor" : "bins"));
    CHECK(page["layers"].size() == 7);
    CHECK(!page["loss"]["objects"].empty());

    REQUIRE(explain("b.html", {image, "--conf", "1"}).status == 0);
    const json none = data_of(shop.path() / "b.html")["found"];
    CHECK(none["count"] == 0);
    CHECK(!none["detections"].at(0)["cams"]["layers"].empty());

    CHECK(contains(explain("a.html", {image}).err, "is not overwritten"));
    data::save_image(shop.path() / "other.png", data::Image(8, 8));
    CHECK(contains(explain("c.html", {shop.path() / "other.png", "--data", shop.settings.data}).err,
                   "is not an image of"));
  }
}

TEST_CASE("compare: the figures are those of train and info, with the settings that differ") {
  const Workshop shop;
  const json trained = json::parse(succeed(train_words(shop, "a")).out);
  Words other = train_words(shop, "=b|c");
  other.insert(other.end(), {"--protocol", "visdrone"});
  succeed(other);
  const json size =
      json::parse(succeed({"info", "--weights", shop.path() / "a/best.safetensors", "--json"}).out);

  const WorkingIn there(shop.path());
  const Outcome outcome = succeed({"compare", "a/", "=b|c", "scenes", "--out", "all", "--json"});
  CHECK(contains(outcome.err, "scenes holds no validated run"));
  CHECK(contains(outcome.err, "by another protocol"));
  const json a = json::parse(outcome.out)["runs"][0];
  CHECK(a["run"] == "a");
  CHECK(std::abs(a["ap50"].get<double>() - trained["ap50"].get<double>()) < 1e-6);
  CHECK(a["params"] == size["params"]);
  CHECK(a["gflops"] == size["gflops"]);
  CHECK(a["bytes"] == fs::file_size("a/best.safetensors"));
  CHECK(a["settings"] == json{"protocol=coco"});
  CHECK(data_of("all/compare.html") == json::parse(outcome.out));
  CHECK(contains(read_file("all/compare.csv"), "\n\"'=b|c\",tiny,64,2,"));
  CHECK(contains(read_file("all/compare.md"), "\n| =b\\|c | tiny "));
  CHECK(run_program({"compare", "a", "--out", "all"}).status == 1);
  CHECK(run_program({"compare", "a", "absent"}).status == 1);
}

TEST_CASE("a table's cells stay text") {
  const cli::TextTable table{"<>", {{"run", "AP"}, {"<i>\n*", "0.5"}}};
  CHECK(table.for_terminal() == "run     AP\n<i> *  0.5\n");
  CHECK(table.markdown() == "| run      |  AP |\n| -------- | --: |\n| \\<i\\> \\* | 0.5 |\n");
  CHECK(table.csv() == "run,AP\n\"<i>\n*\",0.5\n");
}

TEST_CASE("a command's words stay words in a shell") {
  CHECK(cli::command_line({"val", "--data", "/a/b-1.yaml", "it's $(x); `y`", "", "~", "a\nb"}) ==
        "shrike val --data /a/b-1.yaml 'it'\\''s $(x); `y`' '' '~' 'a\nb'");
}

}  // namespace
}  // namespace shrike::test
