// For a back end whose ids are the addresses of its own records.
#pragma once

#include <cstdint>
#include <memory>
#include <unordered_map>

namespace kiln {

template <class Id>
Id id_of(const void* record) {
  return Id{reinterpret_cast<std::uintptr_t>(record)};
}

template <class Record, class Id>
Record* record_of(Id id) {
  return reinterpret_cast<Record*>(static_cast<std::uintptr_t>(id));
}

/// Gives a record to `records`, and returns its id.
template <class Id, class Record>
Id keep(std::unordered_map<Id, std::unique_ptr<Record>>& records, std::unique_ptr<Record> record) {
  const auto id = id_of<Id>(record.get());
  records.emplace(id, std::move(record));
  return id;
}

template <class Id, class Record>
Id keep(std::unordered_map<Id, std::unique_ptr<Record>>& records, Record record) {
  return keep(records, std::make_unique<Record>(std::move(record)));
}

}  // namespace kiln
