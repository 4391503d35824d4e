// The only file that includes CLI11, which is slow to compile.

#include <shrike/cli/run.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdlib>
#include <map>
#include <new>

#include <shrike/cli/commands.h>
#include <shrike/core/parallel.h>
#include <shrike/core/simd/isa.h>

namespace shrike::cli {
namespace {

constexpr int kMaxThreads = 1024;

/// Writes "--conf N" and, after the description, "(default: 0.25)".
class HelpFormat : public CLI::Formatter {
 public:
  std::string make_option_opts(const CLI::Option* option) const override {
    return option->get_positional() ? "" : " " + option->get_type_name();
  }
  std::string make_option_desc(const CLI::Option* option) const override {
    const std::string& help = option->get_description();
    const std::string value = option->get_default_str();
    if (option->get_required()) return help + " (required)";
    return value.empty() ? help : text(help, " (default: ", value, ")");
  }
};

void declare(CLI::App& app, const Option& option) {
  const auto take = [option](const CLI::results_t& values) {
    try {
      for (const std::string& value : values) option.set(value);
    } catch (const Error& error) {
      throw UsageError(text(option.name, ": ", error.what()));
    }
    return true;
  };
  CLI::Option* added = nullptr;
  if (option.value_name.empty()) {
    added = app.add_flag_callback(
        option.name, [take] { take({"true"}); }, option.help);
  } else {
    added = app.add_option(option.name, take, option.help);
    added->type_name(option.value_name)->default_str(option.default_text);
  }
  if (option.is_list) {
    // CLI11's usual lists unwrap a name such as "[raw]" and end at "--"; a list that always wants
    // more does neither.
    constexpr int kEndless = CLI::detail::expected_max_vector_size;
    added->expected(kEndless, kEndless)->take_all();
  }
  added->required(option.is_required);
}

/// The parser of a command, inside that of its group if the name has two words.
CLI::App& add_parser(CLI::App& program, const Command& command) {
  CLI::App* parent = &program;
  std::string name = command.name();
  if (const auto space = name.find(' '); space != std::string::npos) {
    const std::string group = name.substr(0, space);
    name.erase(0, space + 1);
    const auto found = program.get_subcommands(
        [&](const CLI::App* candidate) { return candidate->get_name() == group; });
    parent = found.empty() ? program.add_subcommand(group) : found.front();
    parent->description(found.empty() ? text("Work on ", group, ": ", name)
                                      : text(parent->get_description(), ", ", name));
    if (found.empty()) parent->footer("Example:\n  " + command.example());
  }
  CLI::App& parser = *parent->add_subcommand(name, command.summary());
  parser.footer("Example:\n  " + command.example());
  for (const Option& option : command.options()) declare(parser, option);
  return parser;
}

void declare_common(CLI::App& parser, Console& console) {
  declare(parser,
          Option{.name = "--threads",
                 .help = "Threads to use (default: every usable core)",
                 .set = [&](const std::string& n) { console.threads = parse_number<int>(n); },
                 .value_name = "N"}
              .range(1, kMaxThreads));
  declare(parser, {.name = "--json",
                   .help = "Print only JSON on stdout",
                   .set = [&](const std::string&) { console.json = true; }});
}

void choose_isa() {
  const char* name = std::getenv("SHRIKE_ISA");  // NOLINT(concurrency-mt-unsafe): no threads yet
  if (name == nullptr || *name == '\0') return;
  try {
    set_isa(name);
  } catch (const Error& error) {
    throw UsageError(text("SHRIKE_ISA: ", error.what()));
  }
}

/// Last word first, as CLI11 wants them, and with --max_det standing for --max-det.
std::vector<std::string> words_for_parser(std::vector<std::string> words) {
  for (std::string& word : words) {
    if (word == "--") break;
    if (!word.starts_with("--")) continue;
    std::replace(word.begin(), std::find(word.begin(), word.end(), '='), '_', '-');
  }
  std::reverse(words.begin(), words.end());
  return words;
}

int dispatch(const std::vector<std::string>& arguments, Console& console) {
  CLI::App program("Train, evaluate and run YOLO detectors on a CPU.", "shrike");
  program.formatter(std::make_shared<HelpFormat>());
  program.set_version_flag("--version", "shrike " SHRIKE_VERSION);
  program.footer("Example:\n  shrike demo\n\nEach command has its own --help.");
  program.require_subcommand(0, 1);

  const auto commands = all_commands();
  std::map<const CLI::App*, Command*> parsers;
  for (const auto& command : commands) {
    CLI::App& parser = add_parser(program, *command);
    declare_common(parser, console);
    parsers[&parser] = command.get();
  }

  try {
    program.parse(words_for_parser(arguments));
  } catch (const CLI::Success& request) {  // --help or --version
    return program.exit(request, console.out, console.err);
  } catch (const CLI::ParseError& error) {
    throw UsageError(error.what());
  }
  for (const auto& [parser, command] : parsers) {
    if (!parser->parsed()) continue;
    choose_isa();
    set_thread_count(console.threads);
    const UsePrecision use(command->precision());
    return command->run(console);
  }
  console.err << program.help();
  return kBadUsage;
}

}  // namespace

int run(const std::vector<std::string>& arguments, std::ostream& out, std::ostream& err) {
  Console console{out, err};
  try {
    const int status = dispatch(arguments, console);
    require(!out.flush().fail(), "cannot write to standard output");
    return status;
  } catch (const UsageError& error) {
    console.error(error.what());
    console.note("Run with --help to see the options.");
    return kBadUsage;
  } catch (const std::bad_alloc&) {
    console.error("out of memory");
  } catch (const std::exception& error) {
    console.error(error.what());
  }
  return kFailed;
}

}  // namespace shrike::cli
