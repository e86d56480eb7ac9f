// Child processes in which a test may give up privileges, and what /proc says about this process.
#pragma once

#include <gtest/gtest.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <string>

namespace loopsmith::testing {

/// A forked process that runs `body`. Its failures and skips become those of the current test.
class Child {
 public:
  template <class Body>
  explicit Child(Body body) : pid_((std::fflush(nullptr), fork())) {
    if (pid_ != 0) return;
    alarm(120);  // A deadlock ends as a failure.
    try {
      body();
    } catch (const std::exception& error) {
      ADD_FAILURE() << error.what();
    }
    std::fflush(nullptr);
    _exit(::testing::Test::HasFailure() ? 1 : ::testing::Test::IsSkipped() ? skipped : 0);
  }

  void join() const {
    int status = 0;
    ASSERT_EQ(waitpid(pid_, &status, 0), pid_);
    ASSERT_TRUE(WIFEXITED(status)) << "the child died of signal " << WTERMSIG(status);
    if (WEXITSTATUS(status) == skipped) GTEST_SKIP() << "the system lacks something that this test needs";
    EXPECT_EQ(WEXITSTATUS(status), 0);
  }

 private:
  static constexpr int skipped = 77;
  pid_t pid_;
};

template <class Body>
void in_child(Body body) {
  Child(body).join();
}

/// Lets one process wait for another.
class Baton {
 public:
  Baton() { EXPECT_EQ(pipe(ends_.data()), 0); }
  Baton(const Baton&) = delete;
  Baton& operator=(const Baton&) = delete;
  ~Baton() {
    for (const int end : ends_) close(end);
  }

  void pass() const { EXPECT_EQ(write(ends_[1], "", 1), 1); }
  void await() const {
    char byte = 0;
    EXPECT_EQ(read(ends_[0], &byte, 1), 1);
  }

 private:
  std::array<int, 2> ends_ = {};
};

/// Makes a system call do nothing and return `error`, always or if its third argument has one of `bits`.
[[nodiscard]] inline bool deny(long call, std::uint32_t bits = 0, std::uint32_t error = EPERM) {
  const auto statement = [](int code, std::uint32_t k, std::uint8_t if_true = 0, std::uint8_t if_false = 0) {
    return sock_filter{static_cast<std::uint16_t>(code), if_true, if_false, k};
  };
  std::array filter{
      statement(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
      statement(BPF_JMP | BPF_JEQ | BPF_K, static_cast<std::uint32_t>(call), 0, 3),
      statement(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, args[2])),
      statement(BPF_JMP | BPF_JSET | BPF_K, bits, 0, bits == 0 ? 0 : 1),
      statement(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | error),
      statement(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  };
  const sock_fprog program{filter.size(), filter.data()};
  return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
         prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program, 0, 0) == 0;
}

/// Whether this may be qemu, which refuses every seccomp filter. Call it in a child: it installs an idle one.
[[nodiscard]] inline bool may_be_emulated() { return !deny(-1); }

[[nodiscard]] inline bool deny_executable_memory() {
  return deny(SYS_mmap, PROT_EXEC) && deny(SYS_mprotect, PROT_EXEC);
}

/// PR_SET_MDWE, of Linux 6.3: memory that is not executable can never become so.
[[nodiscard]] inline bool deny_gaining_execute() {
  constexpr int set_mdwe = 65;
  constexpr unsigned long refuse_exec_gain = 1;
  return prctl(set_mdwe, refuse_exec_gain, 0UL, 0UL, 0UL) == 0;
}

template <class Resource>
void limit(Resource resource, rlim_t value) {
  rlimit limits{};
  ASSERT_EQ(getrlimit(resource, &limits), 0);
  limits.rlim_cur = value;
  ASSERT_EQ(setrlimit(resource, &limits), 0);
}

/// The number of mappings whose line in /proc/self/maps contains `text`.
[[nodiscard]] inline int mappings(const std::string& text = "") {
  std::ifstream maps("/proc/self/maps");
  int count = 0;
  for (std::string line; std::getline(maps, line);) count += line.find(text) != std::string::npos ? 1 : 0;
  return count;
}

/// The number of entries in a folder such as /proc/self/fd.
[[nodiscard]] inline std::ptrdiff_t entries_of(const char* folder) {
  return std::distance(std::filesystem::directory_iterator(folder), {});
}

/// A size in bytes from /proc/self/status, such as "VmRSS:".
[[nodiscard]] inline std::ptrdiff_t memory_use(const std::string& field) {
  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word;) {
    if (std::ptrdiff_t kilobytes = 0; word == field && status >> kilobytes) return kilobytes * 1024;
  }
  ADD_FAILURE() << "no " << field << " in /proc/self/status";
  return 0;
}

}  // namespace loopsmith::testing
