#include <sstream>

#include <cstdlib>
#include <iterator>

#include <shrike/cli/commands.h>
#include <shrike/core/simd/isa.h>
#include <shrike/tests/cli/program.h>

namespace shrike::test {
namespace {

std::vector<std::string> words_of(const std::string& line) {
  std::istringstream stream(line);
  return {std::istream_iterator<std::string>(stream), std::istream_iterator<std::string>()};
}

/// The message, after checking that the line is refused as bad usage.
std::string refusal(const std::string& line) {
  CAPTURE(line);
  const Outcome outcome = run_program(words_of(line));
  CHECK(outcome.status == 2);
  CHECK(outcome.out.empty());
  return outcome.err;
}

TEST_CASE("--version prints the version") {
  const Outcome outcome = run_program({"--version"});
  CHECK(outcome.status == 0);
  CHECK(outcome.out.starts_with("shrike "));
}

TEST_CASE("every command is listed, and its --help shows an example") {
  const std::string overview = run_program({"--help"}).out;
  for (const auto& command : cli::all_commands()) {
    CHECK(contains(overview, words_of(command->name()).front()));
    const Outcome help = run_program(words_of(command->name() + " --help"));
    CHECK(help.status == 0);
    CHECK(contains(help.out, "Example:\n  shrike " + command->name()));
  }
}

TEST_CASE("bad usage exits with 2 and names the cause") {
  CHECK(contains(refusal(""), "predict"));
  CHECK(contains(refusal("guess"), "guess"));
  CHECK(contains(refusal("val --data d"), "--weights"));
  CHECK(contains(refusal("predict --weights w"), "SOURCE"));
  const std::string predict = "predict a.jpg --weights w ";
  CHECK(contains(refusal(predict + "--colour red"), "--colour"));
  CHECK(contains(refusal(predict + "--conf 25"), "--conf: 25 is not between 0 and 1"));
  CHECK(contains(refusal(predict + "--conf nan"), "--conf"));
  CHECK(contains(refusal(predict + "--conf 0,5"), "'0,5' is not a number"));
  CHECK(contains(refusal(predict + "--imgsz 64.5"), "not a whole number"));
  CHECK(contains(refusal(predict + "--max_det=0"), "--max-det: 0"));
  CHECK(contains(refusal(predict + "--threads 0"), "--threads"));
  CHECK(contains(refusal(predict + "--precision f16"), "use f32 or bf16"));
  CHECK(contains(refusal(predict + "--save pictures,voc"), "'voc'"));
  CHECK(contains(refusal("score --data d --pred p --protocol voc"), "coco or visdrone"));
}

TEST_CASE("a failure exits with 1 and leaves stdout empty") {
  const Outcome outcome = run_program(words_of("predict a.jpg --weights absent.pt --json"));
  CHECK(outcome.status == 1);
  CHECK(outcome.out.empty());
  CHECK(contains(outcome.err, "absent.pt"));
}

// NOLINTBEGIN(concurrency-mt-unsafe): no other thread runs meanwhile
TEST_CASE("SHRIKE_ISA chooses the instruction set") {
  const Isa before = active_isa();
  const std::string line = "score --data absent --pred absent";
  setenv("SHRIKE_ISA", "mmx", 1);
  CHECK(contains(refusal(line), "SHRIKE_ISA"));
  setenv("SHRIKE_ISA", "portable", 1);
  run_program(words_of(line));
  CHECK(active_isa() == Isa::portable);
  unsetenv("SHRIKE_ISA");
  set_isa(isa_name(before));
}
// NOLINTEND(concurrency-mt-unsafe)

TEST_CASE("JSON stays valid whatever the values") {
  using cli::Json;
  const Json json = Json::object({{"a\"b", "caf\xE9\n"},
                                  {"numbers", Json::array({1, 0.1F, 2.0, std::stod("inf")})},
                                  {"none", std::vector<std::string>()}});
  CHECK(json.str() ==
        "{\"a\\\"b\": \"caf\uFFFD\\n\", \"numbers\": [1, 0.1, 2.0, null], \"none\": []}");
}

}  // namespace
}  // namespace shrike::test
