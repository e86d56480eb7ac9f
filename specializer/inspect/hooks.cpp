#include "specializer/inspect/hooks.hpp"

#include <algorithm>
#include <atomic>
#include <cctype>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <string>

#include <loopsmith/error.hpp>

#include "specializer/inspect/function_table.hpp"
#include "specializer/inspect/gdb.hpp"
#include "specializer/inspect/jitdump.hpp"
#include "specializer/inspect/text.hpp"
#include "specializer/service/entry.hpp"

namespace loopsmith {
namespace inspect {
namespace {

std::uint64_t address_of(const service::Entry& entry) {
  return reinterpret_cast<std::uintptr_t>(entry.code().data());
}

/// A privileged program must not create files, or reveal its code, because its environment says so.
const char* trusted_environment(const char* name) {
#ifdef __linux__
  return secure_getenv(name);
#else
  return std::getenv(name);
#endif
}

class Hooks final : public service::CodeObserver {
 public:
  [[nodiscard]] cache::Placement placement() override {
    if (!decided) {
      if (const char* list = trusted_environment("LOOPSMITH_DEBUG")) set_debugging(parse_debugging(list));
      decided = true;
    }
    return gdb ? cache::Placement::private_pages : cache::Placement::packed;
  }

  [[nodiscard]] bool published(const service::Entry& entry) noexcept override {
    add_function_table(entry);
    if (!gdb && !perf) return needs_function_tables;
    try {
      const std::string symbol = symbol_of(entry.source().name());
      const std::size_t start = entry.entry_offset();
      if (gdb)
        announce_to_gdb({architecture_of(entry.target().isa), symbol, entry.code(), start, entry.text_end(),
                         address_of(entry)});
      if (perf) write_to_jitdump(symbol, entry.code().first(entry.text_end()).subspan(start));
    } catch (const std::exception& error) {
      // The code itself is fine. Whoever asked for a profile is told, once, why it stops here.
      perf = false;
      std::fprintf(stderr, "loopsmith: %s\n", error.what());
    }
    return true;
  }

  void retiring(const service::Entry& entry) noexcept override {
    remove_function_table(entry);
    withdraw_from_gdb(address_of(entry));
  }

  std::atomic<bool> gdb = false;
  std::atomic<bool> perf = false;
  std::atomic<bool> decided = false;
};

constinit Hooks hooks;

}  // namespace

Debugging parse_debugging(std::string_view list) {
  Debugging debugging;
  while (!list.empty()) {
    std::string word(list.substr(0, list.find_first_of(", \t\r\n")));
    list.remove_prefix(std::min(list.size(), word.size() + 1));
    for (char& c : word) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
    if (word == "gdb") {
      debugging.gdb = true;
    } else if (word == "perf") {
      debugging.perf = true;
    } else if (!word.empty()) {
      throw Error("LOOPSMITH_DEBUG has '" + one_line(word) + "'; it takes gdb, perf, or both with a comma");
    }
  }
  return debugging;
}

service::CodeObserver& debugging_hooks() noexcept { return hooks; }

}  // namespace inspect

void set_debugging(Debugging debugging) {
  if ((debugging.gdb || debugging.perf) && (!inspect::host_architecture || inspect::needs_function_tables)) {
    throw Error("the gdb and perf hooks need Linux on x86-64 or AArch64");
  }
  if (debugging.perf) inspect::open_jitdump();
  inspect::hooks.gdb = debugging.gdb;
  inspect::hooks.perf = debugging.perf;
  inspect::hooks.decided = true;
}

}  // namespace loopsmith
