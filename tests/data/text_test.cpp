#include <shrike/data/text.h>
#include <shrike/data/yaml.h>
#include <shrike/tests/data/fixtures.h>

namespace shrike::data {
namespace {

std::string yaml_error(const std::string& document) {
  return error_of([&] { Yaml::parse(document, "f.yaml"); });
}

TEST_CASE("YAML values have their kinds and know their lines") {
  const Yaml yaml = Yaml::parse(
      "\xEF\xBB\xBF"
      "a: 010\r\nb: [None, '3', no]\r\nc:\r\nd: &x {k: 1e-3}\r\ne: *x\r\n",
      "f.yaml");
  CHECK(yaml.at("a").as_integer() == 10);
  CHECK(yaml.at("b").items()[0].as_text() == "None");
  CHECK(yaml.at("b").items()[2].as_text() == "no");
  CHECK(yaml.at("c").is_null());
  CHECK(yaml.at("c").line() == 3);
  CHECK(yaml.at("e").at("k").as_number() == 0.001);
  CHECK(error_of([&] { yaml.at("b").as_number(); }) ==
        "f.yaml:2: expected a number for 'b', found a list");
}

TEST_CASE("YAML lines may end in a lone CR") {
  const Yaml yaml = Yaml::parse("a: 1\rb:\r  - x\r", "f.yaml");
  CHECK(yaml.at("a").as_integer() == 1);
  CHECK(yaml.at("b").items().at(0).line() == 3);
}

TEST_CASE("YAML that is broken, ambiguous or beyond the limits is refused") {
  CHECK(contains(yaml_error("a: 1\nb: [1\n"), "not valid YAML"));
  CHECK(yaml_error("a: 1\na: 2\n") == "f.yaml:2: the key 'a' appears twice");
  CHECK(contains(yaml_error("a: 1\n---\na: 2\n"), "second document"));
  CHECK(contains(yaml_error("a: &x [*x]"), "contains itself"));
  CHECK(contains(yaml_error("a: caf\xe9\n"), "UTF-8"));
  CHECK(contains(yaml_error(std::string(1000, '[') + std::string(1000, ']')), "deeper than 64"));
  CHECK(yaml_error(std::string(Yaml::kMaxValues + 1, '[')) == "f.yaml: more than 1000000 values");
  CHECK(contains(yaml_error("[a],\n"), "f.yaml:1: not valid YAML: a stray comma"));
  std::string doubling = "a0: &a0 [x, x]\n";
  for (int i = 1; i < 40; ++i)
    doubling += text("a", i, ": &a", i, " [*a", i - 1, ", *a", i - 1, "]\n");
  CHECK(contains(yaml_error(doubling), "once aliases are expanded"));
}

TEST_CASE("quoted text reads back as itself") {
  const std::vector<std::string> parts = {"no", "010", ": ", "#", "\"", "'",
                                          "\\", "\n",  "\t", "~", "é",  "\x01"};
  Rng rng(2);
  for (int trial = 0; trial < 200; ++trial) {
    std::string value;
    for (Index i = rng.integer(0, 4); i > 0; --i)
      value += parts[rng.integer(0, std::ssize(parts) - 1)];
    const Yaml yaml = Yaml::parse("k: " + yaml_quote(value), "f");
    CHECK(yaml.at("k").as_text() == value);
  }
}

TEST_CASE("CSV fields stay text") {
  CHECK(csv_field("cat") == "cat");
  CHECK(csv_field("a,\"b\"") == R"("a,""b""")");
  CHECK(csv_field("=1+1") == R"("'=1+1")");
  CHECK(csv_field(" @x") == R"("' @x")");
}

TEST_CASE("lines keep their numbers under any line ending") {
  const std::vector<Line> lines = lines_of("a\r\n\r\n b \rc\nd");
  REQUIRE(lines.size() == 4);
  CHECK(lines[1].text == "b");
  CHECK(lines[1].number == 3);
  CHECK(lines[3].number == 5);
}

}  // namespace
}  // namespace shrike::data
