#include "host/mapping/mapped_sources.hpp"

#include <algorithm>
#include <deque>
#include <mutex>

#include "host/mapping/record_mapper.hpp"
#include "io/records/record_cutter.hpp"
#include "io/text/byte_stage.hpp"
#include "io/transport/endpoint.hpp"

namespace millrace {
namespace {

using RecordOrigin = records::RecordCutter::Origin;

// What a thread keeps beside its workbench.
struct MappingDesk {
  struct Message {
    std::size_t records = 0;
    std::optional<Fault> fault;  // Of the whole.
  };

  MappingDesk(const Mapping& mapping, ChunkBuilder& builder, std::string_view scope)
      : mapper(mapping, builder, scope) {}

  RecordMapper mapper;
  std::vector<records::Record> records;
  std::vector<Message> messages;
  std::size_t next_message = 0;
  std::deque<records::RecordCutter> cutters;
  std::deque<std::string> transcoded;
};

class MappingDesks {
 public:
  MappingDesks(const MappingOptions& options, const Limits& limits, std::string scope)
      : limits_(limits), scope_(std::move(scope)), mapping_(std::make_unique<Mapping>(options, limits, true)) {}

  // Only a reader's options tell whether events need a time.
  MappingDesk& of(Workbench& bench) {
    if (!bench.desk) {
      const std::scoped_lock lock(mutex_);
      if (!std::exchange(is_settled_, true) && bench.builder.options().arrival_time)
        mapping_ = std::make_unique<Mapping>(mapping_->options(), limits_, false);
      bench.desk = std::make_shared<MappingDesk>(*mapping_, bench.builder, scope_);
    }
    return *static_cast<MappingDesk*>(bench.desk.get());
  }

  // Once there is a desk.
  [[nodiscard]] const Mapping& mapping() const { return *mapping_; }
  [[nodiscard]] const Limits& limits() const { return limits_; }

 private:
  Limits limits_;
  std::string scope_;
  std::unique_ptr<Mapping> mapping_;
  std::mutex mutex_;
  bool is_settled_ = false;
};

// A block is the whole records that have arrived, up to about the block size.
class MappedDocument final : public ChunkSource {
 public:
  MappedDocument(const Document& document, const MappingOptions& options, const Limits& limits, int stop_descriptor)
      : document_(document),
        desks_(options, limits, document.scope.name),
        bytes_(open_text(document.path, stop_descriptor)) {}

  Taken take(Workbench& bench, bool may_wait) override {
    std::vector<records::Record>& records = desks_.of(bench).records;
    records.clear();
    for (;;) {
      const std::size_t enough = size_ + std::max(block_bytes, size_);
      while (!has_ended_ && size_ < enough && bytes_->ready()) fill();
      if (std::exchange(has_news_, false)) cut(bench, records);
      if (!records.empty()) return Taken::block;
      if (has_ended_) return Taken::end;
      if (!may_wait && !bytes_->ready()) return Taken::nothing_yet;
      fill();
    }
  }

  // Each record is a message, which ends its event without a wait for the next one.
  std::shared_ptr<Chunk> parse(Workbench& bench) const override {
    MappingDesk& desk = desks_.of(bench);
    bench.builder.set_scope(document_.scope);
    desk.mapper.start(desk.records);
    for (std::size_t left = desk.records.size(); left > 0; --left) {
      desk.mapper.start_message();
      desk.mapper.add_next();
      bench.builder.end_message(0);
    }
    return bench.builder.finish(0);  // Records have their lines in the whole text.
  }

  [[nodiscard]] std::optional<double> progress() const override { return bytes_->progress(); }
  [[nodiscard]] int descriptor() const override { return bytes_->descriptor(); }

 private:
  void fill() {
    if (pending_.size() < size_ + block_bytes) pending_.resize(size_ + block_bytes);
    const std::size_t fresh = bytes_->read({&pending_[size_], block_bytes});
    size_ += fresh;
    has_ended_ = fresh == 0;
    has_news_ = true;
  }

  void cut(Workbench& bench, std::vector<records::Record>& records) {
    const Mapping& mapping = desks_.mapping();
    if (!cutter_)
      cutter_.emplace(mapping.mapped().fields, mapping.options().records, desks_.limits(),
                      progress() ? RecordOrigin::file : RecordOrigin::pipe);
    std::size_t used = 0;
    try {
      used = cutter_->cut({pending_.data(), size_}, has_ended_, records);
    } catch (const Error& error) {
      Fault fault = Fault::from(error);
      fault.place.source = document_.name();
      fault.raise();
    }
    if (used == 0 && records.empty()) return;
    std::swap(bench.text, pending_);
    size_ -= used;
    if (pending_.size() < size_) pending_.resize(size_);
    std::copy_n(bench.text.data() + used, size_, pending_.data());
  }

  Document document_;
  mutable MappingDesks desks_;
  std::unique_ptr<ByteSource> bytes_;
  std::optional<records::RecordCutter> cutter_;
  std::string pending_;
  std::size_t size_ = 0;
  bool has_news_ = false;
  bool has_ended_ = false;
};

class MessageStage final : public ByteStage {
 public:
  explicit MessageStage(std::string_view text) : bytes_(text_in_memory(text)) {}
  std::optional<std::size_t> pull(std::span<char> into, bool /*may_wait*/) override { return bytes_->read(into); }

 private:
  std::unique_ptr<ByteSource> bytes_;
};

// A spreadsheet's "Unicode text". Its last byte may be the line feed that every message is given.
std::string_view from_wide_text(std::string_view text, std::deque<std::string>& room) {
  if (!text.starts_with("\xFF\xFE") && !text.starts_with("\xFE\xFF")) return text;
  Lookahead input(std::make_unique<MessageStage>(text.substr(0, text.size() - (text.size() % 2))));
  undo_wide_encoding(input, {});
  return room.emplace_back(input.wait_for(std::string_view::npos));
}

// The records of all the messages in a block go through the engine together.
class MappedMessages final : public ChunkSource {
 public:
  MappedMessages(std::shared_ptr<Receiver> receiver, MessageOptions messages, const MappingOptions& options,
                 const Limits& limits)
      : desks_(options, limits, messages.scope) {
    messages.shared_blank_nodes = false;  // Records are numbered from 1 in each message.
    messages.read = [this](std::string_view text, Workbench& bench) { add_message(text, bench); };
    messages_ = make_message_source(std::move(receiver), messages);
  }

  Taken take(Workbench& bench, bool may_wait) override { return messages_->take(bench, may_wait); }

  std::shared_ptr<Chunk> parse(Workbench& bench) const override {
    MappingDesk& desk = desks_.of(bench);
    desk.records.clear();
    desk.messages.clear();
    desk.next_message = 0;
    desk.cutters.clear();
    desk.transcoded.clear();
    bench.text.reserve(bench.text.size() + text_padding);  // So that padding it does not move the records.
    std::size_t begin = 0;
    for (const Workbench::Message& message : bench.messages) {
      const std::size_t first = desk.records.size();
      if (message.refused_bytes == 0) cut(std::string_view(bench.text).substr(begin, message.end - begin), desk);
      for (records::Record& record : std::span(desk.records).subspan(first)) {
        record.message = message.number;
        record.topic = message.topic;
      }
      begin = message.end;
    }
    desk.mapper.start(desk.records);
    return messages_->parse(bench);
  }

  [[nodiscard]] int descriptor() const override { return messages_->descriptor(); }
  void transfer(Archive& archive) override { messages_->transfer(archive); }

 private:
  void cut(std::string_view text, MappingDesk& desk) const {
    const Mapping& mapping = desks_.mapping();
    const std::size_t before = desk.records.size();
    MappingDesk::Message& message = desk.messages.emplace_back();
    try {
      desk.cutters
          .emplace_back(mapping.mapped().fields, mapping.options().records, desks_.limits(), RecordOrigin::message)
          .cut(from_wide_text(text, desk.transcoded), true, desk.records);
    } catch (const Error& error) {
      message.fault = Fault::from(error);
      desk.records.resize(before);
    }
    message.records = desk.records.size() - before;
  }

  void add_message(std::string_view text, Workbench& bench) const {
    MappingDesk& desk = desks_.of(bench);
    MappingDesk::Message& message = desk.messages.at(desk.next_message++);
    desk.mapper.start_message();
    for (std::size_t left = message.records; left > 0; --left) desk.mapper.add_next();
    if (message.fault) bench.builder.add_fault(std::move(*message.fault), text);
  }

  mutable MappingDesks desks_;
  std::unique_ptr<ChunkSource> messages_;
};

}  // namespace

bool may_be_records(const std::string& source) {
  return is_endpoint(source) || !syntax_for_extension(extension_of(source));
}

void check_mapping(const MappingOptions& options, const Limits& limits) {
  static_cast<void>(Mapping(options, limits, true));
}

std::unique_ptr<ChunkSource> open_mapped_document(const Document& document, const MappingOptions& options,
                                                  const Limits& limits, int stop_descriptor) {
  return std::make_unique<MappedDocument>(document, options, limits, stop_descriptor);
}

std::unique_ptr<ChunkSource> make_mapped_message_source(std::shared_ptr<Receiver> receiver, MessageOptions messages,
                                                        const MappingOptions& options, const Limits& limits) {
  return std::make_unique<MappedMessages>(std::move(receiver), std::move(messages), options, limits);
}

}  // namespace millrace
