#include "host/node/distributor.hpp"

#include <fmt/format.h>

namespace millrace {
namespace {

// In a pipe only the next event shows that one is whole, and a stamp of arrival cannot wait for that.
constexpr Duration pause_that_ends_an_event = std::chrono::milliseconds(100);

constexpr Duration silence_worth_a_word = std::chrono::seconds(2);

}  // namespace

void Link::add_to_backlog(Timestamp time, std::uint64_t bytes) {
  arrivals_.emplace_back(time, bytes);
  backlog_ += bytes;
}

void Link::clear_backlog_until(std::optional<Timestamp> time) {
  for (; !arrivals_.empty() && arrivals_.front().first <= time; arrivals_.pop_front())
    backlog_ -= arrivals_.front().second;
}

Distributor::Distributor(std::string source_name, const ReadOptions& read_options, const Options& options,
                         const ReaderContext& context)
    : EventReader(std::move(source_name), read_options, options.sort, context),
      options_(options),
      arrival_time_(read_options.arrival_time),
      partitions_(options.receiver != nullptr && !arrival_time_ ? options.receiver->partitions() : 1) {}

void Distributor::consume(std::shared_ptr<Chunk> chunk, std::optional<double> progress) {
  silence_.hear();
  for (Observations* observer : observers_) observer->see(*chunk);
  const std::uint64_t bytes = chunk->bytes();
  const std::optional<Chunk::Notice> notice = chunk->notice;
  hold_readers();
  if (options_.is_input) {
    EventReader::consume(std::move(chunk), progress);
  } else {
    assemble(std::move(chunk));
  }
  if (notice && !arrival_time_) take_notice(*notice);
  if (!reached_) return;
  for (Link& link : links_) link.add_to_backlog(*reached_, bytes);
}

void Distributor::take_notice(const Chunk::Notice& notice) {
  if (!notice.watermark) {
    partitions_.excuse(notice.partition);
    hold_readers();
    return;
  }
  see(notice.partition, *notice.watermark);
  const Timestamp time = has_partitions() ? partitions_.time() : *notice.watermark;
  if (time != Timestamp::min()) promise(time);
}

void Distributor::see(std::uint32_t partition, Timestamp time) {
  if (!has_partitions()) return;
  options_.receiver->note_time(partition, partitions_.see(partition, time));
  hold_readers();
}

void Distributor::hold_readers() {
  if (!has_partitions()) return;
  const Timestamp time = partitions_.time();
  for (const Link& link : links_) link.reader().hold_at(link.stream(), time);
}

// An event that one query finds late may be in time for another.
void Distributor::accept(Event event) {
  std::optional<Scheduler::Refusal> first_refusal;
  bool is_taken = false;
  for (const Link& link : links_) {
    std::optional<Scheduler::Refusal> refusal = link.reader().admit(link.stream(), event);
    is_taken = is_taken || !refusal;
    if (refusal && !first_refusal) first_refusal = std::move(refusal);
  }
  if (is_taken) reach(event.time);
  if (is_taken) see(event.partition, event.time);
  if (is_taken && options_.is_input) count(event);
  if (is_taken && event.size > 0) ++events_;
  if (!first_refusal) return;
  const Fault fault{options_.is_input ? event.place(source_name()) : Place{source_name()},
                    std::move(first_refusal->message), std::move(first_refusal->help)};
  if (first_refusal->late) {
    ++late_;
    context().rejects.add_late(fault, event);
  } else {
    reject(fault, event);
  }
}

void Distributor::reject(const Fault& fault, const Event& event) {
  EventReader::reject(fault, event);
  ++rejected_;
}

void Distributor::message_ended() {
  for (const Link& link : links_) link.reader().end_message(link.stream());
}

void Distributor::input_paused() {
  silence_.pause();
  const std::optional<Timestamp> time = assembler().time_of_open_event();
  if (!time) return;
  for (const Link& link : links_) link.reader().expect(link.stream(), *time);
}

void Distributor::input_ended() {
  EventReader::input_ended();
  has_ended_ = true;
  for (const Link& link : links_) link.reader().finish(link.stream());
}

void Distributor::promise(Timestamp time) {
  reach(time);
  for (const Link& link : links_) link.reader().promise(link.stream(), time);
}

void Distributor::tick(Clock::time_point now) {
  if (!is_paused()) return;
  silence_.tick(now);
  if (arrival_time_) {
    if (silence() >= pause_that_ends_an_event) assembler().end_open_event();
    const Timestamp time = assembler().read_clock();
    reach(time);
    for (const Link& link : links_) link.reader().expect(link.stream(), time);
  } else if (options_.idle && silence() >= *options_.idle && !options_.sort) {
    if (waits_for_timestamp()) return;
    assembler().end_open_event();
    if (!options_.is_results || !reached_) idle(silence());
  } else if (has_partitions() && !options_.idle) {
    report_slow_partition();
  }
}

// Ending the event might show half of it, and passing its time would make the last one before every pause late.
bool Distributor::waits_for_timestamp() {
  const EventCutter* const cutter = assembler().cutter();
  if (cutter == nullptr || !cutter->holds_time()) return false;
  if (!std::exchange(has_told_of_open_event_, true)) {
    context().log.note(fmt::format(
        "--idle waits for the last event of {}, which only another timestamp ends; a timestamp alone will do",
        source_name()));
  }
  return true;
}

void Distributor::report_slow_partition() {
  if (silence() < silence_worth_a_word || partitions_.time() >= reached_ || std::exchange(has_told_of_partition_, true))
    return;
  context().log.note(fmt::format("partition {} of {} holds back the stream's time; --idle DURATION goes on without it",
                                 partitions_.slowest(), source_name()));
}

void Distributor::transfer(Archive& archive) {
  EventReader::transfer(archive);
  archive(reached_, has_ended_, partitions_);
}

void Distributor::idle(Duration silence) {
  for (const Link& link : links_) link.reader().idle(link.stream(), silence);
}

}  // namespace millrace
