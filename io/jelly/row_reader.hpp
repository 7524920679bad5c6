// Cuts a Jelly stream into its rows. Frames mean nothing to a reader of quads, so no frame is ever held whole.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "io/text/byte_source.hpp"

namespace millrace::jelly {

// Whether the bytes start with a stream's options, in a frame that may have its length before it.
bool starts_as_jelly(std::string_view bytes);

class RowReader {
 public:
  // Borrows `source`.
  RowReader(ByteSource& source, std::size_t most_row_bytes) : source_(source), most_row_bytes_(most_row_bytes) {}

  // It lasts until the next call. Nothing at the end, or if it would have to wait and may not. Its errors have no
  // place.
  std::optional<std::string_view> next(bool may_wait);

  [[nodiscard]] bool has_ended() const { return has_ended_; }

 private:
  std::optional<std::string_view> next_held();
  bool fill(bool may_wait);

  ByteSource& source_;
  std::size_t most_row_bytes_;
  std::string buffer_;
  std::string_view held_;
  std::optional<bool> is_delimited_;
  std::uint64_t left_in_frame_ = 0;
  bool has_ended_ = false;
};

}  // namespace millrace::jelly
