// Sends a subscription to a client, until one of them ends. Both throw HungUp.
#pragma once

#include <boost/beast/http/message.hpp>
#include <boost/beast/http/string_body.hpp>

#include "io/http/message.hpp"
#include "io/http/wire.hpp"

namespace millrace::http {

using RawRequest = boost::beast::http::request<boost::beast::http::string_body>;

// After the head of the reply.
void push_events(Wire& wire, Subscription& subscription, bool in_chunks);

void push_frames(Wire& wire, const RawRequest& upgrade, Subscription& subscription);

}  // namespace millrace::http
