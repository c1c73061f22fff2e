#include "core/field/field_registry.hpp"

#include <deque>
#include <mutex>
#include <utility>

#include "core/field/field_state.hpp"

namespace kiln::detail {
namespace {

// The last handle of a field must not go under the lock, so only weak ones are taken there.
using Fields = std::vector<std::weak_ptr<FieldState>>;

std::deque<FieldReading> start_readings(const Fields& fields) {
  std::deque<FieldReading> readings;
  for (const std::weak_ptr<FieldState>& field : fields) {
    if (std::shared_ptr<FieldState> alive = field.lock()) readings.emplace_back(std::move(alive));
  }
  return readings;
}

}  // namespace

void FieldRegistry::add(const std::shared_ptr<FieldState>& field) {
  members_[field.get()] = {field, ++added_};
}

void FieldRegistry::remove(const FieldState& field) {
  members_.erase(&field);
  watched_.erase(&field);
}

void FieldRegistry::watch(FieldState& field, bool recorded) {
  Watch& watch = watched_[&field];
  watch.field = field.weak_from_this();
  (recorded ? watch.recorded : watch.launched) = true;
  has_news_ = true;
}

void FieldRegistry::grow_at(Queue& queue, const std::function<void()>& wait) {
  Fields fields;
  {
    const std::scoped_lock lock(queue.mutex());
    for (auto& [key, watch] : watched_) {
      if (std::exchange(watch.launched, false) || replayed_) fields.push_back(watch.field);
    }
    std::erase_if(watched_, [](const auto& entry) { return !entry.second.recorded; });
    has_news_ = replayed_ = false;
  }
  std::deque<FieldReading> readings = start_readings(fields);
  wait();
  for (FieldReading& reading : readings) {
    const Queue::Guard guard(queue);
    reading.field().memory().grow_to_fit(reading.states());
  }
}

std::vector<FieldReport> FieldRegistry::report(Queue& queue) const {
  std::map<std::uint64_t, std::weak_ptr<FieldState>> by_age;
  {
    const std::scoped_lock lock(queue.mutex());
    for (const auto& [key, member] : members_) by_age[member.age] = member.field;
  }
  Fields fields;
  for (const auto& [age, field] : by_age) fields.push_back(field);
  std::deque<FieldReading> readings = start_readings(fields);
  if (!readings.empty()) queue.finish();
  std::vector<FieldReport> reports;
  for (FieldReading& reading : readings) {
    const std::scoped_lock lock(queue.mutex());
    reports.push_back(reading.field().memory().report(reading.states()));
  }
  return reports;
}

}  // namespace kiln::detail
