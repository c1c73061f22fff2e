#pragma once

#include <cstdint>
#include <unordered_map>

#include "platform/fail.hpp"

namespace kiln::remote {

/// What a client names by number. A number that it was never given, or has freed, is an error.
template <class T, class Id = std::uint64_t>
class Table {
 public:
  /// `kind` is for messages, such as "handle".
  explicit Table(const char* kind) : kind_(kind) {}

  /// Throws if the number is taken.
  void check_vacant(Id id) const {
    if (items_.contains(id))
      fail(ErrorCode::invalid_argument, "{} {} already exists", kind_,
           static_cast<std::uint64_t>(id));
  }
  void add(Id id, T item) { items_.emplace(id, std::move(item)); }

  const T& at(Id id) const {
    const auto found = items_.find(id);
    if (found == items_.end())
      fail(ErrorCode::invalid_argument, "this session has no {} {}", kind_,
           static_cast<std::uint64_t>(id));
    return found->second;
  }

  T take(Id id) {
    at(id);
    return std::move(items_.extract(id).mapped());
  }

  const std::unordered_map<Id, T>& all() const { return items_; }

 private:
  const char* kind_;
  std::unordered_map<Id, T> items_;
};

/// Throws unless `bytes` at `offset` lie within an allocation of `size`.
inline void check_within(std::uint64_t offset, std::uint64_t bytes, std::uint64_t size) {
  if (offset > size || bytes > size - offset)
    fail(ErrorCode::invalid_argument, "{} bytes at offset {} lie outside an allocation of {}",
         bytes, offset, size);
}

}  // namespace kiln::remote
