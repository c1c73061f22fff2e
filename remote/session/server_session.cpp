#include "remote/session/server_session.hpp"

#include <new>

#include "core/tensor/storage.hpp"

namespace kiln::remote {
namespace {

using detail::Access;

constexpr DataType kByte = DataType::scalar(TypeKind::unsigned_int, 1);
// Until the client has said which protocol it speaks.
constexpr std::uint64_t kMostFirstFrameBytes = 4096;
// A client may take a number for an address, and check its alignment.
constexpr std::uint64_t kIdStep = 256;

constexpr std::string_view kNeeds = "Kiln speaks the protocol of TVM 0.21 and later";

Tag kind_of(const Value& value) {
  constexpr std::array kTags{Tag::none,      Tag::boolean,      Tag::integer,     Tag::floating,
                             Tag::device,    Tag::pointer,      Tag::text_object, Tag::bytes_object,
                             Tag::data_type, Tag::owned_tensor, Tag::object,      Tag::function,
                             Tag::module};
  return kTags[static_cast<std::size_t>(value.kind())];
}

}  // namespace

ServerSession::ServerSession(std::string scratch_folder)
    : scratch_(std::move(scratch_folder)), services_(make_services(devices_, scratch_)) {}

const Frame* ServerSession::refuse(std::string reason, bool is_older) {
  has_ended_ = true;
  refusal_ = std::move(reason);
  encode_exception(refusal_, frame_, is_older);
  return &frame_;
}

const Frame* ServerSession::next_reply() {
  result_ = {};
  std::optional<Bytes> frame;
  try {
    if (!has_ended_) frame = input_.next(has_begun_ ? kMostFrameBytes : kMostFirstFrameBytes);
    if (!frame) return nullptr;
    decode(*frame, request_);
  } catch (const Error& error) {
    if (frame && is_of_older_dialect(*frame))
      return refuse(
          fmt::format("the client speaks the protocol of TVM 0.7 to 0.20, and {}", kNeeds), true);
    if (!has_begun_)
      return refuse(fmt::format("the client does not begin with a version, as that of TVM 0.6 or "
                                "earlier would not; {}",
                                kNeeds),
                    false);
    return refuse(fmt::format("a frame is malformed: {}", error.what()), false);
  }
  ++requests_;
  has_ended_ = request_.opcode == Opcode::shutdown;
  if (has_ended_) return nullptr;
  if (!has_begun_) return begin();
  try {
    answer();
    encode(reply_, frame_);
  } catch (const Error& error) {
    encode_exception(exception_text(error), frame_);
  } catch (const std::bad_alloc&) {
    encode_exception(exception_text({ErrorCode::out_of_memory, "the server is out of memory"}),
                     frame_);
  } catch (const std::exception& error) {
    encode_exception(error.what(), frame_);
  }
  arguments_.clear();
  return &frame_;
}

const Frame* ServerSession::begin() {
  constexpr std::size_t kShown = 20;
  if (request_.opcode != Opcode::init)
    return refuse(fmt::format("the client does not begin with a version; {}", kNeeds), false);
  if (request_.version != kProtocolVersion) {
    return refuse(fmt::format("the client's protocol has version {}, and the server's {}; {}",
                              request_.version.substr(0, kShown), kProtocolVersion, kNeeds),
                  request_.version == "0.7.0");
  }
  if (!request_.items.empty())
    return refuse("the client asks for a session constructor, and Kiln has none", false);
  has_begun_ = true;
  encode({.opcode = Opcode::result, .items = {Item{}}}, frame_);
  return &frame_;
}

void ServerSession::answer() {
  reply_.opcode = Opcode::result;
  reply_.items.clear();
  if (request_.opcode == Opcode::call) return call();
  if (request_.opcode == Opcode::copy_from) {
    const Tensor from = bytes_at(request_.tensor, request_.size);
    if (request_.size >= kMostFrameBytes)
      fail(ErrorCode::invalid_argument, "a copy of {} bytes does not fit a frame of {}",
           request_.size, kMostFrameBytes);
    copied_.resize(request_.size);
    from.copy_to_bytes(copied_);
    reply_.opcode = Opcode::copied;
    reply_.data = copied_;
  } else if (request_.opcode == Opcode::copy_to) {
    bytes_at(request_.tensor, request_.size).copy_from_bytes(request_.data);
    reply_.items.emplace_back();
  } else {
    reply_.items.push_back(system_call());
  }
}

void ServerSession::call() {
  const auto& function = handles_.at(request_.function).as<Function>();
  for (const Item& item : request_.items) arguments_.push_back(value_of(item));
  result_ = function.call(arguments_);
  give_result(result_);
}

void ServerSession::give_result(const Value& result) {
  std::vector<Item>& items = reply_.items;
  items.emplace_back(std::int64_t{static_cast<std::int32_t>(kind_of(result))});
  if (result.kind() == ValueKind::tensor) {
    // One number names both its memory and its owner, and the client frees only the owner.
    const auto& tensor = result.as<Tensor>();
    const DeviceId device = devices_.device_of(tensor);
    items.emplace_back(wire_tensor(tensor, last_id_ + kIdStep, device, 0));
    allocations_.add(last_id_ + kIdStep, {tensor, device});
  }
  const bool is_kept = result.kind() >= ValueKind::tensor && result.kind() != ValueKind::field;
  items.push_back(is_kept ? Pointer{keep(result)} : plain_item(result));
}

Item ServerSession::system_call() {
  const std::vector<Item>& items = request_.items;
  switch (request_.opcode) {
    case Opcode::get_function: {
      const std::string_view name = item_at<std::string_view>(items, 0);
      const auto service = services_.find(name);
      const Function function = service != services_.end() ? service->second : find_function(name);
      return Pointer{function ? keep(function) : 0};
    }
    case Opcode::free_handle:
      if (handles_.take(pointer_at(items, 0)).kind() == ValueKind::tensor)
        allocations_.take(pointer_at(items, 0));
      return {};
    case Opcode::get_attribute:
      result_ = devices_.attribute(item_at<DeviceId>(items, 0), item_at<std::int64_t>(items, 1));
      return plain_item(result_);
    case Opcode::allocate:
      return Pointer{allocate(item_at<DeviceId>(items, 0),
                              static_cast<std::uint64_t>(item_at<std::int64_t>(items, 1)))};
    case Opcode::allocate_tensor:
      return Pointer{allocate(item_at<WireTensor>(items, 0).device,
                              Elements(item_at<WireTensor>(items, 0)).bytes)};
    case Opcode::free_data:
      allocations_.take(pointer_at(items, 1));
      return {};
    case Opcode::synchronize:
      devices_.executor(item_at<DeviceId>(items, 0)).wait();
      return {};
    case Opcode::copy_among: {
      const auto& from = item_at<WireTensor>(items, 0);
      const auto& to = item_at<WireTensor>(items, 1);
      bytes_at(to, Elements(to).bytes).copy_from(bytes_at(from, Elements(from).bytes));
      return {};
    }
    // Each device has one queue, which stands for every stream.
    case Opcode::create_stream:
    case Opcode::current_stream:
      return Pointer{};
    case Opcode::set_device:
    case Opcode::free_stream:
    case Opcode::set_stream:
      return {};
    default:
      fail(ErrorCode::invalid_argument, "a client cannot send opcode {} here",
           static_cast<int>(request_.opcode));
  }
}

std::uint64_t ServerSession::keep(Value value) {
  handles_.add(last_id_ += kIdStep, std::move(value));
  return last_id_;
}

std::uint64_t ServerSession::allocate(DeviceId device, std::uint64_t bytes) {
  const Tensor tensor = devices_.executor(device).empty({bytes}, kByte);
  allocations_.add(last_id_ += kIdStep, {tensor, device});
  return last_id_;
}

Tensor ServerSession::view(const WireTensor& tensor, const DataType& dtype, const Shape& shape,
                           std::uint64_t bytes) const {
  const auto& [memory, device] = allocations_.at(tensor.data);
  check_within(tensor.offset, bytes, memory.size_bytes());
  if (tensor.device != device)
    fail(ErrorCode::invalid_argument, "allocation {} lies on another device than its tensor names",
         tensor.data);
  if ((detail::address_of(memory) + tensor.offset) % dtype.alignment != 0)
    fail(ErrorCode::invalid_argument, "offset {} is not aligned for {}", tensor.offset,
         dtype.to_string());
  return Access::view(Access::storage(memory),
                      Access::offset(memory) + static_cast<std::int64_t>(tensor.offset), dtype,
                      shape, detail::row_major_strides(shape), memory.is_read_only());
}

Tensor ServerSession::bytes_at(const WireTensor& tensor, std::uint64_t bytes) const {
  return view(tensor, kByte, {bytes}, bytes);
}

Value ServerSession::value_of(const Item& item) const {
  if (const auto* handle = std::get_if<Handle>(&item))
    return Value::borrow(handles_.at(handle->id));
  const auto* tensor = std::get_if<WireTensor>(&item);
  if (tensor == nullptr) return plain_value(item);
  const Elements elements(*tensor);
  return view(*tensor, elements.dtype, elements.shape, elements.bytes);
}

}  // namespace kiln::remote
