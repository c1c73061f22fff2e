#include "core/results/site_registry.hpp"

#include "platform/fail.hpp"

namespace kiln::detail {
namespace {

// What the site after a kernel's last means. No item is to blame, since several share the limit.
constexpr const char* kLoopsWereCut =
    "its driver ended the kernel's loops early, so the results are wrong. It allows a group of "
    "neighbouring work items 65,535 iterations in all. Use a newer driver, or shorter loops";

// A site that cannot be formatted must not hide that it was reached.
std::string text_of(const Site& site, std::span<const std::uint64_t> words,
                    std::span<const Slot> slots) {
  try {
    return format_site(site, words, slots);
  } catch (const Error& error) {
    return fmt::format("{} ({})", site.format, error.what());
  }
}

}  // namespace

std::uint64_t SiteRegistry::add(const KernelInfo& kernel, const std::vector<Slot>& slots) {
  const std::uint64_t base = next_base_;
  tables_.emplace(base, Table{kernel, slots});
  next_base_ += kernel.sites.size() + 1;
  return base;
}

void SiteRegistry::drop(std::uint64_t base, Ticket last) { dropped_.push_back({base, last}); }

void SiteRegistry::forget_through(Ticket ticket) {
  std::erase_if(dropped_, [&](const Dropped& dropped) {
    return dropped.last <= ticket && tables_.erase(dropped.base) != 0;
  });
}

SiteRegistry::Found SiteRegistry::find(std::uint64_t site) const {
  const auto next = tables_.upper_bound(site);
  if (next == tables_.begin()) return {};
  const auto& [base, table] = *std::prev(next);
  const std::vector<Site>& sites = table.kernel.sites;
  if (site - base > sites.size()) return {};
  return {&table, site - base == sites.size() ? nullptr : &sites[site - base]};
}

KernelError SiteRegistry::describe_failure(const device_abi::ResultBuffer& result) const {
  const auto [table, site] = find(result.site);
  if (table == nullptr) {
    return {"an unknown kernel", "unknown", 0, {}, "the result buffer was overwritten"};
  }
  const Signature& signature = table->kernel.signature;
  if (site == nullptr) return {signature.name, "the device", 0, {}, kLoopsWereCut};
  const Shape item(std::span(result.item).first(static_cast<std::size_t>(signature.index_rank)));
  const auto words =
      std::span(result.words).first(std::min(site->word_count(), std::size(result.words)));
  return {signature.name, site->file, static_cast<int>(site->line), item,
          text_of(*site, words, table->slots)};
}

std::vector<LogEntry> SiteRegistry::describe_prints(std::span<const std::uint64_t> log,
                                                    std::uint64_t asked_words) const {
  std::vector<LogEntry> entries;
  const std::size_t end = std::min<std::uint64_t>(asked_words, log.size());
  std::size_t read = 0;
  while (read < end && log[read] != device_abi::kEndOfPrints) {
    const auto [table, site] = find(log[read]);
    if (site == nullptr || site->word_count() >= end - read) break;
    const auto words = log.subspan(read + 1, site->word_count());
    entries.push_back({LogLevel::print, text_of(*site, words, table->slots)});
    read += 1 + words.size();
  }
  if (read < asked_words) {
    entries.push_back(
        {LogLevel::warning,
         fmt::format("KILN_PRINT overflowed: {} of {} bytes were dropped; wait more often or raise "
                     "ExecutorOptions::print_buffer_bytes ({})",
                     (asked_words - read) * 8, asked_words * 8, log.size_bytes())});
  }
  return entries;
}

}  // namespace kiln::detail
