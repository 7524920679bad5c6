// The requests of one connection, each with its reply.
#pragma once

#include "io/http/server.hpp"
#include "io/http/wire.hpp"
#include "kernels/memory.hpp"

namespace millrace::http {

// All bodies that are being read or handled are charged to `bodies`. Throws HungUp.
void converse(Wire& wire, Handler& handler, const ServerOptions& options, Budget& bodies);

// The head of a reply, and its body unless that is a subscription.
std::string text_of(const Response& response, bool keeps_alive, bool in_chunks = false);

}  // namespace millrace::http
