#include "loadtests/client/probe_connection.h"

namespace looplab::loadtests {

ProbeConnection::ProbeConnection(Loop& loop, const Address& address, std::string_view request)
    : socket_{loop, *this}, request_{request} {
  static const llhttp_settings_t callbacks = [] {
    llhttp_settings_t settings{};
    settings.on_message_complete = [](llhttp_t* parser) -> int {
      owner_of<ProbeConnection>(parser)->keeps_alive_ = llhttp_should_keep_alive(parser) != 0;
      return HPE_PAUSED;
    };
    return settings;
  }();
  llhttp_init(&parser_, HTTP_RESPONSE, &callbacks);
  parser_.data = this;
  socket_.connect_to(address);
}

void ProbeConnection::ask(OnStatus on_status) {
  waiting_.push_back(std::move(on_status));
  if (is_connected_) socket_.write(request_);
}

void ProbeConnection::on_connected() {
  is_connected_ = true;
  for (std::size_t i = 0; i < waiting_.size(); ++i) socket_.write(request_);
}

void ProbeConnection::on_bytes(std::string_view bytes) {
  while (!bytes.empty() && !is_closed()) {
    if (waiting_.empty()) return close();  // such as a 408 for being idle
    is_mid_reply_ = true;
    const llhttp_errno_t status = llhttp_execute(&parser_, bytes.data(), bytes.size());
    if (status == HPE_OK) return;
    if (status != HPE_PAUSED) return close();
    bytes = {llhttp_get_error_pos(&parser_), bytes.end()};
    llhttp_resume(&parser_);
    if (parser_.status_code >= 200) finish_reply();  // a 1xx is only a prelude
  }
}

void ProbeConnection::on_end() {
  // A reply without a length ends with its connection.
  if (is_mid_reply_ && llhttp_finish(&parser_) == HPE_PAUSED) finish_reply();
  close();
}

void ProbeConnection::finish_reply() {
  const OnStatus on_status = std::move(waiting_.front());
  waiting_.pop_front();
  has_answered_ = true;
  is_mid_reply_ = false;
  if (!keeps_alive_) close();
  on_status(parser_.status_code);
}

void ProbeConnection::close() {
  socket_.close();
  const int status = has_answered_ && !is_mid_reply_ ? kAskAgain : kNoAnswer;
  for (const OnStatus& on_status : std::exchange(waiting_, {})) on_status(status);
}

}  // namespace looplab::loadtests
