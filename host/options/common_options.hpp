// The groups of options that several commands have.
#pragma once

#include "host/node/options.hpp"
#include "host/options/command.hpp"

namespace millrace {

void add_parameter_option(OptionGroup& group, QueryOptions& query);

// A command that reads both a KB and streams has it once, and it fills the contexts of both.
void add_context_option(OptionGroup& group, std::map<std::string, std::string>& contexts);

// What a query means, besides its text: the parameters, the reasoning and the base.
void add_meaning_options(OptionGroup& group, QueryOptions& query);

// Everything but the query's path.
OptionGroup add_query_options(Command& command, QueryOptions& query);

void add_service_options(Command& command, ServiceOptions& services);

OptionGroup add_event_options(Command& command, StreamOptions& stream);
void add_rejects_option(Command& command, std::string& rejects_path);

OptionGroup add_transport_options(Command& command, TransportOptions& transport, StateOptions& state);
void check_keys(const Keys& keys);  // Throws UsageError.

// Also sets `resources` to the machine's.
OptionGroup add_limits(Command& command, Resources& resources);

void add_threads_option(OptionGroup& group, Resources& resources);

}  // namespace millrace
