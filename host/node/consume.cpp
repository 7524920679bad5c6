#include <fmt/format.h>

#include "host/node/clients.hpp"
#include "host/node/connections.hpp"
#include "host/node/identity.hpp"
#include "host/node/steps.hpp"
#include "io/jelly/encoder.hpp"
#include "io/jelly/row_reader.hpp"
#include "io/write/kept_file.hpp"

namespace millrace {
namespace {

void warn_if_misnamed(const std::string& out, std::string_view message, Log& log) {
  const std::optional<ResultFormat> named = format_for_extension(extension_of(out));
  const bool is_jelly = jelly::starts_as_jelly(message);
  const bool is_json = !is_jelly && message.starts_with('{');
  if (!named || ((named == ResultFormat::jelly) == is_jelly && (named == ResultFormat::jsonl) == is_json)) return;
  log.warn(Error(fmt::format("the node sends {}, and {} gets that whatever its name",
                             is_jelly  ? "Jelly"
                             : is_json ? "JSON"
                                       : "text",
                             out),
                 "the node's --format chooses; `millrace convert --from` converts afterwards"));
}

// Every message of TSV or CSV starts with the header, which a file has once.
bool is_table_header(std::string_view line) {
  const std::string_view name = line.substr(std::min(line.size(), line.find_first_not_of("?_")));
  return name.starts_with("time");
}

class Consumer {
 public:
  Consumer(const ConsumeOptions& options, Log& log, Stop& stop)
      : options_(options), log_(log), stop_(stop), connections_(options.transport, options.state, nullptr, log, stop) {}

  void run() {
    using Outcome = Connections::Outcome;
    State* const state = connections_.state();
    if (state != nullptr)
      keep_facts(*state, {{"the command", "consume"}, {"the source", kind_of_place(options_.endpoint)}});
    if (connections_.is_finished()) {
      connections_.warn_if_missing(options_.out);
      return;
    }
    file_.emplace(options_.out, "", state, "file");
    if (state != nullptr) state->keep("consumer", [this](Archive& archive) { archive(header_, has_ended_); });
    if (!file_->is_continued()) header_.clear();
    receiver_ = connections_.open_receiver(connections_.endpoint(options_.endpoint, true, "peers"), {});
    file_->open();
    connections_.begin();
    Steps steps;
    steps.attempt([&] {
      copy_messages(state);
      file_->close();
    });
    log_.end_progress();
    steps.attempt([&] {
      connections_.finish(steps.have_failed() ? Outcome::failed : has_ended_ ? Outcome::complete : Outcome::stopped);
    });
    steps.rethrow();
  }

 private:
  void copy_messages(State* state) {
    for (std::uint64_t received = 0; !has_ended_ && !stop_.requested();) {
      if (state != nullptr && state->is_due()) state->take();
      log_.progress({options_.endpoint, {}, received, "messages"});
      const std::optional<Message> message = receiver_->receive(state == nullptr);
      if (!message) wait();
      if (!message || message->is_notice) continue;
      log_.end_progress();
      has_ended_ = is_end_message(message->text);
      if (has_ended_) return;
      if (received++ == 0) warn_if_misnamed(options_.out, message->text, log_);
      write(message->text);
      if (state != nullptr) state->note_change();
    }
  }

  void wait() {
    Bell& bell = *connections_.bell_in_use();
    std::array<pollfd, 3> watched{
        {{receiver_->descriptor(), POLLIN, 0}, {bell.descriptor(), POLLIN, 0}, {stop_.descriptor(), POLLIN, 0}}};
    poll(watched.data(), watched.size(), -1);
    if (watched[1].revents != 0) bell.hush();
  }

  void write(std::string_view text) {
    if (jelly::starts_as_jelly(text)) {
      // A file has the options once, and without the scope, which is new if the node starts again.
      const bool is_scoped = !scope_of_message(text).empty();
      if (is_scoped && header_.empty()) file_->write(header_ = jelly::options_frame({}));
      file_->write(is_scoped ? jelly::after_first_frame(text) : text);
      return;
    }
    const std::string_view first_line = text.substr(0, text.find('\n') + 1);
    if (!scope_of_message(text).empty() || first_line == header_) {
      text.remove_prefix(first_line.size());
    } else if (is_table_header(first_line)) {
      header_ = first_line;
    }
    file_->write(text);
    if (!text.empty() && !text.ends_with('\n')) file_->write("\n");
  }

  const ConsumeOptions& options_;
  Log& log_;
  Stop& stop_;
  Connections connections_;
  std::optional<KeptFile> file_;
  std::shared_ptr<Receiver> receiver_;
  std::string header_;
  bool has_ended_ = false;
};

}  // namespace

void consume(const ConsumeOptions& options, Log& log, Stop& stop) { Consumer(options, log, stop).run(); }

}  // namespace millrace
