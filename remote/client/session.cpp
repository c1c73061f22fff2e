#include <kiln/remote.hpp>

#include "core/executor/access.hpp"
#include "core/packed/module_state.hpp"
#include "core/tensor/type_codes.hpp"
#include "remote/client/session_memory.hpp"

namespace kiln {
namespace detail {

using namespace remote;

class SessionState : public std::enable_shared_from_this<SessionState> {
 public:
  explicit SessionState(const Url& url)
      : channel(std::make_shared<SharedChannel>(url)),
        memory(std::make_shared<SessionMemory>(channel)),
        executor(memory, {.print_buffer_bytes = 0}) {}

  Function function(std::string_view name);
  Value call(std::uint64_t function, Values arguments);

  /// For the server's own functions, whose handles it keeps.
  template <class... Args>
  Value call_service(const std::string& name, const Args&... args) {
    const std::array<Value, sizeof...(Args)> arguments{Value::borrow(args)...};
    return call(service(name), arguments);
  }

  const std::shared_ptr<SharedChannel> channel;
  const std::shared_ptr<SessionMemory> memory;
  const Executor executor;

 private:
  std::uint64_t look_up(std::string_view name) const;
  std::uint64_t service(const std::string& name);
  Item item_of(const Value& value) const;
  Value object_of(Tag kind, const std::vector<Item>& items);

  std::mutex mutex_;
  std::map<std::string, std::uint64_t> services_;
};

namespace {

Message freeing(std::uint64_t id) {
  return {.opcode = Opcode::free_handle, .items = {Pointer{id}}};
}

// Owns one of the server's handles.
struct Owner {
  Owner(std::shared_ptr<SessionState> state, Handle held)
      : session(std::move(state)), handle(held) {}
  Owner(const Owner&) = delete;
  Owner& operator=(const Owner&) = delete;
  ~Owner() { session->channel->free(freeing(handle.id)); }

  std::shared_ptr<SessionState> session;
  Handle handle;
};

class RemoteFunction final : public FunctionState {
 public:
  RemoteFunction(std::shared_ptr<SessionState> session, std::uint64_t id)
      : owner(std::move(session), {Tag::function, id}) {}

  Value call(Values arguments) override { return owner.session->call(owner.handle.id, arguments); }

  Owner owner;
};

class RemoteModule final : public ModuleState {
 public:
  RemoteModule(const std::shared_ptr<SessionState>& session, std::uint64_t id)
      : ModuleState("a module at " + session->channel->channel.name()),
        owner(session, {Tag::module, id}) {}

  Function own_function(std::string_view name) override {
    const Value found = owner.session->call_service(
        "tvm.rpc.server.ModuleGetFunction", Access::make<Module>(shared_from_this()), name, true);
    return found.is_none() ? Function() : found.as<Function>();
  }

  // The protocol has no list of them.
  std::vector<std::string> function_names() const override { return {}; }

  Owner owner;
};

template <class Remote, class Object>
const Owner* owner_of(const Object& object) {
  const auto* remote = dynamic_cast<const Remote*>(Access::state(object).get());
  return remote != nullptr ? &remote->owner : nullptr;
}

}  // namespace

std::uint64_t SessionState::look_up(std::string_view name) const {
  const std::uint64_t id =
      channel->ask({.opcode = Opcode::get_function, .items = {name}},
                   [](const Message& reply) { return pointer_at(reply.items, 0); });
  if (id == 0)
    fail(ErrorCode::not_found, "'{}' has no global function '{}'", channel->channel.name(), name);
  return id;
}

Function SessionState::function(std::string_view name) {
  return Access::make<Function>(
      std::make_shared<RemoteFunction>(shared_from_this(), look_up(name)));
}

std::uint64_t SessionState::service(const std::string& name) {
  const std::scoped_lock lock(mutex_);
  std::uint64_t& id = services_[name];
  if (id == 0) id = look_up(name);
  return id;
}

Item SessionState::item_of(const Value& value) const {
  if (value.kind() == ValueKind::tensor) return memory->describe(value.as<Tensor>());
  const Owner* owner = nullptr;
  if (value.kind() == ValueKind::function) owner = owner_of<RemoteFunction>(value.as<Function>());
  if (value.kind() == ValueKind::module) owner = owner_of<RemoteModule>(value.as<Module>());
  return owner != nullptr && owner->session.get() == this ? owner->handle : plain_item(value);
}

Value SessionState::call(std::uint64_t function, Values arguments) {
  Message request{.opcode = Opcode::call, .function = function};
  for (const Value& argument : arguments) request.items.push_back(item_of(argument));
  // An object is made after the channel is free again, since a failure would free its handle.
  std::vector<Item> object;
  Value plain = channel->ask(request, [&](const Message& reply) {
    const auto kind = static_cast<Tag>(item_at<std::int64_t>(reply.items, 0));
    if (kind <= Tag::bytes_object && kind != Tag::tensor && reply.items.size() == 2) {
      const Value borrowed = plain_value(reply.items[1]);
      return Value(borrowed);
    }
    object = reply.items;
    return Value();
  });
  return object.empty() ? std::move(plain)
                        : object_of(static_cast<Tag>(item_at<std::int64_t>(object, 0)), object);
}

Value SessionState::object_of(Tag kind, const std::vector<Item>& items) {
  if (kind == Tag::owned_tensor)
    return memory->adopt(executor, item_at<WireTensor>(items, 1), freeing(pointer_at(items, 2)));
  if (kind == Tag::function)
    return Access::make<Function>(
        std::make_shared<RemoteFunction>(shared_from_this(), pointer_at(items, 1)));
  if (kind == Tag::module)
    return Access::make<Module>(
        std::make_shared<RemoteModule>(shared_from_this(), pointer_at(items, 1)));
  if (kind != Tag::tensor) channel->free(freeing(pointer_at(items, 1)));
  fail(ErrorCode::unsupported,
       "the function returned an object of TVM's type {}, which Kiln cannot hold",
       static_cast<int>(kind));
}

}  // namespace detail

using namespace remote;

namespace {

detail::SessionState& state_of(const std::shared_ptr<detail::SessionState>& state) {
  return detail::required(state, "RemoteSession");
}

}  // namespace

RemoteSession::RemoteSession(std::string_view url)
    : state_(std::make_shared<detail::SessionState>(Url::parse(url))) {}

void RemoteSession::upload(std::string_view name, Bytes bytes) const {
  state_of(state_).call_service("tvm.rpc.server.upload", name, bytes);
}

std::vector<std::byte> RemoteSession::download(std::string_view name) const {
  return state_of(state_)
      .call_service("tvm.rpc.server.download", name)
      .as<std::vector<std::byte>>();
}

void RemoteSession::remove(std::string_view name) const {
  state_of(state_).call_service("tvm.rpc.server.remove", name);
}

Module RemoteSession::load_module(std::string_view name) const {
  return state_of(state_).call_service("tvm.rpc.server.load_module", name).as<Module>();
}

Function RemoteSession::function(std::string_view name) const {
  return state_of(state_).function(name);
}

Tensor RemoteSession::empty(const Shape& shape, const DataType& dtype, DeviceId device) const {
  const std::optional<DLDataType> type = detail::to_type_code({dtype});
  if (!type) fail(ErrorCode::unsupported, "a session's tensor cannot hold a {}", dtype.to_string());
  WireTensor tensor{0, device, *type, shape};
  tensor.data = state_of(state_).channel->ask(
      {.opcode = Opcode::allocate_tensor, .items = {tensor, Item{}}},
      [](const Message& reply) { return pointer_at(reply.items, 0); });
  return state_->memory->adopt(
      state_->executor, tensor,
      {.opcode = Opcode::free_data, .items = {device, Pointer{tensor.data}}});
}

void RemoteSession::wait(DeviceId device) const {
  state_of(state_).channel->ask({.opcode = Opcode::synchronize, .items = {device, Pointer{}}});
}

Value RemoteSession::attribute(DeviceAttribute attribute, DeviceId device) const {
  return state_of(state_).channel->ask(
      {.opcode = Opcode::get_attribute, .items = {device, static_cast<std::int64_t>(attribute)}},
      [](const Message& reply) {
        const Value borrowed = reply.items.empty() ? Value() : plain_value(reply.items[0]);
        return Value(borrowed);
      });
}

std::vector<double> RemoteSession::time(const Module& module, std::string_view name,
                                        Values arguments, const TimeEvaluatorOptions& options,
                                        DeviceId device) const {
  constexpr int kZeroTimeTries = 100;
  const auto milliseconds = std::chrono::ceil<std::chrono::milliseconds>(options.min_time).count();
  const Value timer = state_of(state_).call_service(
      "runtime.RPCTimeEvaluator", module, name, device.type, device.ordinal, options.number,
      options.repeat, milliseconds, kZeroTimeTries, /*cooldown_ms=*/0, /*repeats_to_cooldown=*/1,
      /*cache_flush_bytes=*/0, /*first=*/"");
  const Value result = timer.as<Function>().call(arguments);
  std::vector<double> seconds;
  for (platform::ByteReader reader(result.as<Bytes>()); !reader.rest().empty();)
    seconds.push_back(reader.take<double>());
  return seconds;
}

}  // namespace kiln
