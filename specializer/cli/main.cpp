// The loopsmith program. docs/cli.md describes it.
#include <algorithm>
#include <exception>
#include <filesystem>
#include <iostream>
#include <string>

#include <CLI/CLI.hpp>

#include <loopsmith/loopsmith.h>
#include <loopsmith/export.hpp>
#include <loopsmith/features.hpp>

#include "commands.hpp"

namespace loopsmith::cli {
namespace {

/// The tier that every processor of this program's family has.
#ifdef __aarch64__
constexpr Isa baseline = Isa::neon;
#else
constexpr Isa baseline = Isa::sse2;
#endif

constexpr int failure = 1;
constexpr int misuse = 2;

struct Outputs {
  std::string symbol;
  std::string object;
  std::string header;
};

void export_to_files(const Request& request, const Outputs& outputs) {
  namespace fs = std::filesystem;
  const auto [text, kernel, shape] = request.load();
  const std::string symbol = outputs.symbol.empty() ? std::string(text.name()) : outputs.symbol;
  // What is built must not depend on the machine that builds it.
  const ExportedKernel exported =
      export_kernel(kernel, request.options(baseline), shape, symbol, text.argument_names());

  const fs::path object = outputs.object.empty() ? symbol + ".o" : outputs.object;
  const fs::path header =
      outputs.header.empty() ? fs::path(object).replace_extension(".h") : fs::path(outputs.header);
  for (const fs::path& output : {object, header}) {
    if (std::error_code absent; fs::equivalent(output, request.file, absent)) {
      throw Error("cannot write " + output.string() + ": it is the kernel's own text");
    }
  }
  exported.save(object, header);
}

void add_target_options(CLI::App& command, Request& request, const std::string& isa_help) {
  command.add_option("--isa", request.isa, isa_help)->type_name("TIER");
  command.add_option("--without", request.without, "Features to leave unused, such as fma,vbmi")
      ->type_name("FEATURES")
      ->delimiter(',')
      ->allow_extra_args(false);
}

CLI::App& add_kernel_command(CLI::App& app, Request& request, const std::string& name,
                             const std::string& help, const std::string& isa_help) {
  CLI::App& command = *app.add_subcommand(name, help);
  command.add_option("FILE", request.file, "A kernel as text")->required()->type_name("");
  command.add_option("-D,--set", request.settings, "The value of a const or flag, such as taps=1,2,1")
      ->type_name("NAME=VALUE")
      ->allow_extra_args(false);
  add_target_options(command, request, isa_help);
  command.add_flag("--fast", request.fast, "Allow contraction and estimates");
  command.add_flag("--2d", request.two_dimensional, "Loop over rows, with a stride for each array");
  return command;
}

int report(int status, std::string message) {
  std::ranges::replace_if(message, [](unsigned char c) { return c < ' '; }, '?');
  std::cerr << "loopsmith: " << message << '\n';
  return status;
}

int run(int argc, char** argv) {
  Request request;
  Workload workload;
  Outputs outputs;

  CLI::App app("Inspects, times and exports kernels written as text.", "loopsmith");
  app.set_version_flag("--version", std::string("loopsmith ") + ls_version());
  app.require_subcommand(0, 1);

  CLI::App& features = *app.add_subcommand("features", "Show the tier that this CPU gets, and why");
  add_target_options(features, request, "The highest tier to allow");
  features.callback([&] { std::cout << feature_report(request.options()); });

  add_kernel_command(app, request, "explain", "Show a kernel's IR, listing and loop statistics",
                     "The highest tier to allow")
      .callback([&] { explain(request, std::cout); });

  CLI::App& timing = add_kernel_command(app, request, "bench", "Time each tier against the scalar path",
                                        "The highest tier to time");
  const CLI::Range positive(1, 1'000'000'000);
  timing.add_option("--count,--width", workload.width, "Elements in a line (4096) or a row (256)")
      ->check(positive);
  timing.add_option("--height", workload.height, "Rows (256); implies --2d")->check(positive);
  timing.add_option("--time", workload.milliseconds, "Milliseconds for each tier (50)")->check(positive);
  timing.callback([&] { bench(request, workload, std::cout); });

  CLI::App& exporting =
      add_kernel_command(app, request, "export", "Write an x86-64 ELF object and its C header",
                         "The tier, whatever this CPU has (sse2; on AArch64, neon)");
  exporting.add_option("--symbol", outputs.symbol, "The function's name (the kernel's)")->type_name("NAME");
  exporting.add_option("-o,--output", outputs.object, "The object (SYMBOL.o)")->type_name("PATH");
  exporting.add_option("--header", outputs.header, "The header (the object's path, with .h)")
      ->type_name("PATH");
  exporting.callback([&] { export_to_files(request, outputs); });

  try {
    app.parse(argc, argv);
    if (app.get_subcommands().empty())
      return report(misuse, "name a command: features, explain, bench or export");
  } catch (const CLI::Success& help) {
    app.exit(help);
  } catch (const CLI::ParseError& error) {
    return report(misuse, error.what() + std::string("; see loopsmith --help"));
  }
  return std::cout.flush() ? 0 : report(failure, "cannot write to standard output");
}

}  // namespace
}  // namespace loopsmith::cli

int main(int argc, char** argv) {
  using namespace loopsmith::cli;
  try {
    return run(argc, argv);
  } catch (const std::bad_alloc&) {
    return report(failure, "out of memory");
  } catch (const std::exception& error) {
    return report(failure, error.what());
  }
}
