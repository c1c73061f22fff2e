#include "platform/thread.hpp"

#include <gtest/gtest.h>

#include <array>
#include <csignal>

namespace kiln::platform {
namespace {

bool is_blocked(int signal) {
  sigset_t mask;
  pthread_sigmask(SIG_BLOCK, nullptr, &mask);
  return sigismember(&mask, signal) == 1;
}

TEST(Thread, HasItsNameALargeStackAndNoneOfTheProgramsSignals) {
  std::array<char, 16> name{};
  std::size_t stack_bytes = 0;
  {
    const Thread thread("a-name-that-is-too-long", [&] {
      pthread_getname_np(pthread_self(), name.data(), name.size());
      pthread_attr_t attributes;
      pthread_getattr_np(pthread_self(), &attributes);
      pthread_attr_getstacksize(&attributes, &stack_bytes);
      pthread_attr_destroy(&attributes);
      EXPECT_TRUE(is_blocked(SIGINT));
      EXPECT_FALSE(is_blocked(SIGSEGV));
    });
  }
  EXPECT_STREQ(name.data(), "a-name-that-is-");
  EXPECT_GE(stack_bytes, std::size_t{8} << 20);
  EXPECT_FALSE(is_blocked(SIGINT));
}

TEST(Thread, SleepEndsAtAWakeOrALimitOrAChangedWord) {
  std::atomic<std::uint32_t> word{0};
  sleep_on(word, 1);
  sleep_on(word, 0, std::chrono::milliseconds(1));
  bool woke = false;
  {
    const Thread sleeper("sleeper", [&] {
      while (word.load() == 0) sleep_on(word, 0);
      woke = true;
    });
    sleep_on(word, 0, std::chrono::milliseconds(5));
    word.store(1);
    wake_sleepers(word, 1);
  }
  EXPECT_TRUE(woke);
}

}  // namespace
}  // namespace kiln::platform
