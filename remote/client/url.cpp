#include "remote/client/url.hpp"

#include "image/value_text.hpp"
#include "platform/fail.hpp"

namespace kiln::remote {
namespace {

Seconds seconds_of(std::string_view name, std::string_view value) {
  const auto seconds = value_text::parse_scalar<double>(value, name);
  if (!(seconds > 0 && seconds < kLongestTime.count()))
    fail(ErrorCode::invalid_argument, "{} takes seconds above 0, but is {}", name, value);
  return Seconds(seconds);
}

void set_option(Url& url, std::string_view name, std::string_view value) {
  if (name == "proxy" || name == "tracker") {
    if (!url.key.empty() || value.empty())
      fail(ErrorCode::invalid_argument, "a URL takes one of proxy= and tracker=, with a name");
    check_key(value);
    url.key = value;
    url.route = name == "proxy" ? Url::Route::proxy : Url::Route::tracker;
  } else if (name == "key-file") {
    url.key_file = value;
  } else if (name == "trusted-network") {
    url.trusted_network = value.empty() || value_text::parse_scalar<bool>(value, name);
  } else if (name == "priority") {
    url.priority = value_text::parse_scalar<int>(value, name);
  } else if (name == "connect-timeout") {
    url.connect_timeout = seconds_of(name, value);
  } else if (name == "timeout") {
    url.timeout = seconds_of(name, value);
  } else {
    fail(ErrorCode::invalid_argument,
         "a URL has no option '{}'; it has key-file, proxy, tracker, trusted-network, "
         "priority, connect-timeout and timeout",
         name);
  }
}

// Takes the text up to `separator`, and the separator, from the front of `rest`.
std::string_view take_until(std::string_view& rest, char separator) {
  const std::string_view taken = rest.substr(0, rest.find(separator));
  rest.remove_prefix(std::min(taken.size() + 1, rest.size()));
  return taken;
}

}  // namespace

Url Url::parse(std::string_view text) {
  constexpr std::string_view kScheme = "rpc://";
  for (const std::string_view secret : {"?key=", "&key="}) {
    if (text.find(secret) != std::string_view::npos)
      fail(ErrorCode::invalid_argument,
           "a URL is shown in messages, so it takes no secret key: give key-file=, or set "
           "KILN_RPC_KEY");
  }
  Url url{std::string(text)};
  std::string_view place = take_until(text, '?');
  if (!place.starts_with(kScheme))
    fail(ErrorCode::invalid_argument, "'{}' is not of the form rpc://HOST:PORT/DEVICE", place);
  place.remove_prefix(kScheme.size());
  url.address = Address::parse(take_until(place, '/'));
  if (!place.empty()) url.device = place;
  while (!text.empty()) {
    std::string_view value = take_until(text, '&');
    const std::string_view name = take_until(value, '=');
    set_option(url, name, value);
  }
  if (url.priority && url.route != Route::tracker)
    fail(ErrorCode::invalid_argument, "a URL takes priority= only with tracker=");
  if (!url.key_file.empty() && url.route != Route::direct)
    fail(ErrorCode::invalid_argument,
         "a proxy or tracker takes no secret key, and so no key-file=");
  return url;
}

}  // namespace kiln::remote
