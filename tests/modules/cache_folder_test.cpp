// The cache's folder under trouble. None of it needs a compiler.
#include "image/cache_folder.hpp"

#include <sys/resource.h>

#include <csignal>

#include "platform/hash.hpp"
#include "tests/modules/processes.hpp"
#include "tests/modules/support.hpp"

namespace kiln::test {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kEntryBytes = 10'000;

std::string key(int number) { return platform::digest(std::to_string(number)); }

ModuleContents entry(int number) {
  return {.portable = std::vector<std::byte>(kEntryBytes, static_cast<std::byte>(number))};
}

void limit_file_size(rlim_t bytes) {
  const rlimit size{bytes, bytes};
  const rlimit no_core{0, 0};
  ASSERT_EQ(::setrlimit(RLIMIT_FSIZE, &size), 0);
  ASSERT_EQ(::setrlimit(RLIMIT_CORE, &no_core), 0);
}

class CacheFolderTest : public testing::Test {
 protected:
  CacheFolder cache(std::uint64_t max_bytes = 0) const {
    return CacheFolder({.directory = folder_.path(), .max_bytes = max_bytes});
  }
  void age(const std::string& name, std::chrono::minutes by) const {
    fs::last_write_time(folder_ / name, fs::file_time_type::clock::now() - by);
  }

  TemporaryFolder folder_;
  Warnings warnings_;
};

TEST_F(CacheFolderTest, TheEntryUsedLongestAgoGoesFirst) {
  const CacheFolder small = cache(4 * kEntryBytes);
  for (int number = 0; number < 3; ++number) {
    small.store(key(number), entry(number));
    age(key(number) + ".cached.kiln", 60min - number * 1min);
  }
  EXPECT_EQ(small.find(key(0)), entry(0));
  small.store(key(3), entry(3));
  EXPECT_EQ(small.find(key(1)), std::nullopt);
  for (const int kept : {0, 2, 3}) EXPECT_EQ(small.find(key(kept)), entry(kept));
}

TEST_F(CacheFolderTest, ItStaysWithinItsLimitAndDeletesOnlyItsOwnFiles) {
  const std::vector<std::string> others{"notes.txt", "sim.kiln", key(0) + ".kiln", "a.tmp-1",
                                        key(0) + ".cached.kiln.bak"};
  for (const std::string& name : others) {
    folder_.write(name, "");
    age(name, 1000min);
  }
  const CacheFolder small = cache(40 * kEntryBytes);
  for (int number = 0; number < 150; ++number) {
    small.store(key(number), entry(number));
    std::uint64_t total = 0;
    for (const std::string& name : folder_.names()) total += fs::file_size(folder_ / name);
    ASSERT_LE(total, 40 * kEntryBytes);
  }
  EXPECT_THAT(folder_.names(), testing::IsSupersetOf(others));
  EXPECT_GE(folder_.names().size(), 30U);
}

TEST_F(CacheFolderTest, AnEntryLargerThanTheLimitEvictsNothing) {
  const CacheFolder small = cache(kEntryBytes / 2);
  small.store(key(0), {});
  small.store(key(1), entry(1));
  EXPECT_THAT(folder_.names(), ElementsAre(key(0) + ".cached.kiln"));
}

TEST_F(CacheFolderTest, AKilledWriterLeavesOnlyATemporaryWhichGoesOnceItIsStale) {
  const int status = status_of(start_child([&] {
    limit_file_size(kEntryBytes / 2);
    std::signal(SIGXFSZ, [](int) { std::raise(SIGKILL); });
    cache().store(key(0), entry(0));
  }));
  ASSERT_EQ(WTERMSIG(status), SIGKILL);
  ASSERT_THAT(folder_.names(), ElementsAre(HasSubstr(".tmp-")));
  const std::string temporary = *folder_.names().begin();

  EXPECT_EQ(cache().find(key(0)), std::nullopt);
  cache().store(key(0), entry(0));
  EXPECT_EQ(cache().find(key(0)), entry(0));
  EXPECT_TRUE(fs::exists(folder_ / temporary)) << "its writer might still be at work";
  age(temporary, 60min);
  cache(100 * kEntryBytes).store(key(1), entry(1));
  EXPECT_FALSE(fs::exists(folder_ / temporary));
  EXPECT_THAT(warnings_.messages(), IsEmpty());
}

TEST_F(CacheFolderTest, AFullDiskCostsOneWarningAndLeavesNothing) {
  EXPECT_EQ(0, status_of(start_child([&] {
              limit_file_size(kEntryBytes / 2);
              std::signal(SIGXFSZ, SIG_IGN);
              for (int number = 0; number < 3; ++number) cache().store(key(number), entry(number));
              EXPECT_THAT(warnings_.messages(), ElementsAre(HasSubstr("File too large")));
            })));
  EXPECT_THAT(folder_.names(), IsEmpty());
}

TEST_F(CacheFolderTest, AReadOnlyFolderStillServesHits) {
  cache().store(key(0), entry(0));
  fs::permissions(folder_ / *folder_.names().begin(), fs::perms{0444});
  fs::permissions(folder_.path(), fs::perms{0555});
  EXPECT_EQ(0, status_of(start_child([&] {
              constexpr uid_t kNobody = 65534;  // Permissions do not bind root.
              ASSERT_TRUE(::geteuid() != 0 || ::seteuid(kNobody) == 0);
              EXPECT_EQ(cache().find(key(0)), entry(0));
              for (int number = 1; number < 3; ++number) cache().store(key(number), entry(number));
              EXPECT_THAT(warnings_.messages(), ElementsAre(HasSubstr("Permission denied")));
            })));
  fs::permissions(folder_.path(), fs::perms::owner_all);
}

TEST_F(CacheFolderTest, AFileInPlaceOfTheFolderCostsOneWarning) {
  const CacheFolder blocked({.directory = folder_.write("file", "mine")});
  for (int number = 0; number < 2; ++number) blocked.store(key(number), entry(number));
  EXPECT_EQ(blocked.find(key(0)), std::nullopt);
  EXPECT_THAT(warnings_.messages(), ElementsAre(HasSubstr(folder_ / "file")));
  EXPECT_EQ(read_text(folder_ / "file"), "mine");
}

TEST_F(CacheFolderTest, EvictionDuringAnotherProcessLoadIsAMissAtWorst) {
  std::vector<pid_t> children;
  children.reserve(4);
  for (int child = 0; child < 4; ++child) {
    children.push_back(start_child([&] {
      const CacheFolder small = cache(3 * kEntryBytes);
      for (int round = 0; round < 500; ++round) {
        const int number = (round / 3 + child) % 5;
        if (const auto found = small.find(key(number))) {
          ASSERT_EQ(found, entry(number));
        } else {
          small.store(key(number), entry(number));
        }
      }
      EXPECT_THAT(warnings_.messages(), IsEmpty());
    }));
  }
  for (const pid_t child : children) EXPECT_EQ(status_of(child), 0);
}

TEST_F(CacheFolderTest, TheEnvironmentFillsInTheOptions) {
  const auto in_child = [&] {
    ::clearenv();
    EXPECT_EQ(CacheFolder({}).directory(), "");
    ::setenv("HOME", "/h", 1);
    ::setenv("XDG_CACHE_HOME", "relative", 1);
    EXPECT_EQ(CacheFolder({}).directory(), "/h/.cache/kiln");
    ::setenv("XDG_CACHE_HOME", "/x", 1);
    EXPECT_EQ(CacheFolder({}).directory(), "/x/kiln");
    ::setenv("KILN_CACHE_DIR", "/k", 1);
    EXPECT_EQ(CacheFolder({}).directory(), "/k");
    EXPECT_EQ(CacheFolder({.directory = "/mine"}).directory(), "/mine");
    EXPECT_EQ(CacheFolder({.enabled = false}).directory(), "");

    ::setenv("KILN_CACHE_SIZE", "3M", 1);
    EXPECT_EQ(CacheFolder({}).max_bytes(), 3U << 20U);
    EXPECT_EQ(CacheFolder({.max_bytes = 7}).max_bytes(), 7U);
    ::setenv("KILN_CACHE_SIZE", "lots", 1);
    EXPECT_EQ(CacheFolder({}).max_bytes(), 1U << 30U);
    EXPECT_THAT(warnings_.messages(), ElementsAre(HasSubstr("KILN_CACHE_SIZE is 'lots'")));
    ::setenv("KILN_CACHE", "off", 1);
    EXPECT_EQ(CacheFolder({.directory = "/mine"}).directory(), "");
  };
  EXPECT_EQ(status_of(start_child(in_child)), 0);
}

}  // namespace
}  // namespace kiln::test
