// A channel's messages for a client: as they come, or those that are kept.
#include "host/options/values.hpp"
#include "host/routes/routes.hpp"

namespace millrace::serve {
namespace {

constexpr std::size_t most_batch_bytes = std::size_t{256} << 10U;

class Follower final : public http::Subscription {
 public:
  Follower(std::shared_ptr<Channel> channel, std::uint64_t next, const Query* counted)
      : reader_(std::move(channel), next) {
    if (counted == nullptr) return;
    subscribers_ = counted->subscribers();
    ++*subscribers_;
  }
  ~Follower() override {
    if (subscribers_) --*subscribers_;
  }
  Follower(const Follower&) = delete;
  Follower& operator=(const Follower&) = delete;

  void start(std::function<void()> wake) override { reader_.on_news(std::move(wake)); }

  std::vector<Item> take() override {
    std::vector<Item> items;
    for (std::size_t bytes = 0; bytes < most_batch_bytes;) {
      const Channel::Reader::Front front = reader_.front();
      if (front.missed > told_missed_) items.push_back({Item::Kind::gap, front.missed - told_missed_});
      told_missed_ = std::max(told_missed_, front.missed);
      if (front.entry ? front.entry->is_end() : front.is_closed) items.push_back({Item::Kind::end});
      if (!front.entry || front.entry->is_end()) break;
      items.push_back({Item::Kind::message, front.entry->id, front.entry->text});
      bytes += front.entry->text->size();
      reader_.pass(front.entry->id);
    }
    return items;
  }

 private:
  Channel::Reader reader_;
  std::shared_ptr<std::atomic<std::uint64_t>> subscribers_;
  std::uint64_t told_missed_ = 0;
};

// An id that the channel has not given is of an earlier query of that name, so all that is kept is new to the client.
std::uint64_t first_wanted(const Call& call, const Channel& channel) {
  const http::Fields fields = call.parameters({"last", "after"});
  std::optional<std::uint64_t> after = count_in(fields, "after");
  const std::uint64_t last = count_in(fields, "last").value_or(~std::uint64_t{0});
  if (const std::string_view header = call.request.header("last-event-id"); !header.empty())
    after = count_value("Last-Event-ID", header, 0, OptionGroup::any_count);
  if (!after) return channel.start_of_last(last);
  return *after < channel.start_of_last(0) ? std::max(*after + 1, channel.first_id()) : channel.first_id();
}

Response list_messages(Follower& follower) {
  using Kind = http::Subscription::Item::Kind;
  Json messages = Json::array();
  bool has_ended = false;
  for (std::size_t bytes = 0; !has_ended && bytes < most_listed_bytes;) {
    const std::vector<http::Subscription::Item> items = follower.take();
    if (items.empty()) break;
    for (const auto& [kind, id, text] : items) {
      has_ended = kind == Kind::end;
      if (kind != Kind::message) continue;
      messages.push_back({{"id", id}, {"data", *text}});
      bytes += text->size();
    }
  }
  return json_reply({{"messages", std::move(messages)}, {"ended", has_ended}});
}

}  // namespace

Response follow(Call& call, const std::shared_ptr<Channel>& channel, const Query* counted) {
  const bool is_list =
      !call.request.wants_websocket && call.choose({"text/event-stream", "application/json"}) == "application/json";
  auto follower = std::make_unique<Follower>(channel, first_wanted(call, *channel), is_list ? nullptr : counted);
  if (is_list) return list_messages(*follower);
  return {.type = "text/event-stream; charset=utf-8",
          .headers = {{"X-Accel-Buffering", "no"}},
          .subscription = std::move(follower)};
}

}  // namespace millrace::serve
