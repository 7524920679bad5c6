// Writes a spelling of any length, or only measures it.
#pragma once

#include <cstring>

#include "kernels/values/bytes.hpp"

namespace millrace {

struct SpellingWriter {
  char* room = nullptr;  // Null to measure.
  std::uint64_t size = 0;

  HOST_DEVICE void put(char byte) {
    if (room != nullptr) room[size] = byte;
    ++size;
  }

  HOST_DEVICE void put_hex(unsigned digit, char ten) { put(static_cast<char>(digit + (digit < 10 ? '0' : ten - 10))); }

  HOST_DEVICE OUT_OF_LINE void put(ByteCursor bytes) {
    if (room != nullptr && !bytes.done()) memcpy(room + size, bytes.at, bytes.size());
    size += bytes.size();
  }

  // `text` is from a lexical form or an IRI. DEL is the one character that only the former escapes.
  HOST_DEVICE OUT_OF_LINE void put_lexical(ByteCursor text) {
    for (const char* at = text.at; at != text.end; ++at) {
      if (*at != 0x7F) continue;
      put({text.at, at});
      put(ByteCursor::of("\\u007F"));
      text.at = at + 1;
    }
    put(text);
  }
};

}  // namespace millrace
