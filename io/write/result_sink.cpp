#include "io/write/result_sink.hpp"

#include "io/write/output_file.hpp"

namespace millrace {
namespace {

class FileSink final : public ResultSink {
 public:
  FileSink(const std::string& path, const std::string& header) : file_(path) { file_.write(header); }
  void write(const Output& output) override { file_.write(output.text); }
  void close(bool /*complete*/) override { file_.close(); }

 private:
  OutputFile file_;
};

class MessageSink final : public ResultSink {
 public:
  MessageSink(std::unique_ptr<Sender> sender, std::string header)
      : sender_(std::move(sender)), header_(std::move(header)) {}

  void write(const Output& output) override {
    std::size_t begin = 0;
    for (const std::size_t end : output.ends) {
      message_.assign(header_).append(output.text, begin, end - begin);
      if (!sender_->send(message_)) ++unheard_;
      begin = end;
    }
  }

  void close(bool complete) override {
    if (complete) sender_->send(end_message);
    sender_->close();
  }

  [[nodiscard]] std::uint64_t unheard() const override { return unheard_; }

 private:
  std::unique_ptr<Sender> sender_;
  std::string header_;
  std::string message_;
  std::uint64_t unheard_ = 0;
};

}  // namespace

std::unique_ptr<ResultSink> make_file_sink(const std::string& path, const std::string& header) {
  return std::make_unique<FileSink>(path, header);
}

std::unique_ptr<ResultSink> make_message_sink(std::unique_ptr<Sender> sender, std::string header) {
  return std::make_unique<MessageSink>(std::move(sender), std::move(header));
}

}  // namespace millrace
