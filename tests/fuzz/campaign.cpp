#include "tests/fuzz/campaign.hpp"

#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstring>
#include <iostream>
#include <set>
#include <sstream>
#include <system_error>

#include "tests/fuzz/shrink.hpp"

namespace loopsmith::fuzz {
namespace {

/// Ends the process after ten more seconds of its own running time.
void arm_watchdog() {
  const itimerval timer{.it_interval = {}, .it_value = {.tv_sec = 10, .tv_usec = 0}};
  setitimer(ITIMER_VIRTUAL, &timer, nullptr);
}

void say(const std::string& line) { std::fputs((line + '\n').c_str(), stderr); }

/// Runs `body` in a child. Passes each line that it says to `listen`, unless that is a fault or is not
/// understood. Returns the fault that `body` returned or died of; empty if there was none.
std::string isolated(const std::function<std::string()>& body,
                     const std::function<bool(const std::string&)>& listen) {
  std::array<int, 2> ends{};
  std::fflush(nullptr);
  const pid_t child = pipe(ends.data()) == 0 ? fork() : -1;
  if (child < 0) throw std::system_error(errno, std::generic_category(), "cannot start a child process");
  if (child == 0) {
    const rlimit no_core{0, 0};
    setrlimit(RLIMIT_CORE, &no_core);
    dup2(ends[1], STDERR_FILENO);
    arm_watchdog();
    try {
      say("fault " + body());
    } catch (const std::exception& error) {
      say(std::string("fault exception: ") + error.what());
    }
    _exit(0);
  }
  close(ends[1]);
  FILE* stream = fdopen(ends[0], "r");
  std::string fault;
  std::string last_words;
  for (std::array<char, 4096> buffer{}; std::fgets(buffer.data(), buffer.size(), stream) != nullptr;) {
    const std::string line(buffer.data(), std::strcspn(buffer.data(), "\n"));
    if (line.starts_with("fault ")) {
      fault = line.substr(line.find(' ') + 1);
    } else if (!listen(line)) {
      last_words = line;
    }
  }
  std::fclose(stream);
  int status = 0;
  waitpid(child, &status, 0);
  if (status == 0) return fault;
  return std::string(WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "early exit") + ": " + last_words;
}

std::string kind_of(const std::string& fault) { return fault.substr(0, fault.find(':')); }

Failure shrunk(Failure failure) {
  failure.sketch = shrink(failure.sketch, [&](const Sketch& candidate) {
    const std::string fault = isolated([&] { return Checker(candidate).check(failure.variant).fault; },
                                       [](const std::string&) { return false; });
    if (kind_of(fault) != kind_of(failure.fault)) return false;
    failure.fault = fault;
    return true;
  });
  return failure;
}

/// How far a child has got. It is in shared memory, since saying it would wake the parent for every variant.
struct Progress {
  std::size_t kernels = 0;  // That were begun.
  std::size_t variant = 0;
};

volatile Progress& shared_progress() {
  static void* const page =
      mmap(nullptr, sizeof(Progress), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (page == MAP_FAILED) throw std::system_error(errno, std::generic_category(), "cannot share memory");
  return *static_cast<Progress*>(page);
}

/// The child's side: stops at the first fault.
std::string check_from(const std::function<Sketch(std::size_t)>& sketch_at, std::size_t first,
                       std::size_t count) {
  volatile Progress& progress = shared_progress();
  for (std::size_t i = first; i < count; ++i) {
    arm_watchdog();
    progress.kernels = i + 1;
    progress.variant = 0;
    const Sketch sketch = sketch_at(i);
    const Checker checker(sketch);
    for (std::size_t position = 0; const Variant& variant : variants_for(sketch)) {
      progress.variant = position++;
      const Verdict verdict = checker.check(variant);
      if (!verdict.fault.empty()) return verdict.fault;
      if (!verdict.refusal.empty() && variant.tier.options.precision == Precision::exact) {
        say("refusal " + variant.tier.name + " " + verdict.refusal);
      }
    }
  }
  return {};
}

}  // namespace

Outcome run_campaign(const std::function<Sketch(std::size_t)>& sketch_at, std::size_t count,
                     std::size_t most_failures) {
  Outcome outcome;
  const volatile Progress& progress = shared_progress();
  const auto listen = [&](const std::string& line) {
    std::istringstream words(line);
    std::string word;
    words >> word;
    if (std::string reason; word == "refusal" && std::getline(words >> word >> std::ws, reason)) {
      ++outcome.refusals[word][reason];
    } else {
      std::cout << line << '\n';
      return false;
    }
    return true;
  };
  while (outcome.kernels < count && outcome.failures.size() < most_failures) {
    const std::string fault = isolated([&] { return check_from(sketch_at, outcome.kernels, count); }, listen);
    outcome.kernels = progress.kernels;
    if (fault.empty()) continue;
    const Sketch sketch = sketch_at(outcome.kernels - 1);
    const Failure& failure =
        outcome.failures.emplace_back(Failure{sketch, variants_for(sketch).at(progress.variant), fault});
    std::cout << "seed " << sketch.seed << " fails on " << failure.variant.name() << ": " << kind_of(fault)
              << '\n';
  }
  return outcome;
}

std::string report_failures(const Outcome& outcome) {
  const auto size_of = [](const Failure& failure) { return failure.sketch.statements.size(); };
  std::vector<Failure> failures = outcome.failures;
  std::ranges::sort(failures, {}, size_of);
  failures.resize(
      std::min<std::size_t>(failures.size(), test::from_environment("LOOPSMITH_FUZZ_SHRINK", 16)));
  std::ranges::transform(failures, failures.begin(), shrunk);
  std::ranges::sort(failures, {}, size_of);

  std::string report;
  std::set<std::string> seen;
  for (const Failure& failure : failures) {
    std::string outline = kind_of(failure.fault);
    for (const Statement& s : failure.sketch.statements) outline += name_of(s.type) + s.word;
    if (!seen.insert(outline).second) continue;
    report += "\n# " + failure.variant.name() + ": " + failure.fault + '\n' + text_of(failure.sketch);
  }
  return report;
}

std::string report_refusals(const Outcome& outcome) {
  constexpr std::size_t reasons_shown = 20;
  std::ostringstream report;
  for (const auto& [tier, reasons] : outcome.refusals) {
    std::vector<std::pair<int, std::string>> ranked;
    int total = 0;
    for (const auto& [reason, count] : reasons) {
      ranked.emplace_back(count, reason);
      total += count;
    }
    std::ranges::sort(ranked, std::greater{});
    ranked.resize(std::min(ranked.size(), reasons_shown));
    report << tier << " left " << total << " of " << outcome.kernels << " kernels to the scalar path\n";
    for (const auto& [count, reason] : ranked) report << '\t' << count << '\t' << reason << '\n';
  }
  return report.str();
}

}  // namespace loopsmith::fuzz
