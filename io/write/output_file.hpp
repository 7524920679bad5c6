// A file, a pipe or standard output. It has no buffer, and a write that fails is an error.
#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace millrace {

class OutputFile {
 public:
  // "-" is standard output. A name that ends in .gz or .zst is compressed.
  explicit OutputFile(const std::string& path);
  ~OutputFile();
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;

  void write(std::string_view text);

  // Some file systems report a full disk only now.
  void close();

 private:
  class Compressor;

  void write_bytes(std::string_view bytes);
  [[noreturn]] void fail() const;

  std::string name_;
  int descriptor_;
  std::unique_ptr<Compressor> compressor_;
};

}  // namespace millrace
