#include "host/functions/text.hpp"

#include <md5.h>
#include <sha1.h>
#include <sha2.h>
#include <unicode/bytestream.h>
#include <unicode/casemap.h>

#include <algorithm>
#include <array>

#include "io/text/iri.hpp"
#include "io/text/unicode.hpp"
#include "kernels/memory.hpp"

namespace millrace::functions {
namespace {

constexpr std::array<bool, 256> iri_bytes = [] {
  std::array<bool, 256> allowed{};
  for (char32_t byte = 0; byte < allowed.size(); ++byte) allowed.at(byte) = is_iri_character(byte);
  return allowed;
}();

// Unicode's full mappings, for no language in particular.
template <class Map>
HostResult map_case(const Call& call, const Map& map) {
  if (!call.arguments[0].is_string()) return Value{};
  const std::string text = call.text(0);
  std::string mapped;
  icu::StringByteSink sink(&mapped);
  UErrorCode status = U_ZERO_ERROR;
  map("", 0, text, sink, nullptr, status);
  if (U_FAILURE(status)) throw OutOfMemory(text.size());
  return call.like_first(mapped);
}

HostResult digest(const Call& call, char* (*in_hexadecimal)(const std::uint8_t*, std::size_t, char*)) {
  if (call.arguments[0].kind != ValueKind::string) return Value{};
  const std::string text = call.text(0);
  std::array<char, SHA512_DIGEST_STRING_LENGTH> room{};
  return call.like_first(in_hexadecimal(reinterpret_cast<const std::uint8_t*>(text.data()), text.size(), room.data()));
}

}  // namespace

HostResult upper_case(const Call& call) {
  return map_case(call, [](auto&&... arguments) { icu::CaseMap::utf8ToUpper(arguments...); });
}

HostResult lower_case(const Call& call) {
  return map_case(call, [](auto&&... arguments) { icu::CaseMap::utf8ToLower(arguments...); });
}

HostResult md5(const Call& call) { return digest(call, MD5Data); }
HostResult sha1(const Call& call) { return digest(call, SHA1Data); }
HostResult sha256(const Call& call) { return digest(call, SHA256Data); }
HostResult sha384(const Call& call) { return digest(call, SHA384Data); }
HostResult sha512(const Call& call) { return digest(call, SHA512Data); }

// It accepts what the readers do, so that every result can be written and read again.
HostResult make_iri(const Call& call) {
  const ValueKind kind = call.arguments[0].kind;
  if (kind != ValueKind::iri && kind != ValueKind::string) return Value{};
  const auto is_whole = [](std::string_view text) {
    return is_absolute_iri(text) && std::ranges::all_of(text, [](unsigned char byte) { return iri_bytes[byte]; });
  };
  std::string resolved;
  std::string_view iri = call.escaped(0);  // One that is whole has no backslash, and so no escape.
  if (!is_whole(iri)) {
    iri = resolved = kind == ValueKind::iri ? call.text(0) : resolve_iri(call.site.base, call.text(0));
    if (!is_whole(iri)) return Value{};
  }
  std::string spelling;
  spelling.reserve(iri.size() + 2);
  append_iri(spelling, iri);
  return spelling;
}

}  // namespace millrace::functions
