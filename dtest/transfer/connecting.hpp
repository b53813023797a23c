// How the ends of a session make and end a connection.
#pragma once

#include <string>

#include "dtest/transfer/session.hpp"

namespace dapple::tools {

// The private data of a connection request and of its reply.
struct Passwords {
  std::string request;
  std::string reply;
};

// Connects at the client and accepts at the server. Returns the event that says so.
DAT_EVENT establish(Session& session, const Endpoint& endpoint, const Passwords& passwords = {});

// The client disconnects, and both ends wait for it.
void disconnect(const Session& session, const Endpoint& endpoint);

// The steps of establishing, for connections that are made several at a time.
void accept_next(Session& session, Listener& listener, const Endpoint& endpoint, const Passwords& passwords);
void expect_established(const Session& session, const Endpoint& endpoint, const DAT_EVENT& event,
                        const Passwords& passwords);

}  // namespace dapple::tools
