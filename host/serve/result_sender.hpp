// Puts a run's results into a channel.
#pragma once

#include "host/serve/channel.hpp"
#include "io/transport/endpoint.hpp"

namespace millrace::serve {

// With state, a result is first part of a checkpoint, so it is given once whatever happens. `on_commit` follows each.
std::unique_ptr<Sender> open_result_sender(Channel& channel, const ChannelLimits& limits, const Endpoint& endpoint,
                                           std::function<void()> on_commit);

// For a copy of results that go elsewhere too. It never holds the run up, and keeps nothing.
std::unique_ptr<Sender> open_result_tap(Channel& channel);

}  // namespace millrace::serve
