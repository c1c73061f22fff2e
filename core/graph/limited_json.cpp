#include "core/graph/limited_json.hpp"

#include "core/graph/description.hpp"
#include "platform/fail.hpp"

namespace kiln::detail {
namespace {

using Json = nlohmann::json;

class LimitCheck final : public nlohmann::json_sax<Json> {
 public:
  bool null() override { return count(); }
  bool boolean(bool /*value*/) override { return count(); }
  bool number_integer(number_integer_t /*value*/) override { return count(); }
  bool number_unsigned(number_unsigned_t /*value*/) override { return count(); }
  bool number_float(number_float_t /*value*/, const string_t& /*text*/) override { return count(); }
  bool string(string_t& /*value*/) override { return count(); }
  bool binary(binary_t& /*value*/) override { return count(); }
  bool key(string_t& /*key*/) override { return true; }
  bool start_object(std::size_t /*size*/) override { return enter(); }
  bool start_array(std::size_t /*size*/) override { return enter(); }
  bool end_object() override { return --depth_ >= 0; }
  bool end_array() override { return --depth_ >= 0; }

  bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                   const Json::exception& error) override {
    constexpr std::size_t kShown = 200;
    const std::string_view reason = error.what();
    fail(ErrorCode::invalid_file, "it is not JSON: {}",
         reason.substr(reason.find(' ') + 1, kShown));
  }

 private:
  bool count() {
    if (++values_ > kMostGraphValues)
      fail(ErrorCode::invalid_file, "it has more than {} values, which is the limit",
           kMostGraphValues);
    return true;
  }
  bool enter() {
    if (++depth_ > kMostGraphDepth)
      fail(ErrorCode::invalid_file, "it nests more than {} deep, which is the limit",
           kMostGraphDepth);
    return count();
  }

  std::uint64_t values_ = 0;
  int depth_ = 0;
};

}  // namespace

Json parse_limited_json(std::string_view text) {
  if (text.size() > kMostGraphBytes) {
    fail(ErrorCode::invalid_file, "it has {} bytes, and the limit is {}", text.size(),
         kMostGraphBytes);
  }
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF"))
    fail(ErrorCode::invalid_file, "it is UTF-16; save it as UTF-8");
  LimitCheck check;
  Json::sax_parse(text, &check, Json::input_format_t::json, /*strict=*/true,
                  /*ignore_comments=*/true);
  return Json::parse(text, nullptr, /*allow_exceptions=*/true, /*ignore_comments=*/true);
}

}  // namespace kiln::detail
