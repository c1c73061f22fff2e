// Turns the numbers in a result buffer back into words.
#pragma once

#include <kiln/kernel/abi.hpp>
#include <kiln/kernel_error.hpp>
#include <kiln/log.hpp>
#include <map>
#include <span>

#include "core/results/work_log.hpp"
#include "image/module_contents.hpp"

namespace kiln::detail {

struct LogEntry {
  LogLevel level = LogLevel::print;
  std::string text;
};

/// The sites of all of an executor's kernels, under one numbering.
class SiteRegistry {
 public:
  /// Returns the kernel's LaunchHeader::site_base, which is never 0.
  std::uint64_t add(const KernelInfo& kernel, const std::vector<Slot>& slots);

  /// Says that the kernel is launched no more after `last`.
  void drop(std::uint64_t base, Ticket last);
  /// Says that all that was reported up to `ticket` has been read.
  void forget_through(Ticket ticket);

  KernelError describe_failure(const device_abi::ResultBuffer& result) const;

  /// The prints in `log`, then a warning if `asked_words` did not fit.
  std::vector<LogEntry> describe_prints(std::span<const std::uint64_t> log,
                                        std::uint64_t asked_words) const;

 private:
  struct Table {
    KernelInfo kernel;
    std::vector<Slot> slots;
  };
  struct Found {
    const Table* table = nullptr;
    const Site* site = nullptr;  ///< Also null for the one after a table's last.
  };
  struct Dropped {
    std::uint64_t base = 0;
    Ticket last = 0;
  };

  Found find(std::uint64_t site) const;

  std::map<std::uint64_t, Table> tables_;
  std::vector<Dropped> dropped_;
  std::uint64_t next_base_ = 1;
};

}  // namespace kiln::detail
